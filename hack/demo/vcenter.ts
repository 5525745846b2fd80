// The kept demo's `vcenter` command, which does what vCenter's administrator would.
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { Command } from 'commander';
import { runCommand } from '../sandbox/command.ts';
import { inventoryCalls } from '../sandbox/simulator/inventory.ts';
import { outageCalls } from '../sandbox/simulator/outages.ts';

const [socketPath, ...args] = process.argv.slice(2);
const outages = outageCalls(call);
const inventory = inventoryCalls(call);
const program = new Command('vcenter').description("Plays the administrator of the demo's vCenter.");

hostCommand('show-host', 'say whether a host is up, failed or in maintenance');
hostCommand('enter-maintenance', 'start maintenance, which waits until DRS has moved every VM away', (host) =>
  outages.enterMaintenance(host),
);
hostCommand('exit-maintenance', 'end or cancel maintenance', (host) => outages.exitMaintenance(host));
hostCommand('fail-host', 'cut the power of a host; HA restarts the VMs that it can', (host) =>
  outages.failHosts([host]),
);
hostCommand('recover-host', 'bring a failed host back', (host) => outages.restoreHosts([host]));
program
  .command('add-cluster <name>')
  .description('add a compute cluster with three hosts and the pool "workloads"')
  .action(async (name: string) => {
    const { hosts, resourcePool } = await inventory.createCluster({ name });
    await inventory.createPool(resourcePool, 'workloads');
    console.log(`${name} has the hosts ${hosts.join(', ')}.`);
  });
program
  .command('set-password <password>')
  .description("change the account's password; open sessions go on")
  .action(async (password: string) => {
    await call('setPassword', { password });
    console.log('The password is changed.');
  });

await runCommand(() => program.parseAsync(args, { from: 'user' }).then(() => 0));

function hostCommand(name: string, description: string, act?: (host: string) => Promise<unknown>): void {
  const states = {
    up: 'is up',
    enteringMaintenance: 'is entering maintenance, and still runs VMs',
    inMaintenance: 'is in maintenance',
    failed: 'has failed',
  };
  program
    .command(`${name} <host>`)
    .description(description)
    .action(async (host: string) => {
      // Refuses the name of a compute cluster, which some calls would take for all of its hosts.
      await outages.hostState(host);
      await act?.(host);
      console.log(`${host} ${states[await outages.hostState(host)]}.`);
    });
}

async function call<Result>(name: string, body: object = {}): Promise<Result> {
  const sent = request({ socketPath, method: 'POST', path: `/${name}` }).end(JSON.stringify(body));
  const [response] = (await once(sent, 'response')) as [IncomingMessage];
  const reply = await text(response);
  if (response.statusCode !== 200) throw new Error(reply.trim());
  return (JSON.parse(reply) as { result: Result }).result;
}
