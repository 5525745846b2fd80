// npm run demo [-- --keep --openshift --real-nodes]
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Command, Option } from 'commander';
import { buildProvider } from '../sandbox/build.ts';
import { clusterApiRelease } from '../sandbox/cluster-api-release.ts';
import { exitOnSignals, PROJECT_ROOT, runCommand } from '../sandbox/command.ts';
import { isInnerRun, runIsolated } from '../sandbox/isolation.ts';
import type { ManagementCluster } from '../sandbox/management-cluster.ts';
import { nodeImages, rootFileSystem } from '../sandbox/nodes/disk.ts';
import { requireNodeHost, runOnNodeHost } from '../sandbox/nodes/host.ts';
import { startNodeSandbox } from '../sandbox/nodes/sandbox.ts';
import { startStockOpenShift } from '../sandbox/openshift/stock.ts';
import { writeOva } from '../sandbox/ova.ts';
import { joinRelay, openRelay, type Relay } from '../sandbox/relay.ts';
import { startSandbox } from '../sandbox/sandbox.ts';
import { openUploads } from '../sandbox/simulator/imports.ts';
import { installTools, TOOLS_FOR, unbuilt } from '../sandbox/tools.ts';
import { Workspace } from '../sandbox/workspace.ts';
import { bringUp, replaceNode, tearDown } from './cluster.ts';
import { forecast } from './forecast.ts';
import { step } from './narration.ts';
import { showMigration } from './openshift.ts';
import { handOver, runPod } from './real-nodes.ts';
import { quote, writeCommand, writeVCenterCommand } from './shell.ts';

type Variables = Readonly<Record<string, string>>;

const RELAY_VARIABLE = 'CAPV_TS_RELAY';
const PID_VARIABLE = 'CAPV_TS_DEMO_PID';

const { keep, openshift, realNodes } = new Command('npm run demo --')
  .description('Brings a cluster up through clusterctl, on a simulated vCenter, and replaces a node.')
  .option('--keep', 'leave it running until Ctrl-C, and print how to reach it')
  .option('--openshift', "migrate an OpenShift cluster's workers instead, and roll them back")
  .addOption(
    new Option('--real-nodes', 'boot real nodes behind the VMs, and run a pod; needs root').conflicts(
      'openshift',
    ),
  )
  .parse()
  .opts<{ keep?: true; openshift?: true; realNodes?: true }>();
const tools = TOOLS_FOR[realNodes ? 'realNodes' : openshift ? 'openshift' : 'fullSandbox'];

await runCommand(isInnerRun() ? demonstrate : prepare);

/** Does what needs the network, then runs this file again without one. */
async function prepare(): Promise<number> {
  if (realNodes) requireNodeHost();
  console.log(forecast(await unbuilt(tools), realNodes === true));
  await installTools(tools);
  await clusterApiRelease();
  await buildProvider();
  if (realNodes) {
    await rootFileSystem();
    await nodeImages();
  }
  const args = ['--import=tsx', fileURLToPath(import.meta.url), ...process.argv.slice(2)];
  process.env[PID_VARIABLE] = String(process.pid);
  const bridge = async (): Promise<NodeJS.ProcessEnv> =>
    keep ? { [RELAY_VARIABLE]: JSON.stringify(await openRelay(new Workspace().directory, 4)) } : {};
  return realNodes ? runOnNodeHost(args, await bridge()) : runIsolated(args, bridge);
}

async function demonstrate(): Promise<number> {
  exitOnSignals();
  const [management, workload, vcenter, uploads] = await relayedPorts();
  const options = {
    manager: { built: true },
    ports: { management, workload },
    simulator: vcenter ? { port: vcenter } : {},
    onStep: step,
  };
  if (realNodes) {
    const sandbox = await startNodeSandbox(options);
    try {
      const cluster = await runPod(sandbox);
      if (workload) await handOver(cluster, workload);
      const commands = [
        'kubectl get machines -n demo',
        `kubectl --kubeconfig ${cluster.kubeconfigPath} get nodes,pods`,
      ];
      if (keep) await stayUp(sandbox, commands, 'docs/development/real-nodes.md');
    } finally {
      await sandbox.stop();
    }
    return 0;
  }
  if (openshift) {
    const cluster = await startStockOpenShift(options);
    await showMigration(cluster)
      .then(
        () =>
          keep &&
          stayUp(
            cluster,
            ['capv-ts migrate plan', 'capv-ts migrate apply --all'],
            'docs/openshift/migrate.md',
          ),
      )
      .finally(() => cluster.stop());
    return 0;
  }
  const sandbox = await startSandbox({ ...options, profile: 'full' });
  const { name } = sandbox.workload;
  const commands = [`clusterctl describe cluster ${name}`, `capv-ts topology ${name}`, 'capv-ts doctor'];
  try {
    await replaceNode(sandbox, await bringUp(sandbox));
    if (keep) {
      const variables = await equipForDay2(sandbox, uploads);
      await stayUp(sandbox, [...commands, 'vcenter --help'], 'docs/guide/getting-started.md', variables);
    } else await tearDown(sandbox);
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

/** Adds what docs/guide/day-2.md uses, and returns the variables that it reads. */
async function equipForDay2(
  { directory, simulator }: ManagementCluster,
  uploadPort?: number,
): Promise<Variables> {
  await writeVCenterCommand(directory, simulator);
  if (uploadPort) await openUploads(simulator, uploadPort);
  const ova = join(directory, 'ubuntu-2404-patched.ova');
  await writeOva(ova);
  return { DEMO_OVA: ova };
}

/** Returns the path of a script that points a shell at the sandbox. */
async function writeEnvironment(
  { controlPlane, simulator, directory }: ManagementCluster,
  more: Variables,
): Promise<string> {
  const bin = dirname(await writeCommand(directory, 'capv-ts', [join(PROJECT_ROOT, 'dist/cmd/main.js')]));
  const variables = {
    KUBECONFIG: controlPlane.kubeconfigPath,
    CLUSTERCTL_DISABLE_VERSIONCHECK: 'true',
    VSPHERE_SERVER: simulator.server,
    VSPHERE_TLS_THUMBPRINT: simulator.thumbprint,
    VSPHERE_USERNAME: simulator.username,
    VSPHERE_PASSWORD: simulator.password,
    ...more,
  };
  const lines = [
    `export PATH=${quote(bin)}:${quote(await installTools(tools))}:"$PATH"\n`,
    ...Object.entries(variables).map(([name, value]) => `export ${name}=${quote(value)}\n`),
  ];
  const path = join(directory, 'env.sh');
  await writeFile(path, lines.join(''));
  return path;
}

async function stayUp(
  sandbox: ManagementCluster,
  commands: readonly string[],
  page: string,
  variables: Variables = {},
): Promise<void> {
  step('The sandbox stays up. In another shell:');
  console.log(`
  . ${quote(await writeEnvironment(sandbox, variables))}
  ${commands.join('\n  ')}

${page} has more to try. Logs are in ${sandbox.directory}.
To stop it and remove its files, press Ctrl-C here or run: kill ${process.env[PID_VARIABLE]}`);
  await once(process, 'SIGINT');
}
