// Every VM has one object, and every object that was given a VM has that one.
import type { AnyObject } from '../../sandbox/resources.ts';
import type { SimulatedVm } from '../../sandbox/simulator.ts';
import { biosUuidOf, claims, keepersOf, managedVms } from './claims.ts';
import type { Finding } from './finding.ts';
import { labelOf } from './objects.ts';
import type { Snapshot } from './snapshot.ts';

function describe(vms: readonly SimulatedVm[]): string {
  return vms.map(({ path, moref }) => `${path} (${moref})`).join(' and ');
}

function wasMadeFor({ kind, metadata }: AnyObject, vm: SimulatedVm): boolean {
  return kind === 'VSphereVM' && vm.extraConfig['capv-ts.owner'] === `${metadata.namespace}/${metadata.name}`;
}

export function checkVms(before: Snapshot, after: Snapshot): Finding[] {
  const findings: Finding[] = [];
  const keepers = keepersOf(after);
  const vms = managedVms(before, after);
  for (const vm of vms) {
    const own = keepers.filter((keeper) => claims(keeper, vm));
    if (own.length === 0) findings.push({ check: 'orphan', message: `no object claims ${describe([vm])}` });
    if (own.length > 1)
      findings.push({
        check: 'duplicate',
        message: `${own.map(labelOf).join(' and ')} claim ${describe([vm])}`,
      });
  }
  for (const keeper of keepers) {
    const own = vms.filter((vm) => claims(keeper, vm) || wasMadeFor(keeper, vm));
    if (own.length > 1)
      findings.push({ check: 'duplicate', message: `${labelOf(keeper)} has ${describe(own)}` });
    const biosUuid = biosUuidOf(keeper);
    if (biosUuid && !own.some((vm) => vm.biosUuid === biosUuid))
      findings.push({ check: 'lost', message: `the VM of ${labelOf(keeper)} is gone` });
    const earlier = before.vms.find((vm) => claims(keeper, vm));
    if (earlier && own.length > 0 && !own.some(({ moref }) => moref === earlier.moref))
      findings.push({ check: 'lost', message: `the VM of ${labelOf(keeper)} was built anew` });
  }
  return findings;
}
