// What Machine API gets back, and what forbids that.
import { machines, machineSets } from '../../../api/cluster-api.ts';
import type { ApiObject } from '../../../api/resource.ts';
import { vsphereMachineTemplates } from '../../../api/v1beta2/vsphere-machine-template.ts';
import { type MapiMachine, mapiMachines, type MapiMachineSet, mapiMachineSets } from '../machine-api.ts';
import { isA } from '../objects.ts';
import { claimsOf } from './claims.ts';
import { unselectedBlockers } from './copies.ts';
import { type Finding, findingsOn } from './finding.ts';
import type { Journal, Member } from './journal.ts';
import { nodeOf, type Nodes, overlapBlockers, savedForm, type Survey } from './originals.ts';
import { type CapiMember, capiMembers, controllerOf, isDeleting, setIn, type Snapshot } from './snapshot.ts';
import { nameOf } from './step.ts';

type Whole = Required<CapiMember>;

function isWhole(member: CapiMember): member is Whole {
  return member.vsphereMachine?.spec.providerID !== undefined && member.vm !== undefined;
}

/** A Machine that was migrated comes back as it was. */
function originalsById({ originals }: Journal): Map<string | undefined, MapiMachine> {
  return new Map(originals?.members.map(({ machine }) => [machine.spec.providerID?.toLowerCase(), machine]));
}

function idOf({ vsphereMachine }: Whole): string | undefined {
  return vsphereMachine.spec.providerID?.toLowerCase();
}

/** The set as it is now, and the Machines that were made since the migration. */
export function toConvertBack(snapshot: Snapshot, journal: Journal): ApiObject[] {
  const { unit } = journal;
  const set = setIn(snapshot, machineSets, unit);
  const template = snapshot.get(vsphereMachineTemplates, set?.spec.template.spec.infrastructureRef.name);
  const originals = originalsById(journal);
  const newcomers = capiMembers(snapshot, unit)
    .filter(isWhole)
    .filter((member) => !originals.has(idOf(member)));
  return [
    set,
    template,
    ...newcomers.flatMap(({ machine, vsphereMachine, vm }) => [machine, vsphereMachine, vm]),
  ]
    .filter((object) => object !== undefined)
    .map((object) => savedForm(unit, object));
}

function memberBlockers(member: CapiMember, nodes: Nodes): Finding[] {
  const isGoing = [member.machine, member.vsphereMachine, member.vm].some((part) => part && isDeleting(part));
  const hasNode = isWhole(member) && nodeOf(nodes, member.vsphereMachine);
  return findingsOn(
    nameOf(machines, member.machine),
    [isGoing, 'BeingDeleted', 'it is being deleted: let that finish'],
    [
      !isGoing && !hasNode,
      'NoNode',
      'it has no Node: wait for one, or scale the set down until this Machine has gone',
    ],
  );
}

/** `converted` is what became of `toConvertBack`. */
export function surveyReturn(
  snapshot: Snapshot,
  journal: Journal,
  nodes: Nodes,
  converted: readonly ApiObject[],
): Survey {
  const { unit } = journal;
  const live = setIn(snapshot, machineSets, unit);
  const all = capiMembers(snapshot, unit);
  const originals = originalsById(journal);
  const newcomers = new Map(
    converted
      .filter((object) => isA(mapiMachines, object))
      .map((object) => [object.metadata.name, object as MapiMachine]),
  );
  const members = all.filter(isWhole).flatMap((member): Member[] => {
    const machine = originals.get(idOf(member)) ?? newcomers.get(member.machine.metadata.name);
    const node = nodeOf(nodes, member.vsphereMachine);
    return machine && node ? [{ machine, node, claims: claimsOf(snapshot, member.vm) }] : [];
  });
  const side = {
    set: converted.find((object) => isA(mapiMachineSets, object)) as MapiMachineSet | undefined,
    members,
  };
  const owner = live && controllerOf(live);
  const replicas = live?.spec.replicas ?? 1;
  const blockers = [
    ...(live
      ? findingsOn(
          nameOf(machineSets, live),
          [isDeleting(live), 'BeingDeleted', 'it is being deleted: let that finish'],
          [owner, 'Owned', `${owner?.kind} ${owner?.name} would create it again: take it from that owner`],
          [
            all.length > replicas,
            'Scaling',
            `it has ${all.length} of ${replicas} Machines: wait until it has scaled`,
          ],
        )
      : []),
    ...all.flatMap((member) => memberBlockers(member, nodes)),
    ...unselectedBlockers(mapiMachines, side.set, members),
    ...overlapBlockers(snapshot, unit, side),
  ];
  return { side, blockers };
}
