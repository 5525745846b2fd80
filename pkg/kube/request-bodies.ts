import type { IncomingMessage } from 'node:http';
import type { Answer } from './http-server.ts';

/** Bodies up to this size are always taken, so that large ones cannot crowd out the ordinary. */
const smallBytes = 1024 * 1024;

/** Reads the bodies of a server's requests, with a cap on what they hold together. */
export class RequestBodies {
  readonly #maxTotalBytes: number;
  #totalBytes = 0;

  constructor(maxTotalBytes: number) {
    this.#maxTotalBytes = maxTotalBytes;
  }

  /** Gives a refusal as soon as there is one; the rest is read and dropped so that the sender hears why. */
  read(request: IncomingMessage, maxBytes: number): Promise<Buffer | Answer> {
    return new Promise((resolve) => {
      const chunks: Buffer[] = [];
      let bytes = 0;
      const settle = (result: Buffer | Answer): void => {
        request.off('data', take);
        this.#totalBytes -= bytes;
        bytes = chunks.length = 0;
        resolve(result);
      };
      const take = (chunk: Buffer): void => {
        chunks.push(chunk);
        bytes += chunk.length;
        this.#totalBytes += chunk.length;
        if (bytes > maxBytes) settle({ code: 413, body: `send at most ${maxBytes} bytes\n` });
        else if (bytes > smallBytes && this.#totalBytes > this.#maxTotalBytes)
          settle({ code: 429, body: 'too many large requests at once: try again\n' });
      };
      request.on('data', take);
      request.on('end', () => settle(Buffer.concat(chunks)));
      request.on('error', () => settle({ code: 400, body: 'the request was cut short\n' }));
    });
  }
}
