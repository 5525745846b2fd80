import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const main = fileURLToPath(new URL('../../../../pkg/cli/main.ts', import.meta.url));

const run = (args: readonly string[]) =>
  new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) => {
    execFile(
      process.execPath,
      ['--import', 'tsx', main, ...args],
      { maxBuffer: 2 ** 24 },
      (error, stdout, stderr) => resolve({ code: error ? error.code : 0, stdout, stderr }),
    );
  });

describe('capv-ts', () => {
  for (const [args, code, output] of [
    [['--help'], 0, /manager.*manifests.*Exit codes/s],
    [['manifests'], 0, /^kind: Deployment$/m],
    [[], 2, /^Usage: capv-ts/],
    [['manger'], 2, /Did you mean manager/],
    [['manager', '--sync-period=soon'], 2, /Write a duration/],
  ] as const) {
    it(`exits with ${code} for "${args.join(' ')}"`, async () => {
      const { code: actual, stdout, stderr } = await run(args);
      assert.equal(actual, code, stderr);
      assert.match(code === 0 ? stdout : stderr, output);
      if (code !== 0) assert.equal(stdout, '');
    });
  }
});
