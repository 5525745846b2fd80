// Reads an OVA's manifest, and the few parts of its OVF descriptor that are needed before vCenter reads it.
import { SaxesParser } from 'saxes';

export const maxFiles = 1000;
const maxDepth = 200;

export interface Descriptor {
  text: string;
  /** The names of the disks and other files that it refers to. */
  files: string[];
  networks: string[];
  hasLicence?: true;
  /** Kubernetes' image-builder states it in a property, such as v1.34.3. */
  kubernetesVersion?: string;
}

/** Throws a plain Error, whose message continues a sentence that starts with the OVA's name. */
export function parseDescriptor(text: string): Descriptor {
  const descriptor: Descriptor = { text, files: [], networks: [] };
  const parser = new SaxesParser({ xmlns: true });
  const open: string[] = [];
  let systems = 0;
  parser.on('error', ({ message }) => {
    throw new Error(`has a descriptor that is not XML (${message})`);
  });
  parser.on('closetag', () => open.pop());
  parser.on('opentag', ({ local, attributes }) => {
    const attribute = (name: string): string =>
      Object.values(attributes).find((each) => each.local === name)?.value ?? '';
    if (open.push(local) > maxDepth)
      throw new Error(`has a descriptor that is nested more than ${maxDepth} deep`);
    const path = open.length <= 3 ? open.join('/') : '';
    if (local === 'VirtualSystemCollection') throw new Error('holds a vApp of several VMs, not one VM');
    if (path === 'Envelope/VirtualSystem') systems++;
    if (path === 'Envelope/NetworkSection/Network') descriptor.networks.push(attribute('name'));
    if (local === 'EulaSection') descriptor.hasLicence = true;
    if (local === 'Property' && attribute('key') === 'KUBERNETES_SEMVER')
      descriptor.kubernetesVersion = /^v\d+\.\d+\.\d+[\w.+-]*$/.exec(attribute('value'))?.[0];
    if (path !== 'Envelope/References/File') return;
    if (attribute('chunkSize') || !['', 'identity'].includes(attribute('compression')))
      throw new Error(
        `holds ${JSON.stringify(attribute('href'))} compressed or in chunks, which is not supported`,
      );
    if (descriptor.files.push(attribute('href')) > maxFiles)
      throw new Error(`describes more than ${maxFiles} files`);
  });
  parser.write(text).close();
  if (systems !== 1) throw new Error(`describes ${systems} VMs, not one`);
  return descriptor;
}

interface Checksum {
  file: string;
  algorithm: string;
  digest: string;
}

/** Throws a plain Error, whose message continues a sentence that starts with the OVA's name. */
export function parseManifest(text: string): Checksum[] {
  return text.split(/\r\n?|\n/).flatMap((line, index) => {
    if (line.trim() === '') return [];
    // OpenSSL 3 writes SHA2-256.
    const [, bits, file, digest] =
      /^SHA(?:2-)?(1|256|512) ?\((.+)\) ?= ?([\da-f]+)$/i.exec(line.trim()) ?? [];
    if (!file || !digest)
      throw new Error(`has a manifest whose line ${index + 1} is not SHA256(FILE)= DIGEST`);
    return { file, algorithm: `sha${bits}`, digest: digest.toLowerCase() };
  });
}
