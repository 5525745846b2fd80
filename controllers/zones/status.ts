import { listOf } from '../../api/list-of.ts';
import type { VSphereDeploymentZone } from '../../api/v1beta2/vsphere-deployment-zone.ts';
import type { Reason } from '../../pkg/common/reasons.ts';
import type { WantedCondition } from '../../pkg/kube/conditions.ts';
import { fails, holds, vCenterCondition, withReady } from '../runtime/conditions.ts';
import type { Report } from '../runtime/lifecycle.ts';
import type { Operation } from '../runtime/operations.ts';
import { failureOf, type ZoneHealth } from './checker.ts';
import type { Remaining } from './cordons.ts';

const constraintType = 'PlacementConstraintReady';
const domainType = 'FailureDomainValidated';
const drainedType = 'Drained';
/** An account with a role on only a pool sees none, and can still build VMs. */
const noHosts = 'The account sees no host of the zone, so only its names were checked';

function unknown(type: string, reason: Reason, message?: string): WantedCondition {
  return { type, status: 'Unknown', reason, message };
}

/** `making` is the operation that creates what the check found missing. */
export function zoneReportOf(found: ZoneHealth, making?: Operation): Report<VSphereDeploymentZone> {
  // A missing tag or group is not reported until the first attempt to create it has failed.
  if (making && !making.failure && found.domain) return {};
  const refusal =
    making?.failure && `What spec.createMissing asks for cannot be made: ${making.failure.message}`;
  const domain = found.domain && { ...found.domain, message: refusal ?? found.domain.message };
  const health = { ...found, domain };
  const { vCenter, constraint } = health;
  const warning = failureOf(health);
  // A name that does not resolve ends the inspection, so the other part has not been looked at.
  const passed = (type: string, reason: Reason, message?: string): WantedCondition =>
    health.hosts ? holds(type, reason, message) : unknown(type, 'NotChecked', warning?.message);
  const parts = vCenter
    ? [domainType, constraintType].map((type) => unknown(type, 'VCenterUnreachable'))
    : [
        domain ? fails(domainType, domain) : passed(domainType, 'Validated', refusal),
        constraint
          ? fails(constraintType, constraint)
          : passed(constraintType, 'Ready', health.hosts?.length === 0 ? noHosts : ''),
      ];
  return { conditions: withReady(vCenterCondition(vCenter), ...parts), status: { ready: !warning }, warning };
}

function drainedCondition({ vms, doubt }: Remaining): WantedCondition {
  if (vms.length === 0)
    return doubt ? unknown(drainedType, 'NotChecked', doubt) : holds(drainedType, 'Drained');
  const advice = 'Unless a VSpherePlacement in Replace mode moves them, roll out or delete these machines';
  const message = [`${advice}: ${listOf(vms)}`, doubt].filter(Boolean).join('. ');
  return fails(drainedType, { reason: 'MachinesRemain', message });
}

/** Only a cordoned zone is counted, so that a new machine costs its zone no write. */
export function drainReportOf(remaining: Remaining | undefined): Report<VSphereDeploymentZone> {
  const condition = remaining && drainedCondition(remaining);
  return {
    conditions: condition ? [condition] : [],
    without: [drainedType],
    status: { remainingMachines: condition?.status === 'Unknown' ? undefined : remaining?.vms.length },
  };
}
