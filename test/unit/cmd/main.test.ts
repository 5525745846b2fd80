// The command as a shell sees it.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { PROJECT_ROOT } from '../../../hack/sandbox/command.ts';
import { BUILT_VARIABLE } from '../../../hack/sandbox/manager.ts';
import project from '../../../package.json' with { type: 'json' };
import { renderComponents } from '../../../pkg/components/provider.ts';

const main = process.env[BUILT_VARIABLE] ? project.bin['capv-ts'] : '--import=tsx cmd/main.ts';
// "gone" is a pipe whose reader has ended before the command starts.
const prelude = `capv-ts() { "$0" ${main} "$@"; }; exec {gone}> >(:); wait $!`;
const fixture = 'test/fixtures/openshift/cluster.yaml';

const shell = (line: string) =>
  new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) => {
    execFile(
      'bash',
      ['-o', 'pipefail', '-c', `${prelude}; ${line}`, process.execPath],
      {
        cwd: PROJECT_ROOT,
        maxBuffer: 2 ** 24,
        env: { ...process.env, FORCE_COLOR: '1', NO_COLOR: undefined },
      },
      (error, stdout, stderr) => resolve({ code: error ? error.code : 0, stdout, stderr }),
    );
  });

describe('capv-ts', () => {
  const nothing = /^$/;
  for (const [line, code, stdout, stderr] of [
    ['', 2, nothing, /^Usage: capv-ts/],
    ['manger', 2, nothing, /Did you mean manager/],
    ['manager --sync-period=soon', 2, nothing, /Write a duration/],
    ['convert absent.yaml', 1, nothing, /^absent.yaml: .*\n$/],
    ['manifests >/dev/full', 1, nothing, /^ENOSPC.*\n$/],
    [`convert ${fixture} -o json`, 0, /^\{.*\}\n$/s, /are paused/],
    ['manifests --image capv-ts:v2', 2, nothing, /--image.* must start with a registry's host/],
    ['manifests --autoscaler --image example.com/a:b', 2, nothing, /--image.* cannot be used with/],
    ['manifests --image example.com/a:b | grep " image: "', 0, /^ +image: example.com\/a:b\n$/, nothing],
    [
      'manifests --openshift --image example.com/a:b | grep " image: "',
      0,
      /^ +image: example.com\/a:b\n$/,
      nothing,
    ],
    ['privileges', 0, /^base: [\n -~]+$/, nothing],
    ['manifests | head -1', 0, /^apiVersion: v1\n$/, nothing],
    ['--help >&$gone', 0, nothing, nothing],
    [`convert ${fixture} >&$gone 2>&1`, 0, nothing, nothing],
    ['manger 2>&$gone', 2, nothing, nothing],
  ] as const) {
    it(`exits with ${code} for "${line}"`, async () => {
      const result = await shell(`capv-ts ${line}`);
      assert.equal(result.code, code, result.stderr);
      assert.match(result.stdout, stdout);
      assert.match(result.stderr, stderr);
    });
  }

  it('takes flags without a command for those of the manager, in a pod', async () => {
    const { stderr } = await shell('POD_NAMESPACE=capv-system capv-ts --leader_elect --sync-period=soon');
    assert.match(stderr, /Write a duration/);
  });

  it('gives all of a large output to a reader that takes a byte at a time', async () => {
    const { stdout } = await shell('capv-ts manifests | while IFS= read -r line; do echo "$line"; done');
    assert.ok(stdout.length > 2 ** 17);
    assert.ok(stdout === renderComponents());
  });
});
