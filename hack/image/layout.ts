// An image as a folder, in the format of the OCI image specification.
import { createHash } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';

export interface Image {
  tag: string;
  /** What a container starts with: User, Entrypoint and so on. */
  settings: object;
  /** Tar files, the lowest first. */
  layers: readonly Buffer[];
}

interface Descriptor {
  mediaType: string;
  digest: string;
  size: number;
}

const platform = { architecture: 'amd64', os: 'linux' };
const typeOf = (name: string): string => `application/vnd.oci.image.${name}`;
const digestOf = (content: Buffer): string => `sha256:${createHash('sha256').update(content).digest('hex')}`;

export function requireFreeOrLayout(directory: string): void {
  const names = existsSync(directory) ? readdirSync(directory) : [];
  if (names.length > 0 && !names.includes('oci-layout'))
    throw new Error(`${directory} holds files that are no image: name a new or empty folder`);
}

/** Takes the place of any image that the folder held. Gives the digest that a registry will know it by. */
export async function writeLayout(directory: string, { tag, settings, layers }: Image): Promise<string> {
  await mkdir(join(directory, 'blobs/sha256'), { recursive: true });
  await writeFile(join(directory, 'oci-layout'), JSON.stringify({ imageLayoutVersion: '1.0.0' }));
  const store = async (type: string, content: Buffer): Promise<Descriptor> => {
    const digest = digestOf(content);
    await writeFile(join(directory, 'blobs', digest.replace(':', '/')), content);
    return { mediaType: typeOf(type), digest, size: content.length };
  };
  const storeJson = (type: string, value: object): Promise<Descriptor> =>
    store(`${type}.v1+json`, Buffer.from(JSON.stringify(value)));

  const rootfs = { type: 'layers', diff_ids: layers.map(digestOf) };
  const manifest = await storeJson('manifest', {
    schemaVersion: 2,
    mediaType: typeOf('manifest.v1+json'),
    config: await storeJson('config', { ...platform, config: settings, rootfs }),
    layers: await Promise.all(
      layers.map(async (tar) => store('layer.v1.tar+gzip', await promisify(gzip)(tar))),
    ),
  });
  const manifests = [{ ...manifest, platform, annotations: { 'org.opencontainers.image.ref.name': tag } }];
  const index = { schemaVersion: 2, mediaType: typeOf('index.v1+json'), manifests };
  await writeFile(join(directory, 'index.json'), JSON.stringify(index));
  return manifest.digest;
}
