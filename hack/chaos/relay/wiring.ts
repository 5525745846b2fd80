// Puts a process behind relays, by its environment alone.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { Agent } from 'node:https';
import type { AddressInfo, Server } from 'node:net';
import { createSecureContext } from 'node:tls';
import { parse, stringify } from 'yaml';
import { createAuthority, type KeyPair } from '../../sandbox/pki.ts';
import type { Workspace } from '../../sandbox/workspace.ts';
import type { Call } from '../types.ts';
import { HttpsRelay, type Observer, type Route } from './relay.ts';
import { kubernetesMeaning, vcenterMeaning } from './requests.ts';

export interface Wiring {
  readonly kubernetes: HttpsRelay;
  readonly vcenter: HttpsRelay;
  readonly env: NodeJS.ProcessEnv;
}

/** As the sandbox writes them. */
interface Kubeconfig {
  clusters: [{ cluster: { server: string; 'certificate-authority-data': string } }];
  users: [{ user: { token?: string; 'client-certificate-data'?: string; 'client-key-data'?: string } }];
}

type Identity = KeyPair & { readonly ca: string };

const HOST = '127.0.0.1';
let sharedIdentity: Promise<Identity> | undefined;

async function createIdentity(): Promise<Identity> {
  const authority = await createAuthority('relays', 'ECDSA');
  return { ca: authority.cert, ...(await authority.issue({ commonName: 'relay', hosts: [HOST] })) };
}

async function listen(server: Server): Promise<string> {
  await once(server.listen(0, HOST), 'listening');
  return `${HOST}:${(server.address() as AddressInfo).port}`;
}

/** The relays close with the workspace. */
export async function wire(
  workspace: Workspace,
  kubeconfigPath: string,
  observerOf: (to: Call['to']) => Observer,
): Promise<Wiring> {
  const { ca, ...serving } = await (sharedIdentity ??= createIdentity());
  const kubeconfig = parse(readFileSync(kubeconfigPath, 'utf8')) as Kubeconfig;
  const kubernetes = kubernetesRelay(serving, kubeconfig, observerOf('kubernetes'));
  const vcenter = vcenterRelay(serving, observerOf('vcenter'));
  const proxy = createServer().on('connect', (_, socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    vcenter.server.emit('connection', socket);
  });
  for (const each of [kubernetes, vcenter, proxy]) workspace.onClose(() => each.close());

  const address = await listen(kubernetes.server);
  kubeconfig.clusters[0].cluster = { server: `https://${address}`, 'certificate-authority-data': btoa(ca) };
  const env = {
    KUBECONFIG: workspace.write(`${address.replace(':', '-')}.kubeconfig`, stringify(kubeconfig)),
    HTTPS_PROXY: `http://${await listen(proxy)}`,
    NO_PROXY: undefined,
    no_proxy: undefined,
    NODE_EXTRA_CA_CERTS: workspace.write('relays.crt', ca),
  };
  return { kubernetes, vcenter, env };
}

/** A token passes through. A client certificate cannot, so the relay shows it itself. */
function kubernetesRelay(serving: KeyPair, kubeconfig: Kubeconfig, observer: Observer): HttpsRelay {
  const [{ cluster }, { user }] = [kubeconfig.clusters[0], kubeconfig.users[0]];
  const [ca, cert, key] = [
    cluster['certificate-authority-data'],
    user['client-certificate-data'],
    user['client-key-data'],
  ].map((data) => data && atob(data));
  const agent = new Agent({ keepAlive: true, secureContext: createSecureContext({ ca, cert, key }) });
  const route = { agent, originOf: () => cluster.server, meaningOf: kubernetesMeaning };
  return new HttpsRelay(serving, route, observer);
}

function vcenterRelay(serving: KeyPair, observer: Observer): HttpsRelay {
  // Every simulator has an authority of its own, and only loopback is reached.
  const agent = new Agent({ keepAlive: true, rejectUnauthorized: false });
  const originOf: Route['originOf'] = ({ headers: { host = '' } }) => {
    const { hostname, origin } = new URL(`https://${host}`);
    if (hostname !== HOST) throw new Error(`${host} is not on loopback`);
    return origin;
  };
  return new HttpsRelay(serving, { agent, originOf, meaningOf: vcenterMeaning }, observer);
}
