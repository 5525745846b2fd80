// The parts of Cluster API's address management kinds that the provider uses.
import type { ContractReference } from './cluster-api.ts';
import type { ApiObject, Resource } from './resource.ts';

export interface IPAddressClaim extends ApiObject {
  spec: { clusterName?: string; poolRef: ContractReference };
  status?: {
    addressRef?: { name: string };
    conditions?: { type: string; status: string; message?: string }[];
  };
}

export interface IPAddress extends ApiObject {
  spec: { address: string; prefix: number; gateway?: string };
}

const ipam = { group: 'ipam.cluster.x-k8s.io', version: 'v1beta2', namespaced: true };

export const ipAddressClaims: Resource<IPAddressClaim> = {
  ...ipam,
  kind: 'IPAddressClaim',
  plural: 'ipaddressclaims',
};
export const ipAddresses: Resource<IPAddress> = { ...ipam, kind: 'IPAddress', plural: 'ipaddresses' };
