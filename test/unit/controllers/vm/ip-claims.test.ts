import assert from 'node:assert/strict';
import { IpClaims } from '../../../../controllers/vm/ip-claims.ts';

describe('the condition IPAddressClaimsFulfilled of a VM that asks for no pool', () => {
  const vm: any = {
    metadata: { namespace: 'n', name: 'a', uid: 'a' },
    spec: { network: { devices: [] } },
    status: { conditions: [{ type: 'IPAddressClaimsFulfilled', status: 'True' }] },
  };
  const statusWith = (claims: object[]) =>
    new IpClaims(
      { ipClaims: { state: { kind: 'listed' } } } as any,
      { ipClaimsOf: () => claims } as any,
      {} as any,
    )
      .conditionsOf(vm)
      .map(({ status }) => status);

  it('goes, unless a claim is left to release', () => {
    assert.deepEqual(statusWith([]), []);
    assert.deepEqual(statusWith([{ metadata: { ownerReferences: [{ uid: 'a' }] } }]), ['Unknown']);
  });
});
