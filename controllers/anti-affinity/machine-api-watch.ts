// Machine API's Machines in one OpenShift cluster: this one, or one that a Cluster's kubeconfig leads to.
import { keyOf, type ObjectName } from '../../api/objects.ts';
import type { MachineApiPlace } from '../../api/v1beta2/anti-affinity.ts';
import { Problem } from '../../pkg/common/errors.ts';
import type { KubeReader } from '../../pkg/kube/client/client.ts';
import { Cache } from '../../pkg/kube/runtime/cache.ts';
import { type MapiMachine, mapiMachines, mapiNamespace } from '../../pkg/openshift/machine-api.ts';
import {
  connectWorkloadCluster,
  kubeconfigOf,
  workloadUnreachable,
} from '../../pkg/resolve/workload-cluster.ts';
import { NotCached } from '../../pkg/vsphere/inventory/view.ts';
import type { Shared } from '../runtime/shared.ts';

export class MachineApiWatch {
  readonly #shared: Shared;
  readonly #cluster: ObjectName;
  readonly #place: MachineApiPlace;
  readonly #wake: () => void;
  /** The resource version of the kubeconfig Secret that the running watch was opened with. */
  #version: string | undefined;
  #stop = new AbortController();
  /** The last list outlasts an outage: when a master's host fails, the rule has to give way though the API server is down. */
  #lastSynced: Cache<MapiMachine> | undefined;
  #failure: Error = new NotCached();

  constructor(shared: Shared, cluster: ObjectName, place: MachineApiPlace, wake: () => void) {
    this.#shared = shared;
    this.#cluster = cluster;
    this.#place = place;
    this.#wake = wake;
  }

  /** Throws NotCached, or the error that has kept the Machines from ever being read. */
  get machines(): MapiMachine[] {
    if (!this.#lastSynced) throw this.#failure;
    return this.#lastSynced.list();
  }

  /** Starts the watch, and starts it anew when the kubeconfig has changed. */
  async open(): Promise<void> {
    const { caches, client, signal } = this.#shared;
    const secret = caches.secrets.get(keyOf({ metadata: kubeconfigOf(this.#cluster) }));
    const version = (this.#place === 'Remote' && secret?.metadata.resourceVersion) || '';
    if (version === this.#version) return;
    this.close();
    try {
      const remote =
        this.#place === 'Remote' ? await connectWorkloadCluster(client, this.#cluster, signal) : undefined;
      void this.#watch(remote ?? client).finally(() => remote?.close());
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      this.#failure = error;
    }
    this.#version = version;
  }

  close(): void {
    this.#stop.abort();
    this.#stop = new AbortController();
  }

  #watch(client: KubeReader): Promise<void> {
    const signal = AbortSignal.any([this.#shared.signal, this.#stop.signal]);
    const reader: KubeReader = {
      get: client.get.bind(client),
      watch: client.watch.bind(client),
      list: (resource, options) =>
        client.list(resource, options).catch((error: Error) => {
          if (!signal.aborted) this.#fail(error);
          throw error;
        }),
    };
    const log = this.#shared.log.child({ cluster: keyOf({ metadata: this.#cluster }) });
    const cache = new Cache(reader, mapiMachines, { log, namespace: mapiNamespace });
    cache.onChange(this.#wake);
    void cache.synced.then(() => {
      this.#lastSynced = cache;
      return this.#wake();
    });
    return cache.run(signal);
  }

  #fail({ message }: Error): void {
    this.#failure =
      this.#place === 'Remote'
        ? workloadUnreachable(this.#cluster, message)
        : new Problem(
            'MachineAPIUnavailable',
            `Machine API's Machines cannot be read (${message}): in OpenShift, install with "capv-ts manifests --openshift --image IMAGE"; elsewhere, set spec.antiAffinity.machineAPI to Remote`,
          );
    this.#wake();
  }
}
