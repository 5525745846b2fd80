// Publishes the result of a zone's check, and creates and removes in vCenter what the zone asks for.
import { listOf } from '../../api/list-of.ts';
import { conditionTypes, finalizers } from '../../api/names.ts';
import {
  type VSphereDeploymentZone,
  vsphereDeploymentZones,
} from '../../api/v1beta2/vsphere-deployment-zone.ts';
import type { Cause } from '../../pkg/common/errors.ts';
import type { Logger } from '../../pkg/common/log.ts';
import type { ReconcileContext } from '../../pkg/kube/runtime/controller.ts';
import type { Writer } from '../../pkg/kube/runtime/writer.ts';
import { isPaused } from '../../pkg/resolve/relations.ts';
import { recordedInstanceUuid } from '../../pkg/resolve/vm/claim.ts';
import type { Connection } from '../../pkg/vsphere/connection/connection.ts';
import type { Ref } from '../../pkg/vsphere/soap/schema.ts';
import { isSameServer } from '../../pkg/vsphere/transport/address.ts';
import { createForZone, type ZoneRecordStore } from '../../pkg/zones/create.ts';
import type { Work } from '../../pkg/zones/inspect.ts';
import { amendZoneRecord, isNamedByDomain, madeAnnotation, zoneRecordOf } from '../../pkg/zones/record.ts';
import { removeForZone } from '../../pkg/zones/remove.ts';
import { fails } from '../runtime/conditions.ts';
import { combined, type Reconciler, type Report } from '../runtime/lifecycle.ts';
import { type Operation, Operations, remainingMs } from '../runtime/operations.ts';
import type { Shared } from '../runtime/shared.ts';
import type { ZoneChecker } from './checker.ts';
import type { Cordons } from './cordons.ts';
import { ownDomain, releaseDomain } from './domain-owners.ts';
import { drainReportOf, zoneReportOf } from './status.ts';
import type { ZoneUsers } from './users.ts';

type Zone = VSphereDeploymentZone;

/** This is long enough for the caches to show what was made. */
const madeStandsMs = 5000;

function deleting(message: string): Report<Zone> {
  return {
    conditions: [fails(conditionTypes.ready, { reason: 'Deleting', message })],
    status: { ready: false },
  };
}

export class ZoneReconciler implements Reconciler<Zone> {
  readonly finalizer = finalizers.zone;
  readonly #shared: Shared;
  readonly #checker: ZoneChecker;
  readonly #users: ZoneUsers;
  readonly #cordons: Cordons;
  readonly #writer: Writer<Zone>;
  readonly #memos = new Map<string, { uid: string | undefined; operations: Operations }>();

  constructor(shared: Shared, checker: ZoneChecker, users: ZoneUsers, cordons: Cordons) {
    this.#shared = shared;
    this.#checker = checker;
    this.#users = users;
    this.#cordons = cordons;
    this.#writer = shared.writerOf(shared.caches.zones);
  }

  standing(zone: Zone): 'active' | 'paused' {
    return isPaused(zone, undefined) ? 'paused' : 'active';
  }

  async apply(zone: Zone, { log }: ReconcileContext): Promise<Report<Zone>> {
    await ownDomain(this.#shared, zone);
    const { health, connection } = this.#checker.checkOf(zone) ?? {};
    if (!health) return {};
    // The manager of another namespace may have a cluster on that vCenter, and know better.
    if (health.lacksAccess && this.#shared.namespace !== undefined) return {};
    const operations = this.#operationsOf(zone, log);
    const operation = health.work && connection && this.#make(zone, operations, connection, health.work);
    if (!operation) operations.reset();
    const report = {
      ...zoneReportOf(health, operation),
      requeueAfterMs: operation && remainingMs(operation),
    };
    return report.conditions ? this.#withDrain(zone, report) : report;
  }

  async cleanup(zone: Zone, { log }: ReconcileContext): Promise<Report<Zone> | 'done'> {
    const holders = this.#users.holdersOf(zone.metadata.name);
    if (holders.length > 0)
      return this.#withDrain(zone, deleting(`Waiting until no machine is in this zone: ${listOf(holders)}`));
    const operations = this.#operationsOf(zone, log);
    operations.cancel();
    if (operations.isRunning) return {};
    if (await this.#handOver(zone)) return {};
    const made = zoneRecordOf(zone);
    if (made.items.length === 0) {
      await releaseDomain(this.#shared, zone);
      return 'done';
    }

    const { health, connection } = this.#checker.checkOf(zone) ?? {};
    const held = (why: Cause | undefined): Report<Zone> =>
      this.#withDrain(
        zone,
        deleting(
          `Removing what was made for this zone in vCenter${why ? `: ${why.message}. To leave it there, remove the annotation ${madeAnnotation}` : ''}`,
        ),
      );
    if (!connection) return held(health?.vCenter);
    const operation = operations.ensure({
      name: 'remove',
      inputs: JSON.stringify(made),
      connection,
      standsMs: madeStandsMs,
      run: async () => {
        if (!(await removeForZone(connection, made))) {
          const message =
            "The zone's tags, groups and rule stay in vCenter: VMs of another manager still run there";
          this.#shared.events.record(zone, { type: 'Normal', reason: 'LeftInVCenter', message });
        }
        await this.#recordOf(zone).amend({ drop: made.items });
      },
    });
    return { ...held(operation.failure), requeueAfterMs: remainingMs(operation) };
  }

  rest(name: string): void {
    if (!this.#shared.caches.zones.get(name)) this.#memos.delete(name);
  }

  #withDrain(zone: Zone, report: Report<Zone>): Report<Zone> {
    return combined(report, drainReportOf(zone.spec.cordoned ? this.#cordons.remainingIn(zone) : undefined));
  }

  #operationsOf({ metadata: { name, uid } }: Zone, log: Logger): Operations {
    const known = this.#memos.get(name);
    if (known && known.uid === uid) return known.operations;
    const operations = new Operations(() => this.#shared.controllers.wake('zones', name), log);
    this.#memos.set(name, { uid, operations });
    return operations;
  }

  #recordOf(zone: Zone, pools?: Ref[]): ZoneRecordStore {
    const { client, caches, signal } = this.#shared;
    const latest = async (): Promise<Zone> => {
      const stored = await client.get(vsphereDeploymentZones, zone.metadata, { signal });
      // If the zone is gone or replaced, the write fails, and nothing more is made.
      return stored && stored.metadata.uid === zone.metadata.uid ? stored : zone;
    };
    return {
      items: () => zoneRecordOf(caches.zones.get(zone.metadata.name) ?? zone).items,
      amend: (change) => amendZoneRecord(this.#writer, latest, { ...change, pools }),
    };
  }

  #make(zone: Zone, operations: Operations, connection: Connection, work: Work): Operation {
    const uuids = (): string[] =>
      this.#users
        .vmsIn(zone.metadata.name)
        .filter(({ spec }) => spec.vmGroup !== undefined && spec.vmGroup === work.groups?.vmGroupName)
        .flatMap((vm) => recordedInstanceUuid(vm) ?? []);
    return operations.ensure({
      name: 'createMissing',
      inputs: JSON.stringify(work),
      connection,
      standsMs: madeStandsMs,
      run: () =>
        createForZone(connection, this.#recordOf(zone, work.pool && [work.pool]), work, uuids(), () =>
          this.#checker.connections(),
        ),
    });
  }

  /** Passes to another zone whatever that one needs too. Says whether anything was passed. */
  async #handOver(zone: Zone): Promise<boolean> {
    const { items, pools } = zoneRecordOf(zone);
    for (const heir of this.#shared.caches.zones.list()) {
      const { name, deletionTimestamp } = heir.metadata;
      const domain = this.#checker.domainOf(heir);
      const stays = !deletionTimestamp || this.#users.holdersOf(name).length > 0;
      if (!domain || !stays || !isSameServer(heir.spec.server, zone.spec.server)) continue;
      const needed = items.filter((item) => isNamedByDomain(domain, item));
      if (needed.length === 0) continue;
      await this.#recordOf(heir, pools).amend({ add: needed });
      await this.#recordOf(zone).amend({ drop: needed });
      return true;
    }
    return false;
  }
}
