// V8 reads these flags each time that it needs them, so they can be set in a running process.
import { getHeapStatistics, setFlagsFromString } from 'node:v8';

const compilerFlags = [
  // The last tier of the compiler takes more memory than it saves time.
  '--no-turbofan',
  // Optimising undici's HTTP parser takes 20 MiB, and gains nothing at our rates.
  '--no-wasm-tier-up',
  '--no-wasm-dynamic-tiering',
];

/** The young generation stays small, and the old one is collected when it has grown by a quarter, not fourfold. */
const smallHeapFlags = ['--semi-space-growth-factor=1', '--heap-growing-percent=25', '--optimize-for-size'];
/** Marking a large heap holds up the webhooks for some 100 ms, so it has to be rare. */
const largeHeapFlags = [
  '--semi-space-growth-factor=2',
  '--heap-growing-percent=60',
  '--no-optimize-for-size',
];
const largeHeapBytes = 58 * 1024 * 1024;
const checkMs = 1000;

/** V8 sizes its heap by the node's memory, and for speed. The manager mostly waits, and lives in a pod's limit. */
export function preferLittleMemory(): void {
  for (const flag of [...compilerFlags, ...smallHeapFlags]) setFlagsFromString(flag);
  const watch = setInterval(() => {
    if (getHeapStatistics().used_heap_size < largeHeapBytes) return;
    for (const flag of largeHeapFlags) setFlagsFromString(flag);
    clearInterval(watch);
  }, checkMs).unref();
}
