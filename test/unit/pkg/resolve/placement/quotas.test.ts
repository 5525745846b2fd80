import assert from 'node:assert/strict';
import { quotasFrom } from '../../../../../pkg/resolve/placement/quotas.ts';
import { clusterConfigOf } from '../../../../../pkg/vsphere/clusters/config.ts';
import type { PoolCapacity, Slots } from '../../../../../pkg/vsphere/services/capacity.ts';
import type { ClusterDasConfigInfo } from '../../../../../pkg/vsphere/soap/types.generated.ts';

// The root pool and HA's figures are those of a real vCenter 8.0.1.
const root: PoolCapacity = {
  name: 'Resources',
  unreserved: { memory: 339_860, cpu: 14_600 },
  reservedByVms: { memory: 119_889, cpu: 59_774 },
  memoryLimitMiB: 459_777,
  memoryUsedMiB: 121_131,
};
const failover = {
  effective: { memory: 459_877, cpu: 74_374 },
  effectiveHosts: 2,
  percentLeft: { memory: 73, cpu: 19 },
};

function read(
  dasConfig: ClusterDasConfigInfo,
  {
    pools = { root },
    slots,
    ...changes
  }: { pools?: Record<string, PoolCapacity>; slots?: Slots } & Partial<typeof failover> = {},
) {
  const names = ['h1', 'h2'];
  const hosts = names.map((value) => ({ ref: { value }, connectionState: 'connected' }));
  const config = clusterConfigOf({ _type: 'ClusterConfigInfoEx', dasConfig } as never);
  const figures = {
    hosts: new Map(names.map((name) => [name, { cpuMhz: 1, memoryBytes: 1 }])),
    pools: new Map(Object.entries(pools)),
    failover: { ...failover, ...changes },
  };
  return quotasFrom(
    { ref: { value: 'c' }, name: 'c', config, hosts } as never,
    figures as never,
    slots,
    (id) => id,
  );
}

const reserves = (...args: Parameters<typeof read>) =>
  read(...args).filter(({ kind }) => kind === 'FailoverReserve');
const on = { enabled: true, admissionControlEnabled: true };
const percent = (memory: number, cpu: number): ClusterDasConfigInfo => ({
  ...on,
  admissionControlPolicy: {
    _type: 'ClusterFailoverResourcesAdmissionControlPolicy',
    cpuFailoverResourcesPercent: cpu,
    memoryFailoverResourcesPercent: memory,
  },
});

describe("a compute cluster's quotas", () => {
  const cases: [string, Parameters<typeof read>, number[]][] = [
    ['see the room within the last whole percent', [percent(73, 19)], [4277, 468]],
    ['see none at the next percent', [percent(74, 20)], [-321, -275]],
    [
      'believe HA when it counts less than the root pool',
      [percent(50, 10), { percentLeft: { memory: 49, cpu: 10 } }],
      [0, 743],
    ],
    ['do without a root pool that cannot be read', [percent(73, 19), { pools: {} }], [4598, 743]],
    ['have no room on a single host', [percent(1, 1), { effectiveHosts: 1 }], [0, 0]],
    [
      'ignore percentages while admission control is off',
      [{ ...percent(100, 100), admissionControlEnabled: false }],
      [],
    ],
    ['ignore percentages while HA is off', [{ ...percent(100, 100), enabled: false }], []],
    [
      'ignore percentages that were read before the policy changed',
      [
        { ...on, admissionControlPolicy: { _type: 'ClusterFailoverHostAdmissionControlPolicy' } },
        { effectiveHosts: 1 },
      ],
      [],
    ],
  ];
  for (const [what, args, free] of cases)
    it(what, () =>
      assert.deepEqual(
        reserves(...args).map((quota) => quota.free),
        free,
      ),
    );

  it("share HA's room out among the hosts", () => {
    assert.deepEqual(reserves(percent(50, 50))[1]?.byHost, { h1: 18_593, h2: 18_593 });
    const policy = { _type: 'ClusterFailoverLevelAdmissionControlPolicy', failoverLevel: 1 } as const;
    const byHost = new Map(Object.entries({ large: 9, middle: 5, small: 2 }));
    const slots = { unreserved: 3, used: 4, size: { cpuMHz: 32, memoryMiB: 100 }, byHost };
    assert.deepEqual(
      reserves({ ...on, admissionControlPolicy: policy }, { slots }).map(({ free, slot, byHost: shares }) => [
        free,
        slot,
        shares,
      ]),
      [[3, undefined, { large: 5, middle: 5, small: 2 }]],
    );
    assert.deepEqual(reserves({ ...on, admissionControlPolicy: policy }), []);
  });

  it("bound a pool by its parents' limits, but not by what they can still reserve", () => {
    const pools = {
      root: { ...root, unreserved: { memory: 0, cpu: 0 } },
      outer: { ...root, parent: 'root', unreserved: undefined, memoryLimitMiB: 130_000 },
      inner: { ...root, parent: 'outer', memoryLimitMiB: undefined },
    };
    const quotas = read({}, { pools }).filter((quota) => quota.pools.includes('inner'));
    assert.deepEqual(
      quotas.map(({ owner, measure, free }) => `${owner} ${measure} ${free}`),
      ['outer Memory 8869', 'inner ReservedMemory 339860', 'inner ReservedCPU 14600'],
    );
  });
});
