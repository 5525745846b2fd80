// The full sandbox, with real nodes in place of the simulated guests and their API server.
import { connect, type KubeClient } from '../../../pkg/kube/client/client.ts';
import { namespaces, secrets } from '../../../pkg/kube/core.ts';
import { type Kubectl, kubectlFor } from '../control-plane.ts';
import { createIfAbsent } from '../kubelet.ts';
import {
  type ManagementCluster,
  type ManagementOptions,
  startManagementCluster,
} from '../management-cluster.ts';
import { waitFor } from '../processes.ts';
import { startVCenter } from '../sandbox.ts';
import type { Managed } from '../settle.ts';
import { generateCluster, type WorkloadOptions } from '../workload.ts';
import { Workspace } from '../workspace.ts';
import { nodeImages } from './disk.ts';
import { nodeCgroup } from './host.ts';
import { addressOf, ROUTER, startNetwork } from './network.ts';
import { type Nodes, startNodes } from './power.ts';

export interface RealCluster {
  /** Its Cluster, in the management cluster. */
  readonly managed: Managed;
  /** The address of its load balancer. */
  readonly endpoint: string;
  readonly kubeconfigPath: string;
  readonly client: KubeClient;
  readonly kubectl: Kubectl;
}

export interface NodeSandbox extends ManagementCluster {
  readonly nodes: Nodes;
  readonly workspace: Workspace;
  /** Applies our template in a namespace of the same name. Does not wait for Machines. */
  createCluster(
    name: string,
    options: WorkloadOptions,
    variables?: Record<string, string>,
  ): Promise<RealCluster>;
}

/** Each node has `images`, which are OCI layouts, besides those of Kubernetes and the cloud provider. */
export function startNodeSandbox(
  options: ManagementOptions = {},
  images: readonly string[] = [],
): Promise<NodeSandbox> {
  nodeCgroup();
  return Workspace.build(async (workspace) => {
    options.onStep?.('Starting the simulated vCenter and the management cluster');
    const simulator = await startVCenter(workspace);
    const network = await startNetwork(workspace, simulator);
    const management = await startManagementCluster(workspace, simulator, {
      ...options,
      profile: 'full',
      variables: { VSPHERE_SERVER: ROUTER },
    });
    const { client, kubectl, clusterctl, manager } = management;
    const nodes = startNodes(workspace, simulator, network, [...(await nodeImages()), ...images]);
    workspace.onClose(() => nodes.stop());

    const createCluster: NodeSandbox['createCluster'] = async (name, size, variables) => {
      const place = { name, namespace: name };
      const endpoint = await network.addLoadBalancer(() =>
        nodes
          .running()
          .filter((vm) => vm.name.startsWith(`${name}-`) && !vm.name.startsWith(`${name}-md-`))
          .flatMap((vm) => addressOf(vm) ?? []),
      );
      await createIfAbsent(client, namespaces, { metadata: { name } });
      const all = { CONTROL_PLANE_ENDPOINT_IP: endpoint, ...variables };
      await kubectl(['apply', '--filename=-'], await generateCluster(clusterctl, place, size, all));

      const { data } = await waitFor(
        `the kubeconfig of ${name}`,
        () => client.get(secrets, { namespace: name, name: `${name}-kubeconfig` }),
        180_000,
        500,
      );
      const kubeconfigPath = workspace.write(`${name}.kubeconfig`, atob(data?.['value'] ?? ''));
      const inside = await connect({ kubeconfig: kubeconfigPath });
      workspace.onClose(() => inside.close());
      return {
        managed: { client, kubectl, manager, workload: { ...place, guests: nodes } },
        endpoint,
        kubeconfigPath,
        client: inside,
        kubectl: kubectlFor(workspace, kubeconfigPath),
      };
    };
    return { ...management, nodes, workspace, createCluster };
  });
}
