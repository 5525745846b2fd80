import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';

export const noBrowser = 'there is no chromium on PATH: install it, or set CAPV_TS_BROWSER to its path';

export function findBrowser(): string | undefined {
  const { CAPV_TS_BROWSER: named, PATH: path = '' } = process.env;
  return (
    named ||
    path
      .split(delimiter)
      .map((folder) => join(folder, 'chromium'))
      .find(existsSync)
  );
}

/** Playwright turns off Chromium's background traffic, and no name resolves for whatever is left. */
export function launchBrowser(executablePath = findBrowser()): Promise<Browser> {
  if (!executablePath) throw new Error(noBrowser);
  return chromium.launch({
    executablePath,
    args: ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND'],
  });
}
