// Answers which zones a cluster has, and whether a machine may go to one.
import type { Machine } from '../../api/external/cluster-api.ts';
import { listOf } from '../../api/list-of.ts';
import { conditionTypes } from '../../api/names.ts';
import type { VSphereCluster, VSphereClusterStatus } from '../../api/v1beta2/vsphere-cluster.ts';
import type { VSphereDeploymentZone } from '../../api/v1beta2/vsphere-deployment-zone.ts';
import { cordonMessage, unknownZoneMessage } from '../../api/v1beta2/zone-overrides.ts';
import type { Cause } from '../../pkg/common/errors.ts';
import type { WantedCondition } from '../../pkg/kube/conditions.ts';
import { identityRefusal, zonesFor } from '../../pkg/resolve/zones/allowed.ts';
import type { UsableZone } from '../../pkg/resolve/zones/pools.ts';
import { fails, holds } from '../runtime/conditions.ts';
import type { Shared } from '../runtime/shared.ts';
import { failureOf, type ZoneChecker } from './checker.ts';
import { wayOutOfCordon } from './way-out.ts';

export interface ClusterZones {
  failureDomains: VSphereClusterStatus['failureDomains'];
  /** A cluster without a selector has no condition. */
  condition?: WantedCondition;
  /** Some zone has never been checked, so it is too early to place a control plane. */
  isPending: boolean;
}

/** A zone that a cluster selects. */
interface Offer {
  name: string;
  controlPlane: boolean;
  state: 'ready' | 'unchecked' | 'unready' | 'cordoned';
}

export const beingChecked = 'WaitingForFailureDomainStatus';
/** Cluster API takes at most this many failure domains. */
const maxPublished = 100;

export class ZoneDirectory {
  readonly #shared: Shared;
  readonly #checker: ZoneChecker;

  constructor(shared: Shared, checker: ZoneChecker) {
    this.#shared = shared;
    this.#checker = checker;
  }

  /** Gives the zone, or says why that namespace cannot use it. */
  resolve(name: string, namespace: string | undefined): UsableZone | Cause {
    const { zones } = this.#shared.caches;
    const zone = zones.get(name);
    if (!zone) {
      const known = zones.list().filter(({ metadata }) => !metadata.deletionTimestamp);
      const message = unknownZoneMessage(
        name,
        known.map(({ metadata }) => metadata.name),
      );
      return { reason: 'FailureDomainNotFound', message };
    }
    const notReady = (why: string): Cause => ({
      reason: 'FailureDomainNotReady',
      message: `VSphereDeploymentZone ${name} ${why}`,
    });
    if (zone.metadata.deletionTimestamp) return notReady('is being deleted: name another');
    const refusal = identityRefusal(this.#shared.access, zone, namespace);
    if (refusal) return notReady(`cannot be used: ${refusal}`);
    const health = this.#checker.checkOf(zone)?.health;
    const failure = health && failureOf(health);
    // A new zone is not reported as failed while its tags and groups are still being made.
    const isInTheMaking = health?.work !== undefined && zone.status?.ready === undefined;
    if (failure && !isInTheMaking) return notReady(`is not ready: ${failure.message}`);
    const topology = this.#checker.domainOf(zone)?.spec.topology;
    if (health && !failure && topology) return { zone, topology, ...health.exact, pools: health.pools };
    return { reason: beingChecked, message: `Waiting for VSphereDeploymentZone ${name} to be checked` };
  }

  /** Like `resolve`, but a cordon counts. It must not for a machine that has its VM already. */
  resolveForNew(name: string, namespace: string | undefined, machine?: Machine): UsableZone | Cause {
    return this.#shared.caches.zones.get(name)?.spec.cordoned
      ? { reason: 'ZoneCordoned', message: cordonMessage(name, machine && wayOutOfCordon(machine, name)) }
      : this.resolve(name, namespace);
  }

  failureDomainsOf(cluster: VSphereCluster): ClusterZones {
    if (!cluster.spec.failureDomainSelector) return { failureDomains: undefined, isPending: false };
    const offers = zonesFor(this.#shared, cluster).map((zone): Offer => ({
      name: zone.metadata.name,
      controlPlane: zone.spec.controlPlane ?? true,
      state: this.#stateOf(zone, cluster.metadata.namespace),
    }));
    // With no zone to choose from, KubeadmControlPlane would build machines outside all of them. So it is left zones in
    // which its machines wait, and by preference those that recover by themselves.
    const planeStates = new Set(offers.filter(({ controlPlane }) => controlPlane).map(({ state }) => state));
    const lastResort = [...planeStates].some(isOpen)
      ? undefined
      : planeStates.has('unready')
        ? 'unready'
        : 'cordoned';
    const failureDomains = offers
      .filter(({ state, controlPlane }) => isOpen(state) || (controlPlane && state === lastResort))
      .slice(0, maxPublished)
      .map(({ name, controlPlane }) => ({ name, controlPlane }));
    return {
      failureDomains: failureDomains.length > 0 ? failureDomains : undefined,
      condition: conditionOf(offers),
      isPending: offers.some(({ state }) => state === 'unchecked'),
    };
  }

  #stateOf(zone: VSphereDeploymentZone, namespace: string | undefined): Offer['state'] {
    if (zone.spec.cordoned) return 'cordoned';
    const result = this.resolve(zone.metadata.name, namespace);
    const why = 'reason' in result ? result : undefined;
    // After a restart the stored status stands in, so that the cluster's does not flicker.
    const isReady = why?.reason === beingChecked ? zone.status?.ready : !why;
    return isReady === undefined ? 'unchecked' : isReady ? 'ready' : 'unready';
  }
}

function isOpen(state: Offer['state']): boolean {
  return state === 'ready' || state === 'unchecked';
}

function conditionOf(offers: Offer[]): WantedCondition {
  const type = conditionTypes.failureDomains;
  const namesOf = (wanted: Offer['state']): string =>
    listOf(offers.filter(({ state }) => state === wanted).map(({ name }) => name));
  const [unchecked, unready, cordoned] = [namesOf('unchecked'), namesOf('unready'), namesOf('cordoned')];
  if (offers.length === 0) {
    const message =
      "spec.failureDomainSelector matches no VSphereDeploymentZone that this cluster can reach: compare it with the zones' labels, and spec.server with theirs";
    return fails(type, { reason: 'NoZonesSelected', message });
  }
  if (unchecked)
    return fails(type, { reason: beingChecked, message: `Waiting for zones to be checked: ${unchecked}` });
  if (unready) {
    const message = `These VSphereDeploymentZones are not ready, and their conditions say why: ${unready}`;
    return fails(type, { reason: 'NotReady', message });
  }
  const planes = offers.filter(({ controlPlane }) => controlPlane);
  if ((planes.length > 0 ? planes : offers).every(({ state }) => state === 'cordoned')) {
    const message = `No zone is left for new ${planes.length > 0 ? 'control plane ' : ''}machines: add one, or remove spec.cordoned from one of ${cordoned}`;
    return fails(type, { reason: 'ZoneCordoned', message });
  }
  return holds(type, 'Ready', cordoned && `These zones are cordoned, and take no new machine: ${cordoned}`);
}
