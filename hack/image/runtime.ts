// The image's lower layer: Node and what it needs to start, from conda-forge. No shell, no npm.
import { existsSync } from 'node:fs';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { cached, digest } from '../sandbox/cache.ts';
import { installFromConda } from '../sandbox/tools.ts';
import { type Files, filesAt, tarOf } from './layer.ts';

/** The Dockerfile names the same version. */
export const NODE_VERSION = '24.16.0';

const glibc = ['ld-linux-x86-64.so.2', 'libc.so.6', 'libdl.so.2', 'libm.so.6', 'libpthread.so.0'];

/** What is taken from each package, by NAME=VERSION=BUILD. Node has its own CA roots. */
const PACKAGES: Record<string, string[]> = {
  [`nodejs=${NODE_VERSION}=h3d65ac4_0`]: ['bin/node', 'lib/libnode.so.137'],
  // Newer ones are built for processors that a cluster's EVC mode may hide.
  'sysroot_linux-64=2.34=h087de78_3': glibc.map((name) => `x86_64-conda-linux-gnu/sysroot/lib64/${name}`),
  'c-ares=1.34.8=hebe6cf0_2': ['lib/libcares.so.2'],
  'icu=78.3=py310h44b86e0_2': ['lib/libicudata.so.78', 'lib/libicui18n.so.78', 'lib/libicuuc.so.78'],
  'libbrotlicommon=1.2.1=h39a168f_0': ['lib/libbrotlicommon.so.1'],
  'libbrotlidec=1.2.1=ha411449_0': ['lib/libbrotlidec.so.1'],
  'libbrotlienc=1.2.1=h018ffa1_0': ['lib/libbrotlienc.so.1'],
  'libgcc=16.2.0=ha9f2e26_7': ['lib/libgcc_s.so.1'],
  'libnghttp2=1.68.1=h74cf4be_1': ['lib/libnghttp2.so.14'],
  'libsqlite=3.54.1=h13e7031_0': ['lib/libsqlite3.so.0'],
  'libstdcxx=16.2.0=h934c35e_7': ['lib/libstdc++.so.6'],
  'libuv=1.52.1=h280c20c_1': ['lib/libuv.so.1'],
  'libzlib=1.3.2=h25fd6f3_3': ['lib/libz.so.1'],
  'openssl=3.6.5=h781a0a9_0': ['lib/libcrypto.so.3', 'lib/libssl.so.3'],
  'zstd=1.5.7=hb78ec9c_7': ['lib/libzstd.so.1'],
};

const SETTINGS: Files = {
  'etc/passwd': { content: 'root:x:0:0::/:/sbin/nologin\nnonroot:x:65532:65532::/:/sbin/nologin\n' },
  'etc/group': { content: 'root:x:0:\nnonroot:x:65532:\n' },
  'etc/nsswitch.conf': { content: 'hosts: files dns\n' },
};

async function filesOfPackage(prefix: string, pin: string, paths: readonly string[]): Promise<Files> {
  const record = await readFile(join(prefix, 'conda-meta', `${pin.replaceAll('=', '-')}.json`), 'utf8');
  // As published: the installed copies have the path of this machine's prefix patched into them.
  const published = (JSON.parse(record) as { extracted_package_dir: string }).extracted_package_dir;
  const licenses = join(published, 'info/licenses');
  const files = existsSync(licenses) ? await filesAt(licenses, `usr/share/licenses/${pin}`) : {};
  for (const path of paths) {
    const target = `${path.startsWith('bin/') ? 'usr/local/bin' : 'lib64'}/${basename(path)}`;
    files[target] = { content: await readFile(join(published, path)), isExecutable: true };
  }
  return files;
}

/** The path of the layer's tar file, made first if need be. */
export async function runtimeLayer(): Promise<string> {
  const key = `image-runtime-${digest([JSON.stringify([PACKAGES, SETTINGS])])}`;
  const entry = await cached(key, async (directory) => {
    const prefix = join(directory, 'env');
    await installFromConda(prefix, Object.keys(PACKAGES), {
      what: "the image's Node",
      otherwise: 'build the Dockerfile',
      platform: 'linux-64',
    });
    const files = { ...SETTINGS };
    for (const [pin, paths] of Object.entries(PACKAGES))
      Object.assign(files, await filesOfPackage(prefix, pin, paths));
    await writeFile(join(directory, 'layer.tar'), await tarOf(files));
    await rm(prefix, { recursive: true });
  });
  return join(entry, 'layer.tar');
}
