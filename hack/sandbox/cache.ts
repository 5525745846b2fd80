import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { removeAfterExit } from './processes.ts';

/** Outside the checkout, so that a new clone starts warm. */
export function cacheRoot(): string {
  const { CAPV_TS_CACHE, XDG_CACHE_HOME } = process.env;
  return resolve(CAPV_TS_CACHE || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'capv-ts'));
}

/**
 * The folder of a cache entry, filled first if it is missing. An entry appears by one rename, so it
 * is whole or absent; of two runs that fill it at once, the first to finish wins.
 */
export async function cached(key: string, fill: (directory: string) => Promise<void>): Promise<string> {
  const entry = join(cacheRoot(), key);
  if (existsSync(entry)) return entry;
  await mkdir(cacheRoot(), { recursive: true });
  const staging = await mkdtemp(join(cacheRoot(), '.partial-'));
  const callOff = removeAfterExit(staging);
  try {
    const directory = join(staging, key);
    await mkdir(directory);
    await fill(directory);
    await rename(directory, entry).catch((error: unknown) => {
      if (!existsSync(entry)) throw error;
    });
    return entry;
  } finally {
    await rm(staging, { recursive: true, force: true });
    callOff();
  }
}

export function digest(parts: readonly string[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 12);
}

/** Changes whenever the sources or the dependencies of a Go module do. */
export async function digestGoModule(directory: string): Promise<string> {
  const names = (await readdir(directory, { recursive: true }))
    .filter((name) => /\.(go|mod|sum)$/.test(name) && !name.endsWith('_test.go'))
    .toSorted();
  const contents = await Promise.all(names.map((name) => readFile(join(directory, name), 'utf8')));
  return digest([...names, ...contents]);
}
