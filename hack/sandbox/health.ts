import type { SecureContextOptions } from 'node:tls';
import { Agent, request } from 'undici';

/** Whether a GET is answered with 200. Throws if it is not answered at all. */
export async function answersOk(url: string, tls: SecureContextOptions = {}): Promise<boolean> {
  const dispatcher = new Agent({ connect: tls });
  try {
    const { statusCode, body } = await request(url, { dispatcher, signal: AbortSignal.timeout(5000) });
    await body.dump();
    return statusCode === 200;
  } finally {
    await dispatcher.destroy();
  }
}
