import { type Command, InvalidArgumentError, Option } from 'commander';
import { defaultElectionId, infrastructureGroup } from '../../api/names.ts';
import { type MigrationPhase, migrationPhases } from '../../pkg/kube/runtime/crd-migration.ts';
import type { Address } from '../../pkg/kube/server/http-server.ts';
import {
  boolean,
  commaList,
  countIfSet,
  durationMs,
  integer,
  listenAddress,
  periodMs,
  rateIfSet,
} from '../common/go-values.ts';
import { featureGates, type FeatureGates, gatesWithoutEffect } from './feature-gates.ts';

/** Durations are in milliseconds. */
export interface ManagerFlags {
  kubeconfig?: string;
  namespace?: string;
  watchFilter?: string;
  selfManagedNamespace?: string;
  syncPeriod: number;
  orphanScanPeriod: number;
  featureGates?: FeatureGates;
  credentialsFile: string;
  leaderElect: boolean;
  leaderElectionId: string;
  leaderElectLeaseDuration: number;
  leaderElectRenewDeadline: number;
  leaderElectRetryPeriod: number;
  kubeApiQps: number;
  kubeApiBurst: number;
  clustercacheClientQps: number;
  clustercacheClientBurst: number;
  skipCrdMigrationPhases?: MigrationPhase[];
  vsphereclusterConcurrency: number;
  vsphereclusteridentityConcurrency: number;
  vspheredeploymentzoneConcurrency: number;
  vspheremachineConcurrency: number;
  vspheremachinetemplateConcurrency: number;
  vspherevmConcurrency: number;
  unknownFailureDomain: 'warn' | 'refuse';
  webhookHost?: string;
  webhookPort: number;
  webhookCertDir: string;
  webhookCertName: string;
  webhookKeyName: string;
  healthAddr: Address | 'off';
  diagnosticsAddress: Address | 'off';
  insecureDiagnostics: boolean;
  tlsMinVersion: string;
  tlsCipherSuites?: string[];
  tlsCurvePreferences?: string[];
  insecureSkipTlsVerify: boolean;
  vcenterCloneConcurrency: number;
  vcenterTaskConcurrency: number;
  vcenterTimeout: number;
  v: number;
}

/** These flags of Go CAPV are accepted and ignored, so that its Deployment can keep its arguments. */
const withoutEffect = [
  'clustercache-concurrency',
  'contention-profiling',
  'log-flush-frequency',
  'log-json-info-buffer-size',
  'log-json-split-stream',
  'log-text-info-buffer-size',
  'log-text-split-stream',
  'logging-format',
  'network-provider',
  'pod-name',
  'profiler-address',
  'providerserviceaccount-concurrency',
  'servicediscovery-concurrency',
  'virtualmachinegroup-concurrency',
  'vm-operator-api-version',
  'vmodule',
].map((name) => new Option(`--${name} [value]`).hideHelp());

function phases(text: string, previous?: MigrationPhase[]): MigrationPhase[] {
  return commaList(text, previous).map((name) => {
    const phase = migrationPhases.find((known) => known === name);
    if (!phase)
      throw new InvalidArgumentError(`${name} is not a phase: write ${migrationPhases.join(' or ')}.`);
    return phase;
  });
}

export function ownNamespace(): string {
  return process.env['POD_NAMESPACE'] || 'capv-system';
}

/** cluster-api-operator writes NAMESPACE/NAME. */
function leaseName(text: string): string {
  const namespace = ownNamespace();
  const name = text.startsWith(`${namespace}/`) ? text.slice(namespace.length + 1) : text;
  if (!name.includes('/')) return name;
  throw new InvalidArgumentError(`The Lease is in the manager's namespace: write NAME or ${namespace}/NAME.`);
}

/** cluster-api-operator writes these flags for fields of a provider's `spec.manager`. */
function addOperatorFlags(command: Command): void {
  command.optionsGroup('For cluster-api-operator:');
  command.option(
    '--max-concurrent-reconciles <n>',
    'the default of every --vsphere*-concurrency',
    integer(1),
  );
  command.on('option:max-concurrent-reconciles', () => {
    const workers: unknown = command.getOptionValue('maxConcurrentReconciles');
    for (const key of command.options.map((option) => option.attributeName()))
      if (/^vsphere\w+Concurrency$/.test(key) && command.getOptionValueSource(key) !== 'cli')
        command.setOptionValueWithSource(key, workers, 'implied');
  });
  command.option('--metrics-bind-addr <address>', 'another name for --diagnostics-address', listenAddress);
  command.on('option:metrics-bind-addr', () =>
    command.setOptionValueWithSource('diagnosticsAddress', command.getOptionValue('metricsBindAddr'), 'cli'),
  );
}

/** Go CAPV reads an underscore as a dash, and cluster-api-operator may write --KIND.GROUP-concurrency. */
function withUsualName(arg: string): string {
  return arg.replace(/^--[\w.-]+/, (name) =>
    name.replaceAll('_', '-').replace(`.${infrastructureGroup}-concurrency`, '-concurrency'),
  );
}

export function addManagerFlags(command: Command): Command {
  /** A value that is parsed to undefined stands for the default. */
  const flag = <T>(
    flags: string,
    description: string,
    parse: (text: string) => T | undefined,
    fallback: string,
  ): void => {
    const value = parse(fallback);
    command.addOption(
      new Option(flags, description).argParser((text) => parse(text) ?? value).default(value, fallback),
    );
  };
  const toggle = (name: string, description: string, fallback: boolean): void => {
    command.addOption(
      new Option(`${name} [bool]`, description).argParser(boolean).preset('true').default(fallback),
    );
  };
  const count = integer(1);
  // controller-runtime always runs at least one.
  const workers = (text: string): number => countIfSet(text) ?? 1;
  const port = (text: string): number | undefined =>
    /^-\d+$/.test(text) ? undefined : integer(0, 65535)(text);
  const textIfSet = (text: string): string | undefined => text || undefined;

  command.optionsGroup('Scope:');
  command.option(
    '--kubeconfig <file>',
    "the management cluster; else $KUBECONFIG, the pod's account or ~/.kube/config",
  );
  command.option('--namespace <name>', 'reconcile only this namespace');
  command.option(
    '--watch-filter <value>',
    'reconcile only objects whose cluster.x-k8s.io/watch-filter label has this value',
  );
  command.option(
    '--self-managed-namespace <name>',
    "the namespace whose ExternalControlPlanes may have a token for this cluster's own nodes",
  );
  flag(
    '--sync-period <duration>',
    'how often every object is looked at again, from the caches',
    periodMs,
    '10m',
  );
  flag(
    '--orphan-scan-period <duration>',
    'how often vCenter is searched for orphans, for the metrics',
    durationMs,
    '1h',
  );
  command.option('--feature-gates <list>', "Go CAPV's gates, such as NodeAntiAffinity=true", featureGates);

  command.optionsGroup('vCenter:');
  command.option(
    '--credentials-file <file>',
    'username and password for clusters without an identityRef',
    '/etc/capv/credentials.yaml',
  );
  toggle(
    '--insecure-skip-tls-verify',
    'accept any certificate where no thumbprint or CA bundle is set',
    false,
  );
  flag('--vcenter-clone-concurrency <n>', 'clones at once on each vCenter', count, '20');
  flag('--vcenter-task-concurrency <n>', 'other tasks at once on each vCenter', count, '40');
  flag('--vcenter-timeout <duration>', 'deadline of one call', durationMs, '30s');

  command.optionsGroup('Leader election:');
  toggle('--leader-elect', 'work only while holding the Lease', true);
  command.option('--leader-election-id <name>', 'name of the Lease', leaseName, defaultElectionId);
  flag(
    '--leader-elect-lease-duration <duration>',
    'how long others wait for a silent leader',
    durationMs,
    '15s',
  );
  flag(
    '--leader-elect-renew-deadline <duration>',
    'how long the leader works without a renewal',
    durationMs,
    '10s',
  );
  flag('--leader-elect-retry-period <duration>', 'time between attempts', durationMs, '2s');

  command.optionsGroup('Kubernetes:');
  flag('--kube-api-qps <rate>', 'requests a second; -1 for no limit', rateIfSet, '500');
  flag('--kube-api-burst <n>', 'requests at once after a quiet time', countIfSet, '500');
  flag('--clustercache-client-qps <rate>', 'requests a second to a workload cluster', rateIfSet, '100');
  flag('--clustercache-client-burst <n>', 'requests at once to a workload cluster', countIfSet, '200');
  command.addOption(
    new Option(
      '--unknown-failure-domain <action>',
      'what admission does with a Machine, MachineSet or MachineDeployment that names no known zone',
    )
      .choices(['warn', 'refuse'])
      .default('warn'),
  );
  command.option('--skip-crd-migration-phases <list>', `any of ${migrationPhases.join(', ')}`, phases);
  flag('--vspherecluster-concurrency <n>', 'VSphereClusters reconciled at once', workers, '50');
  flag('--vsphereclusteridentity-concurrency <n>', 'identities reconciled at once', workers, '10');
  flag('--vspheredeploymentzone-concurrency <n>', 'zones reconciled at once', workers, '10');
  flag('--vspheremachine-concurrency <n>', 'VSphereMachines reconciled at once', workers, '20');
  flag('--vspheremachinetemplate-concurrency <n>', 'machine templates reconciled at once', workers, '10');
  flag('--vspherevm-concurrency <n>', 'VSphereVMs reconciled at once', workers, '20');

  command.optionsGroup('Servers and logs:');
  command.option('--webhook-host <address>', 'where webhooks listen; every interface unless set');
  flag('--webhook-port <port>', 'port of the webhooks; 0 for none', port, '9443');
  flag(
    '--webhook-cert-dir <folder>',
    'holds the serving certificate',
    textIfSet,
    '/tmp/k8s-webhook-server/serving-certs',
  );
  flag('--webhook-cert-name <file>', 'certificate in that folder', textIfSet, 'tls.crt');
  flag('--webhook-key-name <file>', 'key in that folder', textIfSet, 'tls.key');
  flag('--health-addr <address>', '/healthz and /readyz; 0 for none', listenAddress, ':9440');
  flag('--diagnostics-address <address>', '/metrics; 0 for none', listenAddress, ':8443');
  toggle('--insecure-diagnostics', 'serve /metrics over HTTP, to anyone', false);
  flag('--tls-min-version <version>', 'VersionTLS12 or VersionTLS13', textIfSet, 'VersionTLS12');
  command.option('--tls-cipher-suites <list>', "cipher suites for TLS 1.2, by Go's names", commaList);
  command.option('--tls-curve-preferences <list>', "key exchanges, by Go's numbers", commaList);
  flag('-v, --v <level>', 'debug logs from 4 up', integer(0), '0');

  addOperatorFlags(command);
  for (const option of withoutEffect) command.addOption(option);
  const parseOptions = command.parseOptions.bind(command);
  command.parseOptions = (args): ReturnType<Command['parseOptions']> => parseOptions(args.map(withUsualName));
  return command;
}

export function flagsWithoutEffect(command: Command): string[] {
  const flags = withoutEffect
    .filter((option) => command.getOptionValue(option.attributeName()) !== undefined)
    .map((option) => `--${option.name()}`);
  const gates = gatesWithoutEffect(command.opts<ManagerFlags>().featureGates);
  return [...flags, ...gates.map((gate) => `--feature-gates=${gate}=true`)];
}

/** Go CAPV's Deployment gives its image flags and no command. Outside a pod, that is a mistake and starts nothing. */
export function withManagerImplied(args: readonly string[], env: NodeJS.ProcessEnv): readonly string[] {
  const isImplied = env['POD_NAMESPACE'] && /^-(?!(h|-help|-version)$)/.test(args[0] ?? '');
  return isImplied ? ['manager', ...args] : args;
}
