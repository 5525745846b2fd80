import assert from 'node:assert/strict';
import fc from 'fast-check';
import type { MapiMachineSet } from '../../../../pkg/openshift/machine-api.ts';
import {
  filledInAnnotation,
  rawProviderSpecOf,
  resolveNamedDomain,
} from '../../../../pkg/openshift/named-domain.ts';
import { providerSpecErrors, readProviderSpec } from '../../../../pkg/openshift/provider-spec.ts';

function infrastructure(topology: object = {}, more: object = {}) {
  const place = { datacenter: 'dc', computeCluster: '/dc/host/c1', datastore: '/dc/datastore/d1' };
  const domain = { name: 'East_1', region: 'r', zone: 'z', server: 'vc', ...more };
  const failureDomains = [{ ...domain, topology: { ...place, networks: ['n1'], ...topology } }];
  return { spec: { platformSpec: { vsphere: { failureDomains } } }, status: { infrastructureName: 'ocp' } };
}

function setWith(value: unknown, annotations?: Record<string, string>): MapiMachineSet {
  return { metadata: { name: 's', annotations }, spec: { template: { spec: { providerSpec: { value } } } } };
}

function resolved(set: MapiMachineSet, topology?: object, more?: object) {
  const result = resolveNamedDomain(set, 'East_1', infrastructure(topology, more));
  assert.ok('set' in result, JSON.stringify(result));
  return { ...result, value: rawProviderSpecOf(result.set) as any };
}

describe('a MachineSet that names a failure domain', () => {
  const workspace = {
    server: 'vc',
    datacenter: 'dc',
    datastore: '/dc/datastore/d1',
    resourcePool: '/dc/host/c1/Resources',
    folder: '/dc/vm/ocp',
  };

  it('gets its place, and keeps all else as it was written', () => {
    const { value, overridden } = resolved(setWith({ NumCPUs: 4, novel: [1] }));
    const network = { devices: [{ networkName: 'n1' }] };
    assert.deepEqual(value, { NumCPUs: 4, novel: [1], template: 'ocp-rhcos-r-z', workspace, network });
    assert.deepEqual(overridden, []);
  });

  it('loses its own place, however that is spelled, and keeps its addresses', () => {
    const device = { networkName: 'old', ipAddrs: ['192.0.2.5/24'] };
    const own = { Workspace: { resourcepool: '/x', vmGroup: 'g' }, NETWORK: { devices: [device] } };
    const { value, overridden } = resolved(setWith({ ...own, Template: 'mine' }));
    const network = { devices: [{ ...device, networkName: 'n1' }] };
    assert.deepEqual(value, { template: 'mine', workspace, network });
    assert.deepEqual(overridden, [
      'workspace.resourcePool',
      'workspace.vmGroup',
      'network.devices[0].networkName',
    ]);
  });

  it('gets networks and the root folder as Machine API wants them', () => {
    const { value } = resolved(setWith({}), { networks: ['/dc/network/n 1'], folder: '/dc/vm/' });
    assert.deepEqual([value.network.devices, value.workspace.folder], [[{ networkName: 'n 1' }], '/dc/vm/']);
  });

  it("joins a host group's VM group", () => {
    const zoneAffinity = { type: 'HostGroup', hostGroup: { vmGroup: 'vms', hostGroup: 'hosts' } };
    assert.equal(resolved(setWith({}), {}, { zoneAffinity }).value.workspace.vmGroup, 'vms');
  });

  it('gives back a template and an adapter that the domain drops', () => {
    const { set } = resolved(setWith({}), { networks: ['n1', 'n2'], template: '/dc/vm/t' });
    const { value } = resolved(set);
    assert.deepEqual([value.template, value.network.devices], ['ocp-rhcos-r-z', [{ networkName: 'n1' }]]);
  });

  it('keeps an adapter of its own when the domain has fewer', () => {
    const devices = [{ networkName: 'n1' }, { networkName: 'storage' }];
    const { set } = resolved(setWith({ network: { devices } }));
    assert.deepEqual(resolved(set, { networks: ['n9'] }).value.network.devices.slice(1), devices.slice(1));
  });

  it('takes nothing away when the record of what was filled in is spoilt', () => {
    const { value } = resolved(setWith({ template: 'mine' }, { [filledInAnnotation]: '{' }));
    assert.equal(value.template, 'mine');
  });

  const refusals: [string, unknown, unknown, RegExp][] = [
    ['east_1', {}, infrastructure(), /^FailureDomainNotFound .*"east_1": name one of East_1, or add it/],
    ['', {}, undefined, /^FailureDomainNotFound .*"": add it to spec/],
    ['East_1', undefined, infrastructure(), /^InvalidConfiguration .*providerSpec.value is missing/],
    ['East_1', { numCPUs: 'x' }, infrastructure(), /^InvalidConfiguration .*value.numCPUs /],
    ['East_1', {}, infrastructure({ datastore: 7 }), /^InvalidConfiguration .*topology.datastore/],
  ];
  for (const [name, value, given, expected] of refusals) {
    it(`says ${expected.source}`, () => {
      const result = resolveNamedDomain(setWith(value), name, given);
      assert.ok('reason' in result);
      assert.match(`${result.reason} ${result.field} ${result.message}`, expected);
    });
  }

  it('is whole after any edits of the domain, and at rest after one pass', () => {
    const name = fc.constantFrom('a', 'b', 'c');
    const optional = { requiredKeys: [] };
    const topology = fc.record(
      {
        networks: fc.array(name, { minLength: 1, maxLength: 3 }),
        template: name,
        folder: fc.constant('/dc/vm'),
      },
      optional,
    );
    const device = fc.record(
      { networkName: name, gateway: fc.constant('192.0.2.1') },
      { requiredKeys: ['networkName'] },
    );
    const own = fc.record(
      { template: name, network: fc.record({ devices: fc.array(device, { maxLength: 3 }) }) },
      optional,
    );
    const property = fc.property(own, fc.array(topology, { minLength: 1, maxLength: 4 }), (value, edits) => {
      let set = setWith(structuredClone(value));
      for (const edit of edits) {
        ({ set } = resolved(set, edit));
        assert.deepEqual(providerSpecErrors(readProviderSpec(rawProviderSpecOf(set)).value!), []);
        assert.equal(resolved(set, edit).set, set);
      }
      const { devices } = (rawProviderSpecOf(set) as any).network;
      value.network?.devices.forEach(({ gateway }, index) => assert.equal(devices[index]?.gateway, gateway));
    });
    fc.assert(property, { seed: 7, numRuns: 60 });
  });
});
