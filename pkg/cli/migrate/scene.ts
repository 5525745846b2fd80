// All that a review reads from the cluster, once for any number of units.
import type { ApiObject } from '../../../api/resource.ts';
import type { KubeClient } from '../../kube/client.ts';
import { infrastructures, type Platform, readInfrastructure } from '../../openshift/infrastructure.ts';
import { sharedKinds } from '../../openshift/migration/copies.ts';
import type { Nodes } from '../../openshift/migration/survey.ts';
import { steeredKinds } from '../../openshift/migration/snapshot.ts';
import type { VCenters } from '../vcenters.ts';
import { type Overview, readNodes, readOverview } from './read.ts';
import type { TrustFlags } from './vm-finder.ts';

export interface Means {
  client: KubeClient;
  vcenters: VCenters;
  flags: TrustFlags;
}

export interface Scene extends Means, Overview {
  infrastructure: ApiObject;
  platform: Platform;
  nodes: Nodes;
}

export async function readScene(means: Means): Promise<Scene> {
  const overview = await readOverview(means.client, [...steeredKinds, ...sharedKinds]);
  const infrastructure = await means.client.get(infrastructures, { name: 'cluster' });
  if (!infrastructure) throw new Error('this cluster has no Infrastructure "cluster": is it OpenShift?');
  const { value: platform, errors } = readInfrastructure(infrastructure);
  if (!platform)
    throw new Error(
      errors.map(({ field, message }) => `Infrastructure cluster: ${field} ${message}`).join('\n'),
    );
  return { ...means, ...overview, infrastructure, platform, nodes: await readNodes(means.client) };
}
