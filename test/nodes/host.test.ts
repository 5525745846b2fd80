import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { PROJECT_ROOT } from '../../hack/sandbox/command.ts';
import { run, startProcess, waitFor } from '../../hack/sandbox/processes.ts';
import { Workspace } from '../../hack/sandbox/workspace.ts';

const evaluate = (script: string) => ['--import=tsx', '--input-type=module', '--eval', script];

const BOOT = `
  import { bootNode } from './hack/sandbox/nodes/node.ts';
  import { waitFor } from './hack/sandbox/processes.ts';
  const { TMPDIR: directory, CAPV_TS_CGROUP: cgroup } = process.env;
  const vm = { name: 'lone', guest: { id: 1 }, extraConfig: {} };
  const node = await bootNode(vm, { directory, images: [], namespace: '/proc/1/ns/net', podRange: '' });
  await waitFor('systemd', () => node.exec('systemctl', 'is-active', 'systemd-journald'));
  console.log('up', cgroup, directory);`;
const HOST = `
  import { runOnNodeHost } from './hack/sandbox/nodes/host.ts';
  await runOnNodeHost(${JSON.stringify(evaluate(BOOT))});`;

describe('the host of real nodes', function () {
  this.timeout(5 * 60_000);

  it('keeps no process, cgroup or file of a run that is killed', async () => {
    const workspace = new Workspace();
    const host = await startProcess({
      name: 'the host',
      command: process.execPath,
      args: evaluate(HOST),
      cwd: PROJECT_ROOT,
      env: { CAPV_TS_KEEP_FILES: undefined },
      logPath: workspace.path('log'),
    });
    const [, cgroup, directory] = await waitFor(
      'the node',
      () => /^up (\S+) (\S+)$/m.exec(host.log()),
      120_000,
    );
    const cgroups = () => run({ command: 'find', args: ['/sys/fs/cgroup', '-name', cgroup, '-prune'] });
    assert.notEqual(await cgroups(), '');
    assert.ok(existsSync(directory));

    await host.kill();

    // The kernel removes no cgroup that holds a process.
    await waitFor('the cgroups to go', async () => (await cgroups()) === '');
    await waitFor('the files to go', () => !existsSync(directory));
    await workspace.close();
  });
});
