import assert from 'node:assert/strict';
import type { SimulatedVm } from '../../../hack/sandbox/simulator.ts';
import { type RawClient, type Ref, ref, text } from './raw-client.ts';

export interface CloneOptions {
  readonly template?: string;
  readonly config?: string;
  readonly linked?: boolean;
  readonly snapshot?: boolean;
  /** An inventory path, or null to name no pool. */
  readonly pool?: string | null;
  readonly locators?: string;
}

export async function startClone(client: RawClient, name: string, options: CloneOptions = {}): Promise<Ref> {
  const { inventory } = client.simulator;
  const { linked = false, snapshot = linked, pool = inventory.resourcePool } = options;
  const template = await client.find(`/DC0/vm/${options.template ?? inventory.template}`);
  const location = [
    linked ? '<diskMoveType>createNewChildDiskBacking</diskMoveType>' : '',
    pool === null ? '' : (await client.find(pool))('pool'),
    options.locators ?? '',
  ];
  const snapshotId = snapshot && text(await client.read(template, 'snapshot.currentSnapshot'), 'val');
  return client.start(
    'CloneVM_Task',
    template,
    `${(await client.find(inventory.folder))('folder')}<name>${name}</name>
    <spec><location>${location.join('')}</location><template>false</template>
    <config>${options.config ?? ''}</config><powerOn>false</powerOn>
    ${snapshotId ? ref('VirtualMachineSnapshot', snapshotId)('snapshot') : ''}</spec>`,
  );
}

export async function tryClone(client: RawClient, name: string, options?: CloneOptions): Promise<string> {
  return client.outcome(await startClone(client, name, options));
}

export async function clone(client: RawClient, name: string, options?: CloneOptions): Promise<Ref> {
  assert.equal(await tryClone(client, name, options), 'success');
  return vmRef(client, name);
}

export async function described(client: RawClient, name: string): Promise<SimulatedVm> {
  return (await client.simulator.vm(name)) ?? assert.fail(`there is no VM ${name}`);
}

export async function vmRef(client: RawClient, name: string): Promise<Ref> {
  return ref('VirtualMachine', (await described(client, name)).moref);
}

export function extraConfig(key: string, value: string): string {
  return `<extraConfig xsi:type="OptionValue"><key>${key}</key><value xsi:type="xsd:string">${value}</value></extraConfig>`;
}

function deviceChange(operation: string, type: string, device: string, fileOperation = ''): string {
  return `<deviceChange xsi:type="VirtualDeviceConfigSpec"><operation>${operation}</operation>
    ${fileOperation && `<fileOperation>${fileOperation}</fileOperation>`}
    <device xsi:type="${type}">${device}</device></deviceChange>`;
}

export const removeNic = (key: number): string =>
  deviceChange('remove', 'VirtualVmxnet3', `<key>${key}</key>`);

export const addNic = (key: number, backing: string): string =>
  deviceChange('add', 'VirtualVmxnet3', `<key>${key}</key>${backing}`);

export const standardBacking = (name: string): string =>
  `<backing xsi:type="VirtualEthernetCardNetworkBackingInfo"><deviceName>${name}</deviceName></backing>`;

function disk(key: number, unit: number, sizeGiB: number, file = '', controller = 1000): string {
  return `<key>${key}</key><backing xsi:type="VirtualDiskFlatVer2BackingInfo"><fileName>${file}</fileName>
    <diskMode>persistent</diskMode><thinProvisioned>true</thinProvisioned></backing>
    <controllerKey>${controller}</controllerKey><unitNumber>${unit}</unitNumber>
    <capacityInKB>${sizeGiB * 2 ** 20}</capacityInKB>`;
}

export const resizeDisk = (sizeGiB: number, file = ''): string =>
  deviceChange('edit', 'VirtualDisk', disk(2000, 0, sizeGiB, file));

export const addDisk = (unit: number, sizeGiB: number, controller?: number): string =>
  deviceChange('add', 'VirtualDisk', disk(-100 - unit, unit, sizeGiB, '', controller), 'create');

export const detachDisk = (key: number): string => deviceChange('remove', 'VirtualDisk', disk(key, 0, 1));
