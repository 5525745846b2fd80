import { annotations, noInstanceUuid } from '../../../api/names.ts';
import { keyOf, type KubeObject } from '../../../api/objects.ts';
import type { VSphereVM } from '../../../api/v1beta2/vsphere-vm.ts';
import type { KubeReader } from '../../kube/client/client.ts';
import { type Secret, secrets } from '../../kube/core.ts';
import { withoutBase64 } from '../../vm/bootstrap-data.ts';
import { guestDataProofOf } from '../../vm/guest-data.ts';
import type { Claim } from '../../vm/ownership.ts';
import { digestOfPayload } from '../../vsphere/inventory/vm.ts';
import { isTrusted } from '../adoption-trust.ts';
import type { Relations } from '../relations.ts';

interface SecretSource {
  client: Pick<KubeReader, 'get'>;
  signal?: AbortSignal;
}

export function recordedInstanceUuid({ metadata }: VSphereVM): string | undefined {
  const value = metadata.annotations?.[annotations.instanceUuid];
  return value === noInstanceUuid ? undefined : value?.toLowerCase();
}

/** This needs no vCenter. A missing annotation proves nothing, because Go CAPV clones without writing one. */
export function wasNeverCloned({ metadata, spec, status }: VSphereVM): boolean {
  const isUnrecorded = metadata.annotations?.[annotations.instanceUuid] === noInstanceUuid;
  return isUnrecorded && !spec.biosUUID && !status?.taskRef && !status?.vmRef;
}

export function isAbandoned({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[annotations.abandon] === 'true';
}

export function lastFoundId({ status }: VSphereVM): string | undefined {
  return status?.vmRef?.replace(/^VirtualMachine:/, '');
}

/** Sorts rival claims. Anyone can copy an annotation onto an old object, so a matching UID and a status count first. */
function seniority(vm: VSphereVM): string {
  const recorded = recordedInstanceUuid(vm);
  const proofs = [recorded && recorded === vm.metadata.uid, vm.status?.vmRef, recorded];
  return `${proofs.map((proof) => (proof ? 0 : 1)).join('')} ${vm.metadata.creationTimestamp} ${keyOf(vm)}`;
}

export function claimOf(
  object: VSphereVM,
  { vmsWithBiosUuid, trust }: Pick<Relations, 'vmsWithBiosUuid' | 'trust'>,
): Claim {
  const ownClaimOf = (vm: VSphereVM): Claim => {
    const { uid = '', annotations: recorded = {} } = vm.metadata;
    const proof = recorded[annotations.guestDataProof];
    return {
      owner: keyOf(vm),
      uid,
      instanceUuid: recordedInstanceUuid(vm),
      biosUuid: vm.spec.biosUUID?.toLowerCase(),
      vmId: recorded[annotations.vmId] ?? lastFoundId(vm),
      bootDisk: recorded[annotations.bootDisk],
      guestDataProofs: proof ? [proof] : [],
      isTrusted: isTrusted(trust, vm),
      replicas: recorded[annotations.replicas]?.split(','),
    };
  };
  const claim = ownClaimOf(object);
  const rivals = vmsWithBiosUuid(claim.biosUuid ?? '')
    .filter((other) => seniority(other) < seniority(object))
    .toSorted((a, b) => (seniority(a) < seniority(b) ? -1 : 1))
    .map(ownClaimOf)
    // A rival that records another instance UUID has a replica, and not this VM.
    .filter(
      ({ instanceUuid }) => !instanceUuid || !claim.instanceUuid || instanceUuid === claim.instanceUuid,
    );
  return { ...claim, rivals };
}

/** Asks the API server, since the cache keeps no Secret's data. Gives nothing for a VSphereVM that names no Secret. */
export async function readBootstrapSecret(
  { metadata: { namespace }, spec }: VSphereVM,
  { client, signal }: SecretSource,
): Promise<{ name: string; data: Secret['data'] } | undefined> {
  // v1beta1 allows a reference with an empty name.
  const name = spec.bootstrapRef?.name;
  if (!name) return undefined;
  return { name, data: (await client.get(secrets, { namespace, name }, { signal }))?.data };
}

/** Adds what the bootstrap Secret proves. That costs a read, so call it only when the claim alone is not enough. */
export async function withBootstrapProof(
  claim: Claim,
  object: VSphereVM,
  source: SecretSource,
): Promise<Claim> {
  const value = (await readBootstrapSecret(object, source))?.data?.['value'];
  if (!value) return claim;
  // The payload is encoded as Go CAPV and Machine API put it into a VM.
  const payload = withoutBase64(Buffer.from(value, 'base64')).toString('base64');
  const proof = guestDataProofOf(claim.owner, digestOfPayload(payload));
  return { ...claim, guestDataProofs: [...(claim.guestDataProofs ?? []), proof] };
}
