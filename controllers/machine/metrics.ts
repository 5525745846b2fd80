// The metrics of machines. The gauges are counted from the cache at each scrape, so no series outlives its objects.
import { Histogram, type Registry } from 'prom-client';
import { conditionTypes, labels } from '../../api/names.ts';
import type { VSphereMachine } from '../../api/v1beta2/vsphere-machine.ts';
import { clock } from '../../pkg/common/clock.ts';
import { scrapedGauge } from '../../pkg/common/metrics.ts';
import { managerReasons } from '../../pkg/common/reasons.ts';
import { type Condition, findCondition } from '../../pkg/kube/conditions.ts';
import type { Cache } from '../../pkg/kube/runtime/cache.ts';
import { isInShard } from '../../pkg/resolve/relations.ts';

type Machines = Pick<Cache<VSphereMachine>, 'list' | 'onChange'>;

interface Standing {
  state: 'provisioning' | 'ready' | 'unready' | 'deleting' | 'paused';
  /** When the wait began, for a state that a machine should leave by itself. */
  since?: string;
}

const knownReasons = new Set<string>(managerReasons);
const buckets = [15, 30, 60, 90, 120, 180, 300, 450, 600, 900, 1800, 3600];

/** Another provider, or anyone who may write a status, could otherwise add series without end. */
function reasonOf(condition: Condition | undefined): string {
  if (!condition) return 'None';
  return knownReasons.has(condition.reason) ? condition.reason : 'Other';
}

function standingOf({ metadata, status }: VSphereMachine): Standing {
  if (findCondition(status?.conditions, conditionTypes.paused)?.status === 'True') return { state: 'paused' };
  if (metadata.deletionTimestamp) return { state: 'deleting', since: metadata.deletionTimestamp };
  const ready = findCondition(status?.conditions, conditionTypes.ready);
  if (ready?.status === 'True') return { state: 'ready' };
  return status?.initialization?.provisioned
    ? { state: 'unready', since: ready?.lastTransitionTime }
    : { state: 'provisioning', since: metadata.creationTimestamp };
}

function secondsSince(time: string | undefined): number {
  return time ? Math.max(clock.epochMs() - Date.parse(time), 0) / 1000 : 0;
}

/** A machine has not been waiting for the provider while it was paused. */
function waitOf({ status }: VSphereMachine, since: string): number {
  const resumed = findCondition(status?.conditions, conditionTypes.paused)?.lastTransitionTime ?? since;
  return Math.min(secondsSince(since), secondsSince(resumed));
}

function clusterOf({ metadata }: VSphereMachine): { namespace: string; cluster: string } {
  return { namespace: metadata.namespace ?? '', cluster: metadata.labels?.[labels.clusterName] ?? '' };
}

export function registerMachineMetrics(registry: Registry, cache: Machines, watchFilter?: string): void {
  const machines = (): VSphereMachine[] => cache.list().filter((machine) => isInShard(machine, watchFilter));

  scrapedGauge(
    registry,
    'capv_machines',
    'VSphereMachines, by state and by the reason of the condition VirtualMachineProvisioned.',
    ['namespace', 'cluster', 'state', 'reason'],
    (gauge) => {
      for (const machine of machines()) {
        const reason = reasonOf(findCondition(machine.status?.conditions, conditionTypes.provisioned));
        gauge.inc({ ...clusterOf(machine), state: standingOf(machine).state, reason });
      }
    },
  );

  scrapedGauge(
    registry,
    'capv_machine_longest_wait_seconds',
    'The longest time for which a VSphereMachine has now been provisioning, unready or deleting.',
    ['namespace', 'cluster', 'state'],
    (gauge) => {
      const waits = machines().flatMap((machine) => {
        const { state, since } = standingOf(machine);
        return since ? { series: { ...clusterOf(machine), state }, seconds: waitOf(machine, since) } : [];
      });
      // The last value of a series is the one that stays.
      for (const { series, seconds } of waits.toSorted((a, b) => a.seconds - b.seconds))
        gauge.set(series, seconds);
    },
  );

  scrapedGauge(
    registry,
    'capv_machine_drift',
    'VSphereMachines, by the reason of the condition VirtualMachineUnchanged.',
    ['namespace', 'cluster', 'reason'],
    (gauge) => {
      for (const machine of machines()) {
        const condition = findCondition(machine.status?.conditions, conditionTypes.unchanged);
        if (condition) gauge.inc({ ...clusterOf(machine), reason: reasonOf(condition) });
      }
    },
  );

  const durations = new Histogram({
    name: 'capv_machine_provision_duration_seconds',
    help: 'Time from the creation of a VSphereMachine until its new VM is ready.',
    buckets,
    registers: [registry],
  });
  cache.onChange((next, previous) => {
    // A machine that is moved, restored or migrated arrives with its providerID, and so is not counted.
    if (previous && !previous.spec.providerID && next?.spec.providerID && isInShard(next, watchFilter))
      durations.observe(secondsSince(next.metadata.creationTimestamp));
  });
}
