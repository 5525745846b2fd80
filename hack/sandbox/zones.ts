// Makes a VSphereDeploymentZone and its VSphereFailureDomain, of one name, for the sandbox's vCenter.
import {
  type VSphereDeploymentZone,
  vsphereDeploymentZones,
  type VSphereDeploymentZoneSpec,
} from '../../api/v1beta2/vsphere-deployment-zone.ts';
import { type Topology, vsphereFailureDomains } from '../../api/v1beta2/vsphere-failure-domain.ts';
import type { Sandbox } from './sandbox.ts';

export interface ZoneOptions {
  /** One that exists; the simulator's first unless given. */
  readonly computeCluster?: string;
  /** Makes it a zone of these hosts, with the groups NAME-hosts and NAME-vms and a "should" rule. */
  readonly hosts?: readonly string[];
  readonly labels?: Record<string, string>;
  /** Both replace fields. */
  readonly spec?: Partial<VSphereDeploymentZoneSpec>;
  readonly topology?: Partial<Topology>;
}

/** The provider makes the tags, and the zone gets ready once a VSphereCluster lends it credentials. */
export async function createZone(
  { client, simulator }: Pick<Sandbox, 'client' | 'simulator'>,
  name: string,
  { computeCluster = simulator.inventory.cluster, hosts, ...options }: ZoneOptions = {},
): Promise<VSphereDeploymentZone> {
  await client.create(vsphereFailureDomains, {
    metadata: { name, labels: options.labels },
    spec: {
      region: { name: 'region', tagCategory: 'k8s-region', type: 'Datacenter' },
      zone: { name, tagCategory: 'k8s-zone', type: hosts ? 'HostGroup' : 'ComputeCluster' },
      topology: {
        datacenter: simulator.inventory.datacenter,
        computeCluster,
        hosts: hosts && { hostGroupName: `${name}-hosts`, vmGroupName: `${name}-vms` },
        ...options.topology,
      },
    },
  });
  return client.create(vsphereDeploymentZones, {
    metadata: { name, labels: options.labels },
    spec: {
      server: simulator.server,
      failureDomain: name,
      placementConstraint: { resourcePool: computeCluster },
      createMissing: { tags: true, ...(hosts && { hostGroup: { hosts: [...hosts] }, vmHostRule: 'Should' }) },
      ...options.spec,
    },
  });
}
