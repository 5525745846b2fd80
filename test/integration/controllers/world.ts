// A light sandbox for a suite, and the waits that most controller tests need.
import assert from 'node:assert/strict';
import { parse } from 'yaml';
import type { ObjectName, Resource } from '../../../api/objects.ts';
import { vsphereMachines } from '../../../api/v1beta2/vsphere-machine.ts';
import { vsphereVMs } from '../../../api/v1beta2/vsphere-vm.ts';
import { type ClusterFixture, createMachine, type MachineOptions } from '../../../hack/sandbox/fixtures.ts';
import { lastLines, waitFor } from '../../../hack/sandbox/processes.ts';
import { crds } from '../../../hack/sandbox/resources.ts';
import { type Sandbox, type SandboxOptions, startSandbox } from '../../../hack/sandbox/sandbox.ts';
import { definitionNameOf } from '../../../pkg/kube/client/definitions.ts';
import { events } from '../../../pkg/kube/runtime/events.ts';
import { marks } from '../../../pkg/vm/marks.ts';

const patienceMs = 40_000;

export function conditionOf(object: any, type: string) {
  return object?.status?.conditions?.find((condition: any) => condition.type === type);
}

/** Installs a namespaced kind that takes any fields. */
export async function define({ client }: Pick<Sandbox, 'client'>, resource: Resource<any>) {
  const { group, version, kind, plural } = resource;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: version, served: true, storage: true, schema }];
  const spec = { group, names: { kind, plural }, scope: 'Namespaced', versions };
  await client.create(crds, { metadata: { name: definitionNameOf(resource) }, spec } as any);
  await waitFor('the CRD', () => client.list(resource));
}

export function decoded(text: string) {
  return Buffer.from(text, 'base64').toString();
}

export function metadataOf(vm: { extraConfig: Record<string, string> }) {
  return parse(decoded(vm.extraConfig['guestinfo.metadata']!), { version: '1.1' });
}

/** Call in a `describe`. Leader election is off so that a killed manager's successor starts at once. */
export function useWorld(suite: Mocha.Suite, options: SandboxOptions = {}) {
  suite.timeout(120_000);
  const flags = ['--leader-elect=false', ...(options.manager?.flags ?? [])];
  const world = {
    ...({} as Sandbox),

    async until<T>(resource: Resource<T>, name: ObjectName, test: (object: T) => unknown): Promise<T> {
      let last: T | undefined;
      try {
        const probe = async () => (last = await world.client.get(resource, name)) && test(last) && last;
        return (await waitFor(`${resource.kind} ${name.name}`, probe, patienceMs)) as T;
      } catch (error) {
        const log = lastLines(world.manager.log());
        throw new Error(`${resource.kind} stayed at ${JSON.stringify((last as any)?.status)}\n${log}`, {
          cause: error,
        });
      }
    },

    /** Waits for a reason, and gives its message. */
    async reports(
      name: ObjectName,
      reason: string,
      type = 'VirtualMachineProvisioned',
      resource: Resource<any> = vsphereMachines,
    ) {
      const object = await world.until(resource, name, (each) => conditionOf(each, type)?.reason === reason);
      return conditionOf(object, type).message as string;
    },

    ready: (name: ObjectName) =>
      world.until(vsphereMachines, name, (machine) => conditionOf(machine, 'Ready')?.status === 'True'),

    blanked: ({ name }: ObjectName) =>
      waitFor(
        `the bootstrap data of ${name} to be blanked`,
        async () => (await world.simulator.vm(name))?.extraConfig[marks.blanked],
        patienceMs,
      ),

    gone: (resource: Resource<unknown>, name: ObjectName) =>
      waitFor(
        `${resource.kind} ${name.name} to go`,
        async () => !(await world.client.get(resource, name)),
        patienceMs,
      ),

    async provision(cluster: ClusterFixture, machineOptions?: MachineOptions) {
      const fixture = await createMachine(world, cluster, machineOptions);
      const ready = await world.ready(fixture);
      const object = (await world.client.get(vsphereVMs, fixture))!;
      return { ...fixture, ready, object, vm: (await world.simulator.vm(fixture.name))! };
    },

    async mutationsOf({ name }: ObjectName) {
      const { mutations } = await world.simulator.stats();
      return mutations.filter(({ target }) => target === name).map(({ method }) => method);
    },

    called: (name: ObjectName, method: string) =>
      waitFor(
        `${method} on ${name.name}`,
        async () => (await world.mutationsOf(name)).includes(method),
        patienceMs,
      ),

    async eventsOf({ namespace, name }: ObjectName) {
      const { items } = await world.client.list(events, { namespace });
      return items.filter(({ involvedObject }) => involvedObject.name === name);
    },

    denials: () => world.managerRequests().filter(({ code }) => code === 403),
    excusedDenials: 0,

    /** For showing that something does not happen: the manager has had its turn, and the stream several. */
    async turnsPass(cluster: ClusterFixture) {
      await world.provision(cluster);
    },
  };

  before(async () => {
    Object.assign(world, await startSandbox({ ...options, manager: { ...options.manager, flags } }));
  });
  afterEach(async () => {
    if (!options.simulator?.stock) await world.simulator.clear();
  });
  after(async () => {
    try {
      const { items } = await world.client.list(events);
      const said =
        world.manager.log() + JSON.stringify(items) + JSON.stringify(await world.client.list(vsphereVMs));
      for (const secret of [world.simulator.password, '0123456789secret'])
        assert.ok(!said.includes(secret), 'a secret leaked');
      assert.deepEqual(world.denials().slice(world.excusedDenials), []);
    } finally {
      await world.stop?.();
    }
  });
  return world;
}
