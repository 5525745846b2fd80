// Resolves, for each running machine, where a machine of the same spec could be built.
import { keyOf } from '../../../api/objects.ts';
import type { GroupStatus } from '../../../api/v1beta2/anti-affinity.ts';
import type { VSphereVMSpec } from '../../../api/v1beta2/vsphere-vm.ts';
import { providerErrorOf } from '../../common/errors.ts';
import type { ZoneTarget } from '../../placement/snapshot.ts';
import { clusterNameOf, isMachineRunning } from '../../placement/topology/model.ts';
import type { Replacement } from '../../placement/topology/rebuilds.ts';
import type { Ref } from '../../vsphere/soap/schema.ts';
import type { Management } from '../command/management-cluster.ts';
import type { VCenter } from '../command/vcenters.ts';
import { choosesFor } from '../placement/selection.ts';
import { Targets } from '../placement/targets.ts';
import { oldestFirst } from '../relations.ts';
import { desiredSpec } from '../vm/desired.ts';
import type { MachineReading } from './machine.ts';
import type { ClusterReading } from './read.ts';
import { SharedReads } from './shared-reads.ts';

type Target = ZoneTarget | string;

function apartOf(groups: readonly GroupStatus[], machine: string): Replacement['apart'] {
  const own = groups.find(
    ({ mode, members }) => mode === 'Required' && members?.some(({ name }) => name === machine),
  );
  // A group is listed once for each compute cluster.
  const members = groups.filter(({ name }) => name === own?.name).flatMap((group) => group.members ?? []);
  return own && { name: own.name, machines: members.map(({ name }) => name) };
}

interface Choice {
  home: string | undefined;
  /** Its Machine names the failure domain. */
  isPinned: boolean;
  /** For a control plane machine, the cluster's failure domains that take one. */
  domains: readonly string[];
  /** The zones of the placement that selects it. */
  chosen: readonly string[] | undefined;
}

/** Gives undefined if the replacement would have no zone. The old machine's zone comes first, if it is still on offer. */
export function zonesToTry({ home, isPinned, domains, chosen }: Choice): string[] | undefined {
  const offered = domains.length > 0 ? domains : isPinned ? undefined : chosen;
  if (offered) return offered.toSorted((a, b) => Number(b === home) - Number(a === home));
  return home === undefined ? undefined : [home];
}

/** A machine without a zone is never cloned onto a host that is matched to a cordoned one. */
function outsideCordons(target: Target, cluster: ClusterReading): Target {
  if (typeof target === 'string' || !target.hosts?.length) return target;
  const hosts = target.hosts.filter((id) => !cluster.matchOf(id)?.cordoned);
  return hosts.length > 0 ? { ...target, hosts } : 'every host that could run it is in a cordoned zone';
}

export class Replacements {
  readonly #relations: Management['relations'];
  readonly #targets = new SharedReads<Target>();

  constructor({ relations }: Management) {
    this.#relations = relations;
  }

  /** The keys are machines' names. */
  async of(cluster: ClusterReading): Promise<Map<string, Replacement>> {
    const entries = cluster.machines
      .filter(({ machine }) => isMachineRunning(machine))
      .map(async (reading): Promise<[string, Replacement]> => {
        const { name } = reading.machine;
        return [
          name,
          { options: await this.#optionsOf(cluster, reading), apart: apartOf(cluster.groups, name) },
        ];
      });
    return new Map(await Promise.all(entries));
  }

  async #optionsOf(cluster: ClusterReading, reading: MachineReading): Promise<Replacement['options']> {
    const {
      vsphereMachine,
      found,
      machine: { zone: home, controlPlane },
    } = reading;
    const machine = this.#relations.machineOf(vsphereMachine);
    const [object] = this.#relations.vmsOfMachine(keyOf(vsphereMachine));
    if (!found || !object) return [];
    const domains = cluster.vsphereCluster.status?.failureDomains ?? [];
    const [placement] = this.#relations
      .placementsOfCluster(clusterNameOf(cluster.topology))
      .filter((each) => choosesFor(each, machine?.metadata.labels))
      .sort(oldestFirst);
    const zones = zonesToTry({
      home,
      isPinned: Boolean(machine?.spec.failureDomain),
      domains: controlPlane ? domains.filter((each) => each.controlPlane).map(({ name }) => name) : [],
      chosen: placement?.status?.chosenZones,
    });
    if (!machine || !zones)
      return [{ target: outsideCordons(await this.#resolve(found.vcenter, object.spec), cluster) }];
    if (zones.length === 0) return [{ target: 'its placement has chosen no zone' }];

    const targetIn = async (name: string): Promise<Target> => {
      const { vcenter, usable, pool } = cluster.zones.find(({ zone }) => zone.name === name) ?? {};
      if (!vcenter || !usable || usable.zone.metadata.deletionTimestamp) return 'the zone is deleted';
      if (usable.zone.status?.ready === false) return 'the zone is not ready';
      if (usable.zone.spec.cordoned) return 'the zone is cordoned';
      return this.#resolve(
        vcenter,
        desiredSpec(vsphereMachine, machine, cluster.vsphereCluster, { zone: usable }),
        pool,
      );
    };
    return Promise.all(
      zones.map(async (zone) => ({
        zone,
        target: await targetIn(zone).catch((error: unknown) => providerErrorOf(error).message),
      })),
    );
  }

  #resolve(vcenter: VCenter, spec: VSphereVMSpec, zonePool?: Ref): Promise<Target> {
    const network = spec.network.devices.map(({ networkName }) => networkName);
    const question = JSON.stringify({ ...spec, network, bootstrapRef: undefined, biosUUID: undefined });
    return this.#targets.of(vcenter, question, (view) =>
      new Targets(vcenter.connection, view, zonePool).of(spec),
    );
  }
}
