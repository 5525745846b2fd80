// A cluster from our template boots on real nodes, and runs a pod.
import type { NodeSandbox, RealCluster } from '../sandbox/nodes/sandbox.ts';
import { askWeb, deployWeb } from '../sandbox/nodes/web.ts';
import { forward } from '../sandbox/relay.ts';
import { isControlPlane, settle } from '../sandbox/settle.ts';
import { detail, step } from './narration.ts';

const SIZE = { controlPlanes: 1, workers: 1 };

export async function runPod(sandbox: NodeSandbox): Promise<RealCluster> {
  step('clusterctl generate cluster demo --flavor external-loadbalancer | kubectl apply -f -');
  const cluster = await sandbox.createCluster('demo', { ...SIZE, flavour: 'external-loadbalancer' });
  step('Waiting for cloud-init and kubeadm on a control plane node and a worker');
  const machines = await settle(cluster.managed, { ...SIZE, onChange: detail });
  step('kubectl get nodes, in the new cluster');
  console.log(await cluster.kubectl(['get', 'nodes', '--output=wide']));

  step('Starting a pod behind a Service');
  await deployWeb(cluster);
  console.log(await cluster.kubectl(['get', 'pods', '--output=wide']));
  for (const { metadata } of machines.filter(isControlPlane))
    detail(
      `${metadata.name} calls the Service, and hears from ${await askWeb(sandbox, cluster, metadata.name)}`,
    );
  return cluster;
}

/** Points the cluster's kubeconfig at a loopback port, which the relay carries out of the sandbox. */
export async function handOver({ endpoint, kubectl }: RealCluster, port: number): Promise<void> {
  await forward({ host: '127.0.0.1', port }, { host: endpoint, port: 6443 });
  await kubectl([
    'config',
    'set-cluster',
    'demo',
    `--server=https://127.0.0.1:${port}`,
    `--tls-server-name=${endpoint}`,
  ]);
}
