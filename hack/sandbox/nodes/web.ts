// A small application for a real cluster: one pod behind a Service, which answers with its node's name.
import { BUSYBOX_IMAGE, PAUSE } from './disk.ts';
import type { NodeSandbox, RealCluster } from './sandbox.ts';
import { waitFor } from '../processes.ts';

const labels = { app: 'web' };
const SERVE = `echo "$NODE" >/tmp/index.html; busybox httpd -p 8080 -h /tmp; ${PAUSE}`;

export async function deployWeb({ kubectl }: RealCluster): Promise<void> {
  const container = {
    name: 'web',
    image: BUSYBOX_IMAGE,
    imagePullPolicy: 'Never',
    args: ['sh', '-c', SERVE],
    env: [{ name: 'NODE', valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } } }],
    readinessProbe: { httpGet: { port: 8080 }, periodSeconds: 2 },
  };
  const deployment = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'web', labels },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [container] } },
    },
  };
  await kubectl(['apply', '--filename=-'], JSON.stringify(deployment));
  await kubectl(['expose', 'deployment/web', '--port=80', '--target-port=8080']);
  await kubectl(['rollout', 'status', 'deployment/web', '--timeout=5m']);
}

/** The application's answer to a call that this node makes to the Service. */
export async function askWeb(
  { nodes }: NodeSandbox,
  { kubectl }: RealCluster,
  node: string,
): Promise<string> {
  const address = await kubectl(['get', 'service/web', '--output=jsonpath={.spec.clusterIP}']);
  const script =
    'import sys, urllib.request; print(urllib.request.urlopen(sys.argv[1], timeout=5).read().decode())';
  const ask = (): Promise<string> => nodes.exec(node, 'python3', '-c', script, `http://${address}`);
  return (await waitFor('the Service to answer', ask, 120_000, 2000)).trim();
}
