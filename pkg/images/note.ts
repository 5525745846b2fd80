// An import writes a line into the VM's notes, which says what file it came from and whether its disks are whole.
import type { Vm } from '../vsphere/inventory/vm.ts';

export interface ImageNote {
  /** An image is `importing` until vCenter has taken all of its disks. */
  stage: 'importing' | 'image';
  sha256: string;
}

/** Users' templates hold this line, so its form cannot change. */
export function noteText(name: string, { stage, sha256 }: ImageNote): string {
  return `capv-ts.${stage}=${encodeURIComponent(name)},${sha256}`;
}

/** A clone inherits the line, but has another name. An OVA that was exported from an image has that image's line first. */
export function noteOf({ name, notes = '' }: Pick<Vm, 'name' | 'notes'>): ImageNote | undefined {
  const [, stage, named, sha256] =
    [...notes.matchAll(/capv-ts\.(importing|image)=([^\s,]+),([\da-f]{64})/g)].at(-1) ?? [];
  return sha256 && named === encodeURIComponent(name)
    ? { stage: stage as ImageNote['stage'], sha256 }
    : undefined;
}
