// The plan and the status as text.
import { destinations } from '../../openshift/migration/course.ts';
import type { Finding } from '../../openshift/migration/finding.ts';
import { titleOf } from '../../openshift/migration/unit.ts';
import { type Paint, printable } from '../output.ts';
import { table } from '../placement/table.ts';
import { blockersOf, type Plan, type UnitPlan } from './plan.ts';
import type { Status } from './status.ts';

export function findingLine({ object, reason, message }: Finding): string {
  return `${object}: ${reason}: ${message}`;
}

function blockerLines(blockers: readonly Finding[], paint: Paint): string[] {
  return blockers.map((blocker) => `${paint('red', 'blocker')} ${printable(findingLine(blocker))}`);
}

function mastersLines(masters: readonly string[]): string[] {
  return masters.length > 0 ? [`These masters stay with Machine API: ${masters.join(', ')}`] : [];
}

function unitLines(unit: UnitPlan, paint: Paint): string[] {
  const rows = unit.machines.map(({ name, node, vm = '-', claims }) => [
    name,
    node,
    vm,
    claims.join(', ') || '-',
  ]);
  const body = [
    ...(rows.length > 0 ? table([['MACHINE', 'NODE', 'VM', 'IP CLAIMS'], ...rows]) : []),
    ...unit.steps.map((step, index) => `${String(index + 1).padStart(2)}. ${step}`),
    ...unit.notes.map((note) => `${paint('yellow', 'note')} ${printable(findingLine(note))}`),
    ...blockerLines(unit.blockers, paint),
  ];
  return [`${paint('bold', titleOf(unit))} (${unit.phase})`, ...body.map((line) => `  ${line}`), ''];
}

export function planText(plan: Plan, paint: Paint): string[] {
  const count = blockersOf(plan).length;
  const moving = plan.units.filter(({ phase }) => phase !== destinations[plan.direction]).length;
  const verdict =
    count > 0
      ? `${count} ${count === 1 ? 'blocker' : 'blockers'}. Nothing was changed.`
      : moving > 0
        ? `No blockers: capv-ts migrate ${plan.direction} can move ${moving} of ${plan.units.length}.`
        : 'There is nothing to move.';
  return [
    ...plan.units.flatMap((unit) => unitLines(unit, paint)),
    ...blockerLines(plan.blockers, paint),
    ...mastersLines(plan.masters),
    verdict,
  ];
}

export function statusText({ units, masters, lock }: Status): string[] {
  const rows = units.map((unit) =>
    [titleOf(unit), unit.phase, unit.replicas ?? '-', unit.machineAPI, unit.clusterAPI].map(String),
  );
  const halfway = units.filter(({ phase }) => !Object.values(destinations).includes(phase));
  return [
    ...table([['NAME', 'PHASE', 'REPLICAS', 'MACHINE API', 'CLUSTER API'], ...rows]),
    ...mastersLines(masters),
    ...(lock ? [`The lock is held by ${lock.holder}, last renewed at ${lock.renewed}`] : []),
    ...halfway.map(
      ({ name }) =>
        `${name} is held, and neither scales nor heals, until capv-ts migrate apply or rollback has finished`,
    ),
  ].map(printable);
}
