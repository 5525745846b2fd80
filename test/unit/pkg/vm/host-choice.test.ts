import assert from 'node:assert/strict';
import fc from 'fast-check';
import { anyHost, eligibleHosts } from '../../../../pkg/vm/host-choice.ts';
import { ref } from '../vsphere/support.ts';

const datastores = (names: string) => names.split(' ').map((name) => ref('Datastore', name));
const host = (name: string, mounted: string, usable = true) => ({
  ref: ref('HostSystem', name),
  datastores: datastores(mounted),
  usable,
});
const group = (kind: string, name: string, ...ids: string[]) => ({
  kind,
  name,
  members: ids.map((id) => ref('HostSystem', id)),
});
const cluster: any = {
  name: 'main',
  hosts: [host('a1', 'all a'), host('a2', 'all'), host('b1', 'all b'), host('c1', 'all c', false)],
  config: { groups: [group('host', 'a', 'a1', 'a2'), group('host', 'c', 'c1'), group('vm', 'vms')] },
};
const eligible = (hostGroup: string | undefined, wanted: string, within = cluster) =>
  eligibleHosts(within, hostGroup, datastores(wanted))
    .map((each) => each.ref.value)
    .join(' ');

describe('eligibleHosts', () => {
  for (const [hostGroup, wanted, expected] of [
    [undefined, 'all', 'a1 a2 b1'],
    [undefined, 'a b', 'a1 b1'],
    ['a', 'all', 'a1 a2'],
    ['a', 'a b', 'a1'],
  ] as const) {
    it(`gives ${expected} for group ${hostGroup} and datastores ${wanted}`, () =>
      assert.equal(eligible(hostGroup, wanted), expected));
  }

  for (const [hostGroup, wanted, reason, message] of [
    ['vms', 'all', 'HostGroupNotFound', /no host group "vms".*It has "a", "c"$/],
    ['c', 'all', 'NoUsableHost', /host group "c" has no host that is connected/],
    ['a', 'b', 'NoUsableHost', /no usable host of host group "a" mounts/],
    [undefined, 'c', 'NoUsableHost', /no usable host of compute cluster "main" mounts/],
  ] as const) {
    it(`explains ${reason} for group ${hostGroup} and datastore ${wanted}`, () =>
      assert.throws(() => eligible(hostGroup, wanted), { reason, message }));
  }

  it('leaves the choice to vCenter if the account sees no host, but never for a group', () => {
    const blind = { ...cluster, hosts: [] };
    assert.equal(eligible(undefined, 'all', blind), '');
    assert.throws(() => eligible('a', 'all', blind), { reason: 'NoUsableHost' });
  });
});

describe('anyHost', () => {
  it('uses every host', () => {
    const chosen = Array.from({ length: 40 }, (_, index) => anyHost(cluster.hosts, `node-${index}`)?.value);
    assert.equal(new Set(chosen).size, cluster.hosts.length);
  });

  it('stands by its choice when other hosts leave', () => {
    fc.assert(
      fc.property(fc.string(), fc.shuffledSubarray<any>(cluster.hosts), (name, rest) => {
        const chosen = anyHost(cluster.hosts, name)!;
        assert.equal(anyHost([...rest, { ref: chosen, datastores: [] }], name), chosen);
      }),
      { seed: 7 },
    );
  });
});
