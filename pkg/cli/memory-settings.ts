import { setFlagsFromString } from 'node:v8';

// V8 reads these each time that it needs them, so they can be set in a running process.
const flags = [
  // The young generation stays small, where it would grow to 100 MiB or more in a burst.
  '--semi-space-growth-factor=1',
  // The old one is collected when it has grown by a quarter, not fourfold.
  '--heap-growing-percent=25',
  '--optimize-for-size',
  // The last tier of the compiler takes more memory than it saves time.
  '--no-turbofan',
  // Optimising undici's HTTP parser takes 20 MiB, and gains nothing at our rates.
  '--no-wasm-tier-up',
  '--no-wasm-dynamic-tiering',
];

/** V8 sizes its heap by the node's memory, and for speed. The manager mostly waits, and lives in a pod's limit. */
export function preferLittleMemory(): void {
  for (const flag of flags) setFlagsFromString(flag);
}
