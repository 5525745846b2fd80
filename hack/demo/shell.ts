// What a second shell needs to reach a kept demo.
import { mkdir, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { forward } from '../sandbox/relay.ts';
import type { Simulator } from '../sandbox/simulator.ts';

/** Writes DIRECTORY/bin/NAME, which runs Node with these arguments and then its own. Returns its path. */
export async function writeCommand(
  directory: string,
  name: string,
  args: readonly string[],
): Promise<string> {
  const path = join(directory, 'bin', name);
  const command = [process.execPath, ...args].map(quote).join(' ');
  await mkdir(join(directory, 'bin'), { recursive: true });
  await writeFile(path, `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 });
  return path;
}

/** The command steers the simulator through a Unix socket, which can be reached from outside the namespace. */
export async function writeVCenterCommand(directory: string, { controlPort }: Simulator): Promise<string> {
  const socket = join(directory, 'vcenter.sock');
  await forward({ path: socket }, { host: '127.0.0.1', port: controlPort });
  const loader = pathToFileURL(createRequire(import.meta.url).resolve('tsx'));
  const script = fileURLToPath(new URL('vcenter.ts', import.meta.url));
  return writeCommand(directory, 'vcenter', [`--import=${loader.href}`, script, socket]);
}

export function quote(word: string): string {
  return /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
