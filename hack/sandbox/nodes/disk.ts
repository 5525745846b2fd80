// What a VM template would hold: Debian's root file system, and the images that its pods run.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { buildImage } from '../../image/build.ts';
import { type Files, tarOf } from '../../image/layer.ts';
import { writeLayout } from '../../image/layout.ts';
import { cached, digest } from '../cache.ts';
import { CLUSTER_API_PROVIDERS, clusterApiRelease } from '../cluster-api-release.ts';
import { PROJECT_ROOT, withProgress } from '../command.ts';
import { DEBIAN_RELEASE } from '../guest-programs.ts';
import { run } from '../processes.ts';
import { CLOUD_PROVIDER_VERSION, kubernetesProgram, KUBERNETES_VERSION, toolPath } from '../tools.ts';

const NODE_PACKAGES =
  'systemd,systemd-sysv,dbus,cloud-init,netplan.io,containerd,runc,containernetworking-plugins,iproute2,iptables,conntrack,procps,sudo';

/** Has a shell, and sleeps unless told otherwise. It is also each pod's pause container. */
export const BUSYBOX_IMAGE = 'localhost/busybox:latest';
export const PAUSE = 'trap exit TERM; busybox sleep infinity & wait';

/** Names the folder of our image, which is built where there still is a network. */
export const OUR_IMAGE_VARIABLE = 'CAPV_TS_IMAGE';

interface Program {
  readonly source: string;
  /** Where the pod looks for it. */
  readonly path: string;
  readonly user?: string;
}

export async function rootFileSystem(): Promise<string> {
  return debian('root', ['--variant=minbase', `--include=${NODE_PACKAGES}`]);
}

/** Folders with one OCI layout each, for kubeadm's pods and the cloud provider. */
export async function nodeImages(): Promise<string[]> {
  const kubeadm = await kubernetesProgram('kubeadm');
  const args = ['config', 'images', 'list', `--kubernetes-version=v${KUBERNETES_VERSION}`];
  const images = [await imageOf(BUSYBOX_IMAGE)];
  for (const reference of (await run({ command: kubeadm, args })).split('\n')) {
    const name = /\/(kube-[a-z-]+|etcd):/.exec(reference)?.[1];
    if (!name) continue;
    const source = await (name === 'etcd' ? toolPath(name) : kubernetesProgram(name));
    images.push(await imageOf(reference, { source, path: `usr/local/bin/${name}` }));
  }
  const template = join(PROJECT_ROOT, 'config/templates/default/cloud-provider-manifests.yaml');
  const reference = (await imageNamedIn(template)).replace(/\$\{.*/, CLOUD_PROVIDER_VERSION);
  const source = await toolPath('cloud-provider');
  return [...images, await imageOf(reference, { source, path: 'cloud-controller-manager' })];
}

/** Builds our image from the checkout, under the name that its Deployment asks for. */
export async function buildOurImage(directory: string): Promise<void> {
  await buildImage(directory, {
    tag: await imageNamedIn(join(PROJECT_ROOT, 'config/manager/deployment.yaml')),
  });
}

export async function clusterApiImages(): Promise<string[]> {
  const release = await clusterApiRelease();
  const images: string[] = [];
  for (const { label, manager } of CLUSTER_API_PROVIDERS) {
    const reference = await imageNamedIn(release.componentsPath(label));
    images.push(
      await imageOf(reference, { source: await toolPath(manager), path: 'manager', user: '65532' }),
    );
  }
  return images;
}

async function imageNamedIn(manifest: string): Promise<string> {
  const reference = /^ +image: (\S+)$/m.exec(await readFile(manifest, 'utf8'))?.[1];
  if (!reference) throw new Error(`${manifest} names no image`);
  return reference;
}

async function imageOf(reference: string, program?: Program): Promise<string> {
  // The programs from conda-forge need glibc, and kube-proxy needs iptables.
  const base = await debian('base.tar', ['--variant=extract', '--include=busybox,iptables']);
  const settings = program
    ? { Entrypoint: [`/${program.path}`], User: program.user }
    : { Entrypoint: ['/bin/busybox'], Cmd: ['sh', '-c', PAUSE] };
  const key = digest([reference, base, JSON.stringify([program, settings])]);
  return cached(`node-image-${key}`, async (directory) => {
    const files: Files = {};
    // An extracted package has not made its links.
    for (const name of ['iptables', 'iptables-save', 'iptables-restore'])
      files[`usr/sbin/${name}`] = { linkTo: 'xtables-legacy-multi' };
    if (program) files[program.path] = { content: await readFile(program.source), isExecutable: true };
    const layers = [await readFile(base), await tarOf(files)];
    await withProgress(`Packing ${reference}`, () =>
      writeLayout(directory, { tag: reference, settings, layers }),
    );
  });
}

/** A name that ends in .tar gives a tar file, and any other a folder. */
async function debian(name: string, flags: readonly string[]): Promise<string> {
  const entry = await cached(`node-${name}-${digest([DEBIAN_RELEASE, ...flags])}`, async (directory) => {
    await withProgress(`Installing Debian's packages for the nodes (${name})`, () =>
      // Its mounts go with the namespace, however it ends.
      run({
        command: 'unshare',
        args: ['--mount', 'mmdebstrap', '--quiet', ...flags, DEBIAN_RELEASE, join(directory, name)],
        env: { TMPDIR: directory },
      }),
    );
  });
  return join(entry, name);
}
