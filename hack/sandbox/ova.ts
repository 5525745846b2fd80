// Builds a small OVA of the same shape as RHCOS's. Its disk has a VMDK's first bytes, and holds no system.
import { createHash } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { pack } from 'tar-stream';

export type OvaFiles = Record<string, string | Buffer>;

export function sha256Of(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex');
}

function item(id: number, type: number, fields: Record<string, string | number>): string {
  const all = { ElementName: `device ${id}`, InstanceID: id, ResourceType: type, ...fields };
  const elements = Object.entries(all)
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, value]) => `<rasd:${name}>${value}</rasd:${name}>`);
  return `<Item>${elements.join('')}</Item>`;
}

function descriptorOf(withIso: boolean): string {
  const cim = 'http://schemas.dmtf.org/wbem/wscim/1/cim-schema/2';
  const ovf = 'http://schemas.dmtf.org/ovf/envelope/1';
  const drive = item(6, 5, {}) + item(7, 15, { Parent: 6, HostResource: 'ovf:/file/iso' });
  return `<?xml version="1.0" encoding="UTF-8"?>
<Envelope xmlns="${ovf}" xmlns:ovf="${ovf}" xmlns:vmw="http://www.vmware.com/schema/ovf"
    xmlns:rasd="${cim}/CIM_ResourceAllocationSettingData" xmlns:vssd="${cim}/CIM_VirtualSystemSettingData">
  <References><File ovf:id="vmdk" ovf:href="disk.vmdk"/>${withIso ? '<File ovf:id="iso" ovf:href="seed.iso"/>' : ''}</References>
  <DiskSection><Info/><Disk ovf:diskId="root" ovf:fileRef="vmdk" ovf:capacity="16" ovf:capacityAllocationUnits="byte * 2^30"/></DiskSection>
  <NetworkSection><Info/><Network ovf:name="Guest network"/></NetworkSection>
  <VirtualSystem ovf:id="sample">
    <Info/>
    <OperatingSystemSection ovf:id="80" vmw:osType="rhel8_64Guest"><Info/></OperatingSystemSection>
    <VirtualHardwareSection>
      <Info/>
      <System><vssd:VirtualSystemType>vmx-15</vssd:VirtualSystemType></System>
      ${item(1, 3, { VirtualQuantity: 2 })}
      ${item(2, 4, { VirtualQuantity: 4096 })}
      ${item(3, 6, { ResourceSubType: 'VirtualSCSI' })}
      ${item(4, 17, { Parent: 3, AddressOnParent: 0, HostResource: 'ovf:/disk/root' })}
      ${item(5, 10, { ResourceSubType: 'VmxNet3', Connection: 'Guest network' })}
      ${withIso ? drive : ''}
      <vmw:Config ovf:required="false" vmw:key="firmware" vmw:value="efi"/>
      <vmw:Config ovf:required="false" vmw:key="bootOptions.efiSecureBootEnabled" vmw:value="true"/>
    </VirtualHardwareSection>
  </VirtualSystem>
</Envelope>
`;
}

export function ovaFiles({ diskBytes = 100_000, withIso = false } = {}): OvaFiles {
  const disk = Buffer.alloc(diskBytes, 'KDMV and so on ');
  return { 'coreos.ovf': descriptorOf(withIso), 'disk.vmdk': disk, ...(withIso && { 'seed.iso': 'CD001' }) };
}

export function withManifest(files: OvaFiles): OvaFiles {
  const lines = Object.entries(files).map(([name, content]) => `SHA256(${name})= ${sha256Of(content)}\n`);
  return { ...files, 'coreos.mf': lines.join('') };
}

export async function tarOf(files: OvaFiles): Promise<Buffer> {
  const tar = pack();
  for (const [name, content] of Object.entries(files)) tar.entry({ name, mtime: new Date(0) }, content);
  tar.finalize();
  const chunks = [];
  for await (const chunk of tar) chunks.push(chunk as Buffer);
  return Buffer.concat(chunks);
}

export async function writeOva(path: string, files = withManifest(ovaFiles())): Promise<{ sha256: string }> {
  const archive = await tarOf(files);
  await writeFile(path, archive);
  return { sha256: sha256Of(archive) };
}
