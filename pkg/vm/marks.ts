/** The extraConfig keys that the provider writes on its VMs. Users keep these: their form cannot change. */
export const marks = {
  /** NAMESPACE/NAME of the VSphereVM. Not its UID, which `clusterctl move` changes. */
  owner: 'capv-ts.owner',
  /** The VM's own disks: CONTROLLER:UNIT, comma-separated. Each gains =UUID (or =file:PATH) before the first power-on. */
  disks: 'capv-ts.disks',
  /** The id of the snapshot that a linked clone was made from; `none` for a full clone. */
  snapshot: 'capv-ts.snapshot',
  /** Digests of the fields that the clone was made from: FIELD=DIGEST, comma-separated. */
  spec: 'capv-ts.spec',
  /** Set once the bootstrap data has been removed. */
  blanked: 'capv-ts.blanked',
} as const;

export const noSnapshot = 'none';
