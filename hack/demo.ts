// npm run demo [-- --keep]
import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { Command } from 'commander';
import { buildProvider } from './sandbox/build.ts';
import { clusterApiRelease } from './sandbox/cluster-api-release.ts';
import { exitOnSignals, PROJECT_ROOT, runCommand } from './sandbox/command.ts';
import { isInnerRun, runIsolated } from './sandbox/isolation.ts';
import { waitFor } from './sandbox/processes.ts';
import { joinRelay, openRelay, type Relay } from './sandbox/relay.ts';
import { type FullSandbox, startSandbox } from './sandbox/sandbox.ts';
import { deleteWorkload, isControlPlane, type ObservedMachine, settle } from './sandbox/settle.ts';
import { ALL_TOOLS, installTools } from './sandbox/tools.ts';
import { Workspace } from './sandbox/workspace.ts';

const SIZE = { controlPlanes: 3, workers: 3 };
const RELAY_VARIABLE = 'CAPV_TS_RELAY';

const { keep } = new Command('npm run demo --')
  .description('Brings a cluster up through clusterctl, on a simulated vCenter, and replaces a node.')
  .option('--keep', 'leave it running until Ctrl-C, and print how to reach it')
  .parse()
  .opts<{ keep?: true }>();

await runCommand(isInnerRun() ? demonstrate : prepare);

/** Does what needs the network, then runs this file again without one. */
async function prepare(): Promise<number> {
  await installTools(ALL_TOOLS);
  await clusterApiRelease();
  await buildProvider();
  return runIsolated(['--import=tsx', fileURLToPath(import.meta.url), ...process.argv.slice(2)], async () =>
    keep ? { [RELAY_VARIABLE]: JSON.stringify(await openRelay(new Workspace().directory, 3)) } : {},
  );
}

async function demonstrate(): Promise<number> {
  exitOnSignals();
  const [management, workload, vcenter] = await relayedPorts();
  const sandbox = await startSandbox({
    profile: 'full',
    manager: { built: true },
    ports: { management, workload },
    simulator: vcenter ? { port: vcenter } : {},
    onStep: step,
  });
  try {
    await replaceNode(sandbox, await bringUp(sandbox));
    if (keep) {
      await explainAccess(sandbox);
      await once(process, 'SIGINT');
    } else {
      await tearDown(sandbox);
    }
  } finally {
    await sandbox.stop();
  }
  return 0;
}

async function relayedPorts(): Promise<readonly number[]> {
  const description = process.env[RELAY_VARIABLE];
  if (!description) return [];
  const relay = JSON.parse(description) as Relay;
  await joinRelay(relay);
  return relay.ports;
}

async function bringUp(sandbox: FullSandbox): Promise<ObservedMachine[]> {
  const { workload, clusterctl, kubectl } = sandbox;
  step(`clusterctl generate cluster ${workload.name} | kubectl apply -f -`);
  await workload.create(SIZE);
  step(`Waiting for ${SIZE.controlPlanes} control plane and ${SIZE.workers} worker Machines`);
  const machines = await settle(sandbox, { ...SIZE, onChange: detail });
  const { controlPlanes, workers } = SIZE;
  for (const [part, count] of Object.entries({ controlPlane: controlPlanes, workers })) {
    const allAvailable = `--for=jsonpath={.status.${part}.availableReplicas}=${count}`;
    await kubectl(['wait', `cluster/${workload.name}`, allAvailable, '--timeout=2m']);
  }

  step(`clusterctl describe cluster ${workload.name}`);
  console.log(await clusterctl.run(['describe', 'cluster', workload.name, '--grouping=false']));
  step('kubectl get machines');
  console.log(await kubectl(['get', 'machines']));
  step('kubectl get vspherevms');
  console.log(await kubectl(['get', 'vspherevms']));
  return machines;
}

async function replaceNode(sandbox: FullSandbox, machines: readonly ObservedMachine[]): Promise<void> {
  await showRule(sandbox, machines);
  const old = machines.filter(isControlPlane).slice(0, 1);
  const names = old.map(({ metadata }) => metadata.name);
  step(`kubectl delete machine ${names.join(' ')}`);
  await sandbox.kubectl(['delete', 'machine', ...names, '--wait=false']);
  await showRule(sandbox, await settle(sandbox, { ...SIZE, without: old, onChange: detail }));
}

async function showRule({ simulator }: FullSandbox, machines: readonly ObservedMachine[]): Promise<void> {
  const names = machines
    .filter(isControlPlane)
    .map(({ metadata }) => metadata.name)
    .toSorted();
  const rule = await waitFor("the control plane's DRS rule", async () => {
    const { rules } = await simulator.clusterConfig(simulator.inventory.cluster);
    return rules.find(({ vms }) => isDeepStrictEqual(vms, names));
  });
  step(`In vCenter, DRS rule ${rule.name} keeps the control plane apart`);
  for (const name of rule.vms) detail(`${name} on ${(await simulator.vm(name))?.host}`);
}

async function tearDown(sandbox: FullSandbox): Promise<void> {
  const { simulator, workload } = sandbox;
  step(`kubectl delete cluster ${workload.name}`);
  await deleteWorkload(sandbox);
  await waitFor("the cluster's VMs to leave vCenter", async () =>
    (await simulator.vms()).every(({ name }) => !name.startsWith(`${workload.name}-`)),
  );
  const { rules } = await simulator.clusterConfig(simulator.inventory.cluster);
  if (rules.length > 0) throw new Error(`DRS rules are left: ${rules.map(({ name }) => name).join(', ')}`);
  step('The cluster, its VMs and its rule are gone');
}

/** Returns the path of a script that points a shell at the sandbox. */
async function writeEnvironment({ controlPlane, simulator, directory }: FullSandbox): Promise<string> {
  const bin = join(directory, 'bin');
  const command = [process.execPath, join(PROJECT_ROOT, 'dist/pkg/cli/main.js')].map(quote).join(' ');
  await mkdir(bin);
  await writeFile(join(bin, 'capv-ts'), `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 });
  const variables = {
    KUBECONFIG: controlPlane.kubeconfigPath,
    CLUSTERCTL_DISABLE_VERSIONCHECK: 'true',
    VSPHERE_SERVER: simulator.server,
    VSPHERE_TLS_THUMBPRINT: simulator.thumbprint,
    VSPHERE_USERNAME: simulator.username,
    VSPHERE_PASSWORD: simulator.password,
  };
  const lines = [
    `export PATH=${quote(bin)}:${quote(await installTools(ALL_TOOLS))}:"$PATH"\n`,
    ...Object.entries(variables).map(([name, value]) => `export ${name}=${quote(value)}\n`),
  ];
  const path = join(directory, 'env.sh');
  await writeFile(path, lines.join(''));
  return path;
}

async function explainAccess(sandbox: FullSandbox): Promise<void> {
  const { workload, directory } = sandbox;
  step('The sandbox stays up. In another shell:');
  console.log(`
  . ${quote(await writeEnvironment(sandbox))}
  clusterctl describe cluster ${workload.name}
  capv-ts topology ${workload.name}
  capv-ts doctor

docs/getting-started.md has more to try. Logs are in ${directory}.
To stop it and remove its files, press Ctrl-C here or run: kill ${process.pid}`);
}

function step(title: string): void {
  console.log(`[${process.uptime().toFixed(0).padStart(3)} s] ${title}`);
}

function detail(line: string): void {
  console.log(`        ${line}`);
}

function quote(word: string): string {
  return /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
