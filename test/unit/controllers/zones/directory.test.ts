import assert from 'node:assert/strict';
import { ZoneDirectory } from '../../../../controllers/zones/directory.ts';

/** After a zone's name, "!" means cordoned, "-" not ready, "?" not checked and "^" closed to control planes. */
function directoryOf(text: string): ZoneDirectory {
  const zones = [...text.matchAll(/(\w+)(\S*)/g)].map(([, name, flags]) => ({
    metadata: { name },
    spec: { server: 'vc', cordoned: flags!.includes('!'), controlPlane: !flags!.includes('^') },
    check: flags!.includes('?')
      ? undefined
      : { health: flags!.includes('-') ? { domain: { message: '' } } : {} },
  }));
  const get = (name: string) => zones.find(({ metadata }) => metadata.name === name);
  const checker = { checkOf: ({ check }: any) => check, domainOf: () => ({ spec: { topology: {} } }) };
  return new ZoneDirectory({ caches: { zones: { list: () => zones, get } } } as any, checker as any);
}

describe("a cluster's failure domains", () => {
  const cases: [zones: string, published: string | undefined, condition: string][] = [
    ['a b', 'a b', 'True Ready'],
    ['a! b', 'b', 'True Ready'],
    ['a!- b', 'b', 'True Ready'],
    ['a!? b', 'b', 'True Ready'],
    ['a- b', 'b', 'False NotReady'],
    ['a? b', 'a b', 'False WaitingForFailureDomainStatus'],
    // KubeadmControlPlane must never be left without a zone.
    ['a! b!', 'a b', 'False ZoneCordoned'],
    ['a! b^', 'a b', 'False ZoneCordoned'],
    ['a- b^', 'a b', 'False NotReady'],
    ['a! b-', 'b', 'False NotReady'],
    ['a!^', undefined, 'False ZoneCordoned'],
    ['', undefined, 'False NoZonesSelected'],
  ];
  for (const [zones, published, expected] of cases)
    it(`are ${published ?? 'none'} of "${zones}", with ${expected}`, () => {
      const cluster: any = { metadata: {}, spec: { server: 'vc', failureDomainSelector: {} } };
      const { failureDomains, condition } = directoryOf(zones).failureDomainsOf(cluster);
      assert.equal(failureDomains?.map(({ name }) => name).join(' '), published);
      assert.equal(`${condition?.status} ${condition?.reason}`, expected);
    });

  it('have a cordoned zone for its machines, but not for a new one', () => {
    const directory = directoryOf('a!');
    assert.ok('zone' in directory.resolve('a', 'n'));
    assert.equal((directory.resolveForNew('a', 'n') as any).reason, 'ZoneCordoned');
    const plane: any = { metadata: { name: 'm', labels: { 'cluster.x-k8s.io/control-plane': '' } } };
    assert.match((directory.resolveForNew('a', 'n', plane) as any).message, /then delete Machine m$/);
  });
});
