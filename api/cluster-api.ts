// The parts of core Cluster API's kinds that the provider reads.
import type { ApiObject, Resource } from './resource.ts';

export interface ContractReference {
  apiGroup: string;
  kind: string;
  name: string;
}

export interface Cluster extends ApiObject {
  spec?: {
    paused?: boolean;
    infrastructureRef?: ContractReference;
    controlPlaneRef?: ContractReference;
    controlPlaneEndpoint?: { host?: string; port?: number };
  };
  status?: {
    initialization?: { infrastructureProvisioned?: boolean; controlPlaneInitialized?: boolean };
  };
}

export interface Machine extends ApiObject {
  spec: {
    clusterName: string;
    bootstrap: { dataSecretName?: string };
    infrastructureRef: ContractReference;
    failureDomain?: string;
  };
  status?: { nodeRef?: { name: string } };
}

const core = { group: 'cluster.x-k8s.io', version: 'v1beta2', namespaced: true };

export const clusters: Resource<Cluster> = { ...core, kind: 'Cluster', plural: 'clusters' };
export const machines: Resource<Machine> = { ...core, kind: 'Machine', plural: 'machines' };
