import assert from 'node:assert/strict';
import { overriddenFields, unknownZoneMessage, withZone } from '../../../../api/v1beta2/zone-overrides.ts';

const devices = (...list: object[]): any => ({ network: { devices: list } });

describe('a zone', () => {
  const cases: [
    what: string,
    machine: object,
    zone: object,
    topology: object,
    result: object,
    overridden: string[],
  ][] = [
    [
      'wins for what it defines, and leaves the rest',
      { server: 'a', datacenter: 'x', folder: 'f', resourcePool: 'p', datastore: 'd', numCPUs: 4 },
      { server: 'b', placementConstraint: { resourcePool: 'q' }, storagePolicyName: 'gold' },
      { datastore: 'd' },
      { server: 'b', folder: 'f', resourcePool: 'q', datastore: 'd', numCPUs: 4, storagePolicyName: 'gold' },
      ['datacenter', 'server', 'resourcePool'],
    ],
    ['does not count the default datacenter as a choice', { datacenter: '*' }, {}, {}, {}, []],
    [
      "drops the machine's library along with its template",
      { template: 'a', contentLibrary: 'l' },
      { template: 'b' },
      {},
      { template: 'b', contentLibrary: undefined },
      ['template', 'contentLibrary'],
    ],
    [
      "can hold the machine's item in a library of its own",
      { template: 'a', contentLibrary: 'l' },
      { contentLibrary: 'm' },
      {},
      { template: 'a', contentLibrary: 'm' },
      ['contentLibrary'],
    ],
    [
      'renames adapters by position, and keeps further ones',
      devices({ networkName: 'a', dhcp6: true }, { networkName: 'b' }),
      {},
      { networks: ['x'] },
      devices({ networkName: 'x', dhcp6: true }, { networkName: 'b' }),
      ['network.devices[0].networkName'],
    ],
    [
      'adds adapters with no address, as Go CAPV does',
      devices({ networkName: 'x' }),
      {},
      { networks: ['x', 'y'] },
      devices({ networkName: 'x' }, { networkName: 'y' }),
      [],
    ],
    [
      'turns DHCP on for a machine without network',
      {},
      {},
      { networks: ['x'] },
      devices({ networkName: 'x', dhcp4: true }),
      [],
    ],
    [
      'merges settings, where false counts and an empty list does not',
      devices({ networkName: 'x', dhcp4: true, nameservers: ['192.0.2.1'], mtu: 9000 }),
      {},
      { networkConfigurations: [{ networkName: 'x', dhcp4: false, nameservers: [], searchDomains: ['s'] }] },
      devices({
        networkName: 'x',
        dhcp4: false,
        nameservers: ['192.0.2.1'],
        mtu: 9000,
        searchDomains: ['s'],
      }),
      ['network.devices[0].dhcp4'],
    ],
  ];
  for (const [what, machine, zone, topology, result, overridden] of cases) {
    it(what, () => {
      const given = [machine, { failureDomain: 'd', ...zone }, { datacenter: 'dc', ...topology }] as const;
      assert.deepEqual(withZone(...given), { ...result, datacenter: 'dc' });
      assert.deepEqual(overriddenFields(...given), overridden);
    });
  }

  it('overrides nothing by naming the same object in another way', () => {
    // prettier-ignore
    const pairs: [machine: object, topology: object, overridden: string[]][] = [
      [{ server: 'https://VC:443/sdk' }, {}, []],
      [{ server: 'vc:8443' }, {}, ['server']],
      [{ datacenter: 'dc' }, { datacenter: '/dc' }, []],
      [{ datacenter: '/europe/dc' }, {}, []],
      [{ datacenter: '/europe/dc' }, { datacenter: '/asia/dc' }, ['datacenter']],
      [{ datacenter: '/dc' }, { datacenter: '/asia/dc' }, ['datacenter']],
      [{ datacenter: 'dc' }, { datacenter: '/old-dc' }, ['datacenter']],
      [{ datastore: '/dc/datastore/d' }, { datastore: 'd' }, []],
      [{ datastore: '/far/datastore/d' }, { datastore: 'd' }, ['datastore']],
      [devices({ networkName: 'x' }), { networks: ['/dc/network/x'] }, []],
    ];
    for (const [machine, topology, overridden] of pairs)
      assert.deepEqual(
        overriddenFields(machine, { failureDomain: 'd', server: 'vc' }, { datacenter: 'dc', ...topology }),
        overridden,
        JSON.stringify([machine, topology]),
      );
  });

  it('that is unknown is named with the known ones, up to a limit', () => {
    assert.match(unknownZoneMessage('c', []), /"c": create it; there are none yet$/);
    assert.match(unknownZoneMessage('c', ['b', 'a']), /one of a, b$/);
    assert.match(unknownZoneMessage('c', Array.from({ length: 23 }, String)), / and 3 more$/);
  });
});
