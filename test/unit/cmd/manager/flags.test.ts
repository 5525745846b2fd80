import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { enabledGates } from '../../../../cmd/manager/feature-gates.ts';
import {
  addManagerFlags,
  flagsWithoutEffect,
  type ManagerFlags,
  ownNamespace,
  withManagerImplied,
} from '../../../../cmd/manager/flags.ts';
import { GO_CAPV_ARGUMENTS, GO_CAPV_FLAGS, GO_CAPV_GATES } from '../../../fixtures/go-capv-flags.ts';

const parse = (line: string) =>
  addManagerFlags(new Command().exitOverride().configureOutput({ writeErr: () => {} })).parse(
    line.split(' ').filter(Boolean),
    { from: 'user' },
  );

describe("the manager's flags", () => {
  const cases: [string, Partial<ManagerFlags>][] = [
    [
      '',
      {
        leaderElect: true,
        insecureSkipTlsVerify: false,
        insecureDiagnostics: false,
        syncPeriod: 600_000,
        webhookPort: 9443,
      },
    ],
    [
      '--leader-elect=false --insecure-skip-tls-verify --v=4',
      { leaderElect: false, insecureSkipTlsVerify: true, v: 4 },
    ],
    ['--leader-elect=false --leader-elect -v=5', { leaderElect: true, v: 5 }],
    ['--insecure-diagnostics=false --insecure-diagnostics -v 2', { insecureDiagnostics: true, v: 2 }],
    ['--insecure-skip-tls-verify --insecure-skip-tls-verify=false', { insecureSkipTlsVerify: false }],
    ['--diagnostics-address=:8443 --diagnostics-address=0', { diagnosticsAddress: 'off' }],
    [
      '--webhook-port=1 --webhook-port 0 --sync-period=1h --sync-period 2s',
      { webhookPort: 0, syncPeriod: 2000 },
    ],
    ['--namespace=a --namespace=b --vspherevm-concurrency=3', { namespace: 'b', vspherevmConcurrency: 3 }],
    ['--tls-cipher-suites=A,B --tls-cipher-suites=C', { tlsCipherSuites: ['A', 'B', 'C'] }],
    ['--leader_elect=false --watch_filter=a_b', { leaderElect: false, watchFilter: 'a_b' }],
    [
      '--clustercache-client-qps=20.5 --clustercache-client-burst 30',
      { clustercacheClientQps: 20.5, clustercacheClientBurst: 30 },
    ],
    [
      '--kube-api-qps -1 --kube-api-burst=-1 --clustercache-client-qps=0 --clustercache-client-burst=0',
      { kubeApiQps: Infinity, kubeApiBurst: 500, clustercacheClientQps: 100, clustercacheClientBurst: 200 },
    ],
    [
      '--vspherevm-concurrency=0 --vspherecluster-concurrency=-1 --sync-period=0',
      { vspherevmConcurrency: 1, vsphereclusterConcurrency: 1, syncPeriod: 2 ** 31 - 1 },
    ],
    [
      '--tls-min-version= --webhook-cert-name= --webhook-port=-1',
      { tlsMinVersion: 'VersionTLS12', webhookCertName: 'tls.crt', webhookPort: 9443 },
    ],
    // As cluster-api-operator writes them.
    [
      '--vspherevm-concurrency=3 --max-concurrent-reconciles=7 --vspheremachine-concurrency=4',
      {
        vspherevmConcurrency: 3,
        vspheremachineConcurrency: 4,
        vsphereclusterConcurrency: 7,
        vspheredeploymentzoneConcurrency: 7,
        vcenterCloneConcurrency: 20,
      },
    ],
    ['--vspherevm.infrastructure.cluster.x-k8s.io-concurrency=3', { vspherevmConcurrency: 3 }],
    ['--diagnostics-address=:8443 --metrics-bind-addr=0', { diagnosticsAddress: 'off' }],
    [
      '--metrics-bind-addr=127.0.0.1:8080',
      { diagnosticsAddress: { host: '127.0.0.1', port: 8080 }, insecureDiagnostics: false },
    ],
    [`--leader-election-id=${ownNamespace()}/lease`, { leaderElectionId: 'lease' }],
  ];
  for (const [line, expected] of cases) {
    it(`reads "${line}"`, () => {
      const flags = parse(line).opts();
      assert.deepEqual(Object.fromEntries(Object.keys(expected).map((key) => [key, flags[key]])), expected);
    });
  }

  for (const [line, message] of [
    ['--sync-period=10', /--sync-period.* such as 30s/],
    ['--leader-elect=maybe', /--leader-elect.* Write true or false/],
    ['--vcenter-clone-concurrency=0', /whole number of 1 or more/],
    ['--vspherevm-concurrency=many', /Write a whole number/],
    [
      '--feature-gates=NodeAntiAfinity=true',
      /NodeAntiAfinity is not a feature gate: write one of NodeAntiAffinity/,
    ],
    ['--leader-election-id=elsewhere/lease', /The Lease is in the manager's namespace/],
    ['--sync-perod=1m', /unknown option '--sync-perod=1m'/],
  ] as const) {
    it(`refuses ${line}`, () => assert.throws(() => parse(line), message));
  }

  for (const [gates, expected] of [
    ['NodeAntiAffinity=true', true],
    ['NodeAntiAffinity=false,PriorityQueue=true --feature-gates=', false],
    ['NodeAntiAffinity=true --feature-gates=NodeAntiAffinity=false', false],
    ['NodeAntiAffinity=true --feature-gates=Unknown=false', true],
    ['AllAlpha=true', true],
    ['AllBeta=true', false],
    ['NodeAntiAffinity=false,AllAlpha=true', false],
    ['NodeAntiAffinity=true,AllAlpha=false', true],
  ] as const) {
    it(`turns NodeAntiAffinity ${expected ? 'on' : 'off'} with --feature-gates=${gates}`, () => {
      const { featureGates } = parse(`--feature-gates=${gates}`).opts();
      assert.deepEqual(enabledGates(featureGates), expected ? ['NodeAntiAffinity'] : []);
    });
  }

  it("takes, and lists, Go CAPV's flags that do nothing here", () => {
    const line =
      '--contention-profiling --logging-format=json --v=1 --feature-gates=MultiNetworks=true,PriorityQueue=false';
    assert.deepEqual(flagsWithoutEffect(parse(line)), [
      '--contention-profiling',
      '--logging-format',
      '--feature-gates=MultiNetworks=true',
    ]);
  });

  it('takes every flag and gate of Go CAPV, and the manual explains those that do nothing', () => {
    const manual = readFileSync(new URL('../../../../docs/reference/manager.md', import.meta.url), 'utf8');
    const gates = GO_CAPV_GATES.map((gate) => `--feature-gates=${gate}=true`);
    const ignored = flagsWithoutEffect(parse([...GO_CAPV_FLAGS, ...gates].join(' ')));
    const names = ignored.map((flag) => flag.split('=')[1] ?? flag);
    assert.deepEqual(
      names.filter((name) => !manual.includes(`\`${name}\``)),
      [],
    );
  });

  for (const [version, args] of Object.entries(GO_CAPV_ARGUMENTS)) {
    it(`takes the arguments of Go CAPV ${version}'s Deployment, which name no command`, () => {
      const [command, ...flags] = withManagerImplied(args, { POD_NAMESPACE: 'capv-system' });
      const { leaderElect, v, diagnosticsAddress } = parse(flags.join(' ')).opts();
      assert.deepEqual([command, leaderElect, v, diagnosticsAddress.port], ['manager', true, 4, 8443]);
    });
  }

  it('implies the command only in a pod, and only before a flag of its own', () => {
    assert.deepEqual(withManagerImplied(['--leader-elect'], {}), ['--leader-elect']);
    for (const args of [
      [],
      ['doctor', '--namespace=a'],
      ['manager', '--v=4'],
      ['--help'],
      ['-h'],
      ['--version'],
    ])
      assert.deepEqual(withManagerImplied(args, { POD_NAMESPACE: 'a' }), args);
  });
});
