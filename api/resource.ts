// Kubernetes' own shapes: all that api/ takes from pkg/, and only as types.
// oxlint-disable-next-line no-restricted-imports
export type { KubeObject as ApiObject, ObjectMeta, OwnerReference, Resource } from '../pkg/kube/objects.ts';
