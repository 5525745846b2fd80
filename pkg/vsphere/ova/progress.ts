import type { Transfer } from './archive.ts';

/** Prints a line for each tenth of the work, which suits a log as well as a terminal. */
export function progressOf(work: string, say: (line: string) => void): Transfer['onProgress'] {
  let shown = 0;
  return (doneBytes, totalBytes) => {
    const tenths = Math.floor((10 * doneBytes) / totalBytes);
    if (tenths > shown) say(`    ${work}: ${10 * tenths}% of ${Math.ceil(totalBytes / 2 ** 20)} MiB`);
    shown = Math.max(shown, tenths);
  };
}
