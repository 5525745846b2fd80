import assert from 'node:assert/strict';
import type { Simulator } from '../../../hack/sandbox/simulator.ts';
import { eachTestGets, faultOf, type RawClient, text } from './raw-client.ts';
import { clone, described, vmRef } from './specs.ts';

describe('simulator: -stock', () => {
  let client: RawClient;
  let simulator: Simulator;
  eachTestGets((...fresh) => ([client, simulator] = fresh), { stock: true });

  it("reports govmomi's own API version", async () => {
    assert.equal(text((await client.http('GET', '/sdk/vimServiceVersions.xml')).text, 'version'), '6.5');
  });

  it('takes unknown and misordered elements without a SOAPAction', async () => {
    const spec = '<spec><nope/><memoryMB>4</memoryMB><numCPUs>2</numCPUs></spec>';
    assert.equal(
      faultOf(await client.send('ReconfigVM_Task', await vmRef(client, 'foreign-vm'), spec, '')),
      undefined,
    );
  });

  it('puts a bad property path in missingSet', async () => {
    assert.match(await client.read(await vmRef(client, 'foreign-vm'), 'nope'), /<missingSet>/);
  });

  it('drops cores and linking from a clone, whose guest never starts', async () => {
    const vm = await clone(client, 'a', {
      linked: true,
      config: '<numCPUs>4</numCPUs><numCoresPerSocket>2</numCoresPerSocket>',
    });
    assert.equal(await client.run('PowerOnVM_Task', vm), 'success');
    const { cpus, coresPerSocket, disks, toolsRunning } = await described(client, 'a');
    assert.deepEqual(
      [cpus, coresPerSocket, disks.map((disk) => disk.parent), toolsRunning],
      [4, 1, [undefined], false],
    );
  });

  it('still counts, but cannot be disturbed', async () => {
    const { calls, soapSessions } = await simulator.stats();
    assert.deepEqual([calls, soapSessions], [{ Login: 1 }, 1]);
    await assert.rejects(simulator.inject({ match: 'Login', effect: 'hang' }), /not available with -stock/);
  });
});
