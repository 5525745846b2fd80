import assert from 'node:assert/strict';
import { Cordons } from '../../../../controllers/zones/cordons.ts';
import { drainReportOf } from '../../../../controllers/zones/status.ts';

const zone = (name: string, hosts: string | undefined, more: object = {}, labels = {}): any => ({
  metadata: { name, labels },
  spec: { server: 'vc', ...more },
  check: { health: { hosts: hosts?.split(' ') } },
});
const shut = zone('shut', 'h1 h2', { cordoned: true }, { tenant: 'one' });
const vm = (name: string, host?: string, spec: object = {}, more: object = {}): any => ({
  metadata: { namespace: 'n', name, labels: { 'cluster.x-k8s.io/cluster-name': 'c' } },
  spec: { server: 'vc', ...spec },
  status: { host },
  ...more,
});

function cordonsOf(zones: any[], { vms = [], selector, namespace }: any = {}): Cordons {
  const cluster = { metadata: {}, spec: { server: 'vc', failureDomainSelector: { matchLabels: selector } } };
  const shared = {
    namespace,
    caches: { zones: { list: () => zones }, vms: { list: () => vms } },
    relations: { vsphereClusterOf: () => cluster, machineOfVm: ({ machine }: any) => machine },
  };
  return new Cordons(shared as any, { checkOf: ({ check }: any) => check } as any);
}

describe('the machines that remain in a cordoned zone', () => {
  const drainOf = (zones: any[], options: object) => {
    const { conditions, status } = drainReportOf(cordonsOf(zones, options).remainingIn(zones[0]));
    return [conditions?.[0]?.status, status?.remainingMachines];
  };

  it('are those that have the zone, and those without one that run on its hosts', () => {
    const stopped = {
      status: { conditions: [{ type: 'VirtualMachineProvisioned', reason: 'ZoneCordoned' }] },
    };
    const vms = [
      vm('placed', 'h9', { failureDomain: 'shut' }),
      vm('named', 'h9', {}, { machine: { spec: { failureDomain: 'shut' } } }),
      vm('matched', 'h1'),
      vm('visitor', 'h1', { failureDomain: 'other' }),
      vm('elsewhere', 'h9'),
      vm('namesake', 'h1', { server: 'vc2' }),
      vm('unbuilt', undefined, { failureDomain: 'shut' }, stopped),
    ];
    assert.deepEqual(cordonsOf([shut], { vms }).remainingIn(shut), {
      vms: ['n/placed', 'n/named', 'n/matched'],
    });
  });

  it("are matched among their cluster's zones first, and else among all", () => {
    const vms = [vm('a', 'h1')];
    const twin = zone('twin', 'h1 h2', {}, { tenant: 'two' });
    assert.deepEqual(drainOf([shut, twin], { vms, selector: { tenant: 'one' } }), ['False', 1]);
    assert.deepEqual(drainOf([shut, twin], { vms, selector: { tenant: 'two' } }), ['True', 0]);
    assert.deepEqual(drainOf([shut], { vms, selector: { tenant: 'two' } }), ['False', 1]);
  });

  it('are not said to be none while some cannot be seen', () => {
    const unread = zone('unread', undefined, { cordoned: true });
    assert.deepEqual(drainOf([unread], { vms: [vm('a', 'h1')] }), ['Unknown', undefined]);
    assert.deepEqual(drainOf([unread], { vms: [vm('a', 'h1', { failureDomain: 'b' })] }), ['True', 0]);
    assert.deepEqual(drainOf([shut], { namespace: 'n' }), ['Unknown', undefined]);
    for (const status of [undefined, { ready: true }])
      assert.deepEqual(drainOf([shut], { vms: [vm('a', undefined, { biosUUID: 'u' }, { status })] }), [
        'Unknown',
        undefined,
      ]);
    assert.deepEqual(drainOf([shut], { vms: [vm('booting', undefined, { biosUUID: 'u' })] }), ['True', 0]);
  });

  it('are not said to be none while one on its hosts may be in it', () => {
    const vms = [vm('a', 'h1')];
    assert.deepEqual(drainOf([shut, zone('open', 'h1 h2')], { vms }), ['Unknown', undefined]);
    assert.deepEqual(drainOf([shut, zone('also', 'h1 h2', { cordoned: true })], { vms }), ['False', 1]);
    assert.deepEqual(drainOf([shut, zone('smaller', 'h1')], { vms }), ['True', 0]);
  });
});

describe('a machine without a zone on the host of a cordoned one', () => {
  const object = vm('a', 'h1');

  it('is matched to no zone while an open zone of its cluster may have that host too', () => {
    const cordons = cordonsOf([shut, zone('unread', undefined)], { vms: [object] });
    assert.equal(cordons.matcher()(object), undefined);
    const { vms, doubt } = cordons.remainingIn(shut);
    assert.deepEqual(vms, ['n/a']);
    assert.match(doubt!, /until the hosts of unread are known/);
  });

  it('is matched whatever the state of other zones', () => {
    const zones = [
      shut,
      zone('foreign', undefined),
      zone('closed', undefined, { cordoned: true }, { tenant: 'one' }),
    ];
    assert.equal(cordonsOf(zones, { selector: { tenant: 'one' } }).matcher()(object)?.name, 'shut');
  });
});

describe('the hosts of a clone', () => {
  const view: any = { get: (name: string) => ({ properties: { name } }) };
  function admitted(zones: any[], object: any, names: string): string {
    const destination: any = {
      hosts: names.split(' ').map((value) => ({ ref: { value } })),
      needsHost: false,
    };
    try {
      const { hosts, needsHost } = cordonsOf(zones).admit(object, view, destination);
      return `${hosts.map(({ ref }) => ref.value).join(' ')}${needsHost ? ' by name' : ''}`;
    } catch (error: any) {
      return error.reason;
    }
  }
  const cases: [title: string, zones: any[], vm: object, hosts: string, expected: string][] = [
    ['are all without a cordon', [zone('open', 'h1')], vm('a'), 'h1 h3', 'h1 h3'],
    [
      'are none in a cordoned zone',
      [shut],
      vm('a', undefined, { failureDomain: 'shut' }),
      'h3',
      'ZoneCordoned',
    ],
    [
      'are all in an open zone on the same hosts',
      [shut],
      vm('a', undefined, { failureDomain: 'b' }),
      'h1',
      'h1',
    ],
    ['are the open ones for a VM without a zone', [shut], vm('a'), 'h1 h3', 'h3 by name'],
    [
      'are the open ones beside an unread zone',
      [shut, zone('unread', undefined)],
      vm('a'),
      'h1 h3',
      'h3 by name',
    ],
    ['are none if all are cordoned', [shut], vm('a'), 'h1 h2', 'ZoneCordoned'],
    [
      'are not known until a cordoned zone is checked',
      [{ ...shut, check: undefined }],
      vm('a'),
      'h3',
      'WaitingForFailureDomainStatus',
    ],
  ];
  for (const [title, zones, object, hosts, expected] of cases)
    it(title, () => assert.equal(admitted(zones, object, hosts), expected));
});

describe('the way out for a machine that waits for a cordon', () => {
  const view: any = { get: (name: string) => ({ properties: { name } }) };
  const destination: any = { hosts: [{ ref: { value: 'h1' } }] };
  const plane = { 'cluster.x-k8s.io/control-plane': '' };
  const machine = (labels: object, failureDomain?: string) => ({
    metadata: { name: 'm', labels },
    spec: { failureDomain },
  });
  const selectAndDelete = /failureDomainSelector select an open zone, .* then delete Machine m$/;
  // prettier-ignore
  const cases: [title: string, machine: object | undefined, zone: string | undefined, expected: RegExp][] = [
    ['a control plane machine without a zone', machine(plane), undefined, selectAndDelete],
    ['a control plane machine with the zone', machine(plane, 'shut'), 'shut', selectAndDelete],
    ['a worker that names the zone', machine({}, 'shut'), 'shut', /name another failureDomain in the MachineDeployment/],
    ['a worker that was placed there', machine({}), 'shut', /wait for its VSpherePlacement/],
    ['a worker without a zone', machine({}), undefined, /an open zone, .* then delete Machine m$/],
    ['a VSphereVM without a Machine', undefined, undefined, /replace the VSphereVM/],
  ];
  for (const [title, owner, failureDomain, expected] of cases)
    it(`is given for ${title}`, () => {
      const object = vm('a', undefined, { failureDomain }, { machine: owner });
      assert.throws(() => cordonsOf([shut]).admit(object, view, destination), { message: expected });
    });
});
