import { type KubeObject, keyOf } from '../pkg/kube/objects.ts';

/** For sorting. Creation times are in whole seconds, so the key settles a tie. */
export function oldestFirst(a: KubeObject, b: KubeObject): number {
  const seniority = (object: KubeObject): string => `${object.metadata.creationTimestamp} ${keyOf(object)}`;
  return seniority(a) < seniority(b) ? -1 : 1;
}
