import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect } from 'node:tls';
import { writeVCenterCommand } from '../../../hack/demo/shell.ts';
import { freePort, run } from '../../../hack/sandbox/processes.ts';
import type { Simulator } from '../../../hack/sandbox/simulator.ts';
import { openUploads } from '../../../hack/sandbox/simulator/imports.ts';
import { eachTestGets, type RawClient } from './raw-client.ts';

describe("simulator: the demo's vcenter command", () => {
  let client: RawClient;
  let simulator: Simulator;
  let directory: string;
  eachTestGets((...fresh) => ([client, simulator] = fresh));
  before(async () => (directory = await mkdtemp(join(tmpdir(), "capv demo's "))));
  after(() => rm(directory, { recursive: true }));

  it('plays the administrator from any folder, and refuses what is no host', async () => {
    const command = await writeVCenterCommand(directory, simulator);
    const vcenter = (...args: string[]): Promise<string> => run({ command, args, cwd: directory });

    assert.equal(await vcenter('add-cluster', 'B'), 'B has the hosts B_H0, B_H1, B_H2.\n');
    assert.equal(await vcenter('enter-maintenance', 'B_H0'), 'B_H0 is in maintenance.\n');
    assert.equal(await vcenter('exit-maintenance', 'B_H0'), 'B_H0 is up.\n');
    assert.equal(await vcenter('fail-host', 'B_H1'), 'B_H1 has failed.\n');
    assert.equal(await vcenter('recover-host', 'B_H1'), 'B_H1 is up.\n');
    await assert.rejects(vcenter('fail-host', 'B'), /exited with 1:\s+error: .*"B"/);
    assert.equal(await simulator.hostState('B_H2'), 'up');

    await vcenter('set-password', 'a "new" $one');
    assert.equal((await client.restLogin()).status, 401);
    assert.equal((await client.restLogin('a "new" $one')).status, 200);
  }).timeout('2m');

  it('takes uploads on the port that the demo relays', async () => {
    const port = await freePort();
    await openUploads(simulator, port);
    const socket = connect({ host: '127.0.0.1', port, rejectUnauthorized: false });
    await once(socket, 'secureConnect');
    socket.destroy();
    await assert.rejects(openUploads(simulator, await freePort()), /open already/);
  });
});
