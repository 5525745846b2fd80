import type { IPAddressClaim } from '../../api/external/ipam.ts';
import { sameJson } from '../../api/json.ts';
import { annotations, conditionTypes, finalizers, labels } from '../../api/names.ts';
import { keyOf } from '../../api/objects.ts';
import type { NetworkSpec } from '../../api/v1beta2/network.ts';
import { machineApiClaimFinalizer } from '../../api/v1beta2/rhcos.ts';
import { type VSphereVM, vsphereVMs } from '../../api/v1beta2/vsphere-vm.ts';
import type { Cause } from '../../pkg/common/errors.ts';
import { definitionNameOf } from '../../pkg/kube/client/definitions.ts';
import { findCondition, type WantedCondition } from '../../pkg/kube/conditions.ts';
import type { Writer } from '../../pkg/kube/runtime/writer.ts';
import type { Caches } from '../../pkg/resolve/caches.ts';
import { ownerKey, referenceTo, type Relations, siblingKey } from '../../pkg/resolve/relations.ts';
import { recordedInstanceUuid } from '../../pkg/resolve/vm/claim.ts';
import { type AddressGrant, type WantedClaim, wantedClaims, withGrants } from '../../pkg/vm/ip-pools.ts';
import type { Claim } from '../../pkg/vm/ownership.ts';
import { fails, holds } from '../runtime/conditions.ts';
import { abandonedVmOf, abandonedVmText } from './abandoned.ts';

/** Whether the VM uses pools or once did: the condition outlasts a pool that was taken out of the spec. */
function usesPools({ metadata, spec, status }: VSphereVM): boolean {
  return (
    wantedClaims(metadata.name, spec).length > 0 ||
    findCondition(status?.conditions, conditionTypes.ipClaims) !== undefined
  );
}

/** Whether a claim of the right name and pool, with no owner, has been this VM's. */
function isLeftFor(vm: VSphereVM, claim: IPAddressClaim): boolean {
  const { annotations: marks = {}, labels: own = {}, finalizers: held = [] } = claim.metadata;
  if (annotations.abandonedVm in marks) {
    const uuid = abandonedVmOf(claim)?.vm.instanceUuid;
    return uuid !== undefined && uuid === recordedInstanceUuid(vm);
  }
  // Machine API itself goes by the name alone.
  if (vm.spec.guestProfile === 'RHCOS' || held.includes(finalizers.ipClaim)) return true;
  return labels.clusterName in own && own[labels.clusterName] === vm.metadata.labels?.[labels.clusterName];
}

/** Says why the cache cannot show which claims or addresses exist. */
function unavailable({ resource, state }: Caches['ipClaims' | 'ipAddresses']): Cause | undefined {
  if (state.kind === 'listed') return undefined;
  const name = definitionNameOf(resource);
  if (state.kind === 'notInstalled') {
    const message = `addressesFromPools needs the CRD ${name}, which this cluster does not have: install it and an IPAM provider, or use ipAddrs or DHCP`;
    return { reason: 'IPAMNotInstalled', message };
  }
  const cause = state.kind === 'failed' ? state.error.message : 'the API server has not answered yet';
  return { reason: 'IPAMUnavailable', message: `${name} cannot be listed: ${cause}` };
}

/** Gets addresses from IP pools. A claim is kept for as long as a VM could be using its address. */
export class IpClaims {
  readonly #caches: Caches;
  readonly #relations: Relations;
  readonly #writer: Writer<IPAddressClaim>;

  constructor(caches: Caches, relations: Relations, writer: Writer<IPAddressClaim>) {
    this.#caches = caches;
    this.#relations = relations;
    this.#writer = writer;
  }

  /** Makes the claims that are missing. Gives the network with their addresses, or what it waits for. */
  async claim(vm: VSphereVM): Promise<NetworkSpec | Cause> {
    const wanted = wantedClaims(vm.metadata.name, vm.spec);
    const obstacle = this.#obstacleTo(wanted);
    if (obstacle) return obstacle;
    if (!vm.spec.biosUUID) {
      // The spec can still be corrected, and a claim's pool cannot.
      const isWanted = ({ metadata, spec }: IPAddressClaim): boolean =>
        wanted.some(({ name, pool }) => name === metadata.name && sameJson(pool, spec.poolRef));
      await this.#release(this.#relations.ipClaimsOf(keyOf(vm)).filter((claim) => !isWanted(claim)));
    }
    await this.adopt(vm);
    for (const each of wanted) await this.#hold(vm, each);
    const { grants, pending } = this.#grantsOf(vm, wanted);
    return pending ?? withGrants(vm.spec.network, grants);
  }

  /** The VM's claims, including those that a restore or Machine API has left without an owner. */
  of(vm: VSphereVM): IPAddressClaim[] {
    const ownerless = wantedClaims(vm.metadata.name, vm.spec).flatMap((wanted) => {
      const claim = this.#stored(vm, wanted);
      const isFree =
        claim && !claim.metadata.ownerReferences?.length && sameJson(claim.spec.poolRef, wanted.pool);
      return isFree && isLeftFor(vm, claim) ? claim : [];
    });
    return [...this.#relations.ipClaimsOf(keyOf(vm)), ...ownerless];
  }

  /** Takes back the claims that have no owner. */
  async adopt(vm: VSphereVM): Promise<void> {
    for (const claim of this.of(vm)) {
      const { ownerReferences, deletionTimestamp, finalizers: held = [] } = claim.metadata;
      if (ownerReferences?.length || deletionTimestamp) continue;
      await this.#writer.update(claim, {
        metadata: {
          annotations: { [annotations.abandonedVm]: null },
          ownerReferences: [referenceTo(vsphereVMs, vm)],
          finalizers: [...new Set([...held, finalizers.ipClaim])],
        },
      });
    }
  }

  /** A VM that uses no pool gets no condition. */
  conditionsOf(vm: VSphereVM): WantedCondition[] {
    if (!usesPools(vm)) return [];
    const wanted = wantedClaims(vm.metadata.name, vm.spec);
    // Go CAPV gives every VM the condition. It stays only as the record that claims may be left to release.
    if (wanted.length === 0) {
      if (!this.#obstacleToRelease(vm) && this.of(vm).length === 0) return [];
      const message = 'The spec asks for no address from a pool, but the VM may hold earlier claims';
      return [{ type: conditionTypes.ipClaims, status: 'Unknown', reason: 'NothingRequested', message }];
    }
    const pending = this.#obstacleTo(wanted) ?? this.#grantsOf(vm, wanted).pending;
    return [pending ? fails(conditionTypes.ipClaims, pending) : holds(conditionTypes.ipClaims, 'Fulfilled')];
  }

  /** Call this only once the VM is gone. It gives what it waits for, if the VM may have claims that cannot be seen. */
  async releaseAll(vm: VSphereVM): Promise<Cause | undefined> {
    const obstacle = this.#obstacleToRelease(vm);
    if (!obstacle) await this.#release(this.of(vm));
    return obstacle;
  }

  /** Lets an abandoned VM's claims outlive the VSphereVM. It gives what it waits for, as `releaseAll` does. */
  async leaveAll(vm: VSphereVM, abandoned: Claim): Promise<Cause | undefined> {
    const obstacle = this.#obstacleToRelease(vm);
    for (const claim of obstacle ? [] : this.of(vm)) {
      const ours: string[] = [finalizers.ipClaim, machineApiClaimFinalizer];
      await this.#writer.update(claim, {
        metadata: {
          ownerReferences: null,
          finalizers: claim.metadata.finalizers?.filter((name) => !ours.includes(name)),
          annotations: { [annotations.abandonedVm]: abandonedVmText(vm, abandoned) },
          // Without an owner, only this label makes `clusterctl move` take the claim along.
          labels: { [labels.moveHierarchy]: '' },
        },
      });
    }
    return obstacle;
  }

  #obstacleToRelease(vm: VSphereVM): Cause | undefined {
    const { ipClaims } = this.#caches;
    return usesPools(vm) && ipClaims.state.kind !== 'notInstalled' ? unavailable(ipClaims) : undefined;
  }

  #obstacleTo(wanted: readonly WantedClaim[]): Cause | undefined {
    if (wanted.length === 0) return undefined;
    return unavailable(this.#caches.ipClaims) ?? unavailable(this.#caches.ipAddresses);
  }

  #stored(vm: VSphereVM, { name }: WantedClaim): IPAddressClaim | undefined {
    return this.#caches.ipClaims.get(siblingKey(vm, name) ?? '');
  }

  #grantsOf(vm: VSphereVM, wanted: readonly WantedClaim[]): { grants: AddressGrant[]; pending?: Cause } {
    const results = wanted.map((each) => this.#grantOf(vm, each));
    const waits = results.filter((result) => typeof result === 'string');
    const grants = results.filter((result) => typeof result !== 'string');
    return waits.length > 0
      ? { grants, pending: { reason: 'WaitingForIPAddress', message: waits.join('; ') } }
      : { grants };
  }

  #grantOf(vm: VSphereVM, wanted: WantedClaim): AddressGrant | string {
    const claim = this.#stored(vm, wanted);
    const subject = `IPAddressClaim ${wanted.name}`;
    if (!claim && vm.status?.ready)
      return `${subject} is not in this namespace, so nothing here keeps the address of the VM: restore it`;
    if (claim?.metadata.annotations?.[annotations.abandonedVm])
      return `${subject} keeps the address of an abandoned VM of this name: destroy that VM, or rename the machine`;
    if (claim && ownerKey(claim, 'VSphereVM') !== keyOf(vm))
      return `${subject} belongs to something else: remove it, or rename the machine`;
    // Without our finalizer, the claim's address can go to another VM at any moment.
    if (claim && !claim.metadata.finalizers?.includes(finalizers.ipClaim))
      return `${subject} is being released`;
    const address = this.#caches.ipAddresses.get(siblingKey(vm, claim?.status?.addressRef?.name) ?? '');
    if (address) return { ...address.spec, ...wanted };
    const conditions = [...(claim?.status?.v1beta2?.conditions ?? []), ...(claim?.status?.conditions ?? [])];
    const cause = findCondition(conditions, conditionTypes.ready)?.message;
    return `${subject} has no address from ${wanted.pool.kind} ${wanted.pool.name} yet${cause ? `: ${cause}` : ''}`;
  }

  async #hold(vm: VSphereVM, wanted: WantedClaim): Promise<void> {
    const claim = this.#stored(vm, wanted);
    if (!claim) return this.#create(vm, wanted);
    if (claim.metadata.deletionTimestamp || ownerKey(claim, 'VSphereVM') !== keyOf(vm)) return;
    await this.#writer.addFinalizer(claim, finalizers.ipClaim);
  }

  async #create(vm: VSphereVM, { name, pool }: WantedClaim): Promise<void> {
    const { namespace, labels: vmLabels = {} } = vm.metadata;
    const inherited = Object.entries(vmLabels).filter(
      ([key]) => key === labels.clusterName || key === labels.watchFilter,
    );
    await this.#writer.create({
      metadata: {
        namespace,
        name,
        labels: Object.fromEntries(inherited),
        finalizers: [finalizers.ipClaim],
        ownerReferences: [referenceTo(vsphereVMs, vm)],
      },
      // With its cluster named, the claim pauses and moves with it.
      spec: { clusterName: vmLabels[labels.clusterName], poolRef: pool },
    });
  }

  async #release(claims: readonly IPAddressClaim[]): Promise<void> {
    for (const claim of claims) {
      const freed = await this.#writer.removeFinalizer(claim, machineApiClaimFinalizer);
      await this.#writer.removeFinalizer(freed, finalizers.ipClaim);
      if (!claim.metadata.deletionTimestamp) await this.#writer.delete(claim);
    }
  }
}
