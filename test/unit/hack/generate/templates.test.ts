import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { flavours, templateFiles } from '../../../../hack/generate/templates.ts';

const folder = new URL('../../../../config/templates/', import.meta.url);
const read = (path: string) => readFileSync(new URL(path, folder), 'utf8');

describe('cluster templates', () => {
  it('have no part that nothing includes, as a misnamed replacement would be', () => {
    const paths = flavours.flatMap((flavour) =>
      readdirSync(new URL(flavour, folder)).map((file) => `${flavour}/${file}`),
    );
    const included = [
      ...paths
        .map(read)
        .join('')
        .matchAll(/^ *#include (\S+)$/gm),
    ].map(([, name]) => name);
    const used = new Set(['cluster-template', 'clusterclass', ...included].map((name) => `${name}.yaml`));
    assert.deepEqual(
      paths.filter((path) => !used.has(path.split('/')[1]!)),
      [],
    );
  });

  it('leave no #include behind, which YAML would take for a comment', () => {
    for (const [name, text] of Object.entries(templateFiles()))
      assert.doesNotMatch(text, /#\s*include/, name);
  });

  describe("Ignition's search for the host name", () => {
    function hostnameFrom(metadata: string): string {
      const commands: string[] = parse(read('ignition/hostname-commands.yaml'));
      const script = [
        'set -e',
        'vmtoolsd() { echo "$METADATA"; }',
        'hostnamectl() { printf %s "$2"; }',
        ...commands.filter((command) => !command.includes('/etc/hosts')),
      ].join('\n');
      const env = { PATH: process.env['PATH'], METADATA: btoa(metadata) };
      return execFileSync('bash', ['-c', script], { env, encoding: 'utf8' });
    }

    it('finds it in the metadata', () => {
      assert.equal(hostnameFrom('instance-id: "other"\nlocal-hostname: "demo-1"\nnetwork: {}\n'), 'demo-1');
    });

    it('stops before kubeadm when there is none', () => {
      assert.throws(() => hostnameFrom('network: {}\n'), { status: 1 });
    });
  });
});
