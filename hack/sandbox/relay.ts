// Makes loopback ports inside a network namespace reachable, under the same numbers, from the
// loopback outside it. Unix sockets cross that border, being files.
import { once } from 'node:events';
import { connect, createServer, type ListenOptions, type NetConnectOpts } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { freePort, reservePort } from './processes.ts';

export interface Relay {
  readonly directory: string;
  readonly ports: readonly number[];
}

const HOST = '127.0.0.1';

/** The outer half. It lasts as long as this process, and does not keep it alive. */
export async function openRelay(directory: string, count: number): Promise<Relay> {
  const ports = await Promise.all(Array.from({ length: count }, freePort));
  for (const port of ports) await forward({ host: HOST, port }, { path: socketPath(directory, port) });
  return { directory, ports };
}

/** The inner half. */
export async function joinRelay({ directory, ports }: Relay): Promise<void> {
  for (const port of ports) {
    reservePort(port);
    await forward({ path: socketPath(directory, port) }, { host: HOST, port });
  }
}

function socketPath(directory: string, port: number): string {
  return join(directory, `${port}.sock`);
}

export async function forward(from: ListenOptions, to: NetConnectOpts): Promise<void> {
  const server = createServer((client) => {
    // A broken connection closes both ends, which is all that its client needs to know.
    pipeline(client.unref(), connect(to).unref(), client, () => {});
  });
  await once(server.listen(from).unref(), 'listening');
}
