// One run of a VM's guest: a runc container that boots systemd from the VM's own disk.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { run, startProcess, waitFor } from '../processes.ts';
import type { SimulatedVm } from '../simulator.ts';
import { kubernetesProgram } from '../tools.ts';
import { rootFileSystem } from './disk.ts';
import { nodeCgroup } from './host.ts';

export interface NodeOptions {
  /** The VM's disk. It is made at the first boot. */
  readonly directory: string;
  readonly images: readonly string[];
  readonly namespace: string;
  readonly podRange: string;
}

export interface RunningNode {
  /** Settles when it has stopped, for whatever reason. */
  readonly ended: Promise<unknown>;
  exec(...command: string[]): Promise<string>;
  /** As VMware Tools would. */
  shutDown(): Promise<unknown>;
  powerOff(): Promise<unknown>;
}

const CONTAINER_FILES = fileURLToPath(new URL('root', import.meta.url));

// Without SYS_BOOT, SYS_MODULE, SYS_RAWIO, SYS_RESOURCE and SYS_TIME, which reach past a namespace.
const CAPABILITIES = [
  'AUDIT_WRITE CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID IPC_LOCK KILL MKNOD NET_ADMIN NET_BIND_SERVICE',
  'NET_RAW SETFCAP SETGID SETPCAP SETUID SYS_ADMIN SYS_CHROOT SYS_NICE SYS_PTRACE',
].flatMap((line) => line.split(' ').map((name) => `CAP_${name}`));

/** What /proc has of the host's settings. Those in sys/net and sys/user belong to a namespace. */
const HOST_SETTINGS = 'bus fs irq sysrq-trigger sys/abi sys/debug sys/dev sys/fs sys/kernel sys/vm'.split(
  ' ',
);

export async function bootNode(vm: SimulatedVm, options: NodeOptions): Promise<RunningNode> {
  const { directory, podRange } = options;
  const root = join(directory, 'root');
  const write = (path: string, content: string): void => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  };
  for (const name of ['root', 'upper', 'work', 'containerd', 'kubelet'])
    mkdirSync(join(directory, name), { recursive: true });
  const layers = `lowerdir=${CONTAINER_FILES}:${await rootFileSystem()},upperdir=upper,workdir=work`;
  await run({ command: 'mount', args: ['-t', 'overlay', '-o', layers, 'overlay', root], cwd: directory });
  write(join(root, 'etc/guestinfo'), environmentOf(vm));
  write(join(root, 'etc/cni/net.d/10-pods.conflist'), JSON.stringify(podNetwork(podRange)));

  const mounts = [
    { destination: '/proc', type: 'proc', source: 'proc' },
    { destination: '/sys', type: 'sysfs', source: 'sysfs', options: ['ro'] },
    { destination: '/sys/fs/cgroup', type: 'cgroup', source: 'cgroup' },
    ...['/dev', '/run'].map((destination) => ({
      destination,
      type: 'tmpfs',
      source: 'tmpfs',
      options: ['mode=755'],
    })),
    { destination: '/dev/pts', type: 'devpts', source: 'devpts', options: ['newinstance', 'ptmxmode=0666'] },
    // Overlays do not nest.
    ...['containerd', 'kubelet'].map((name) => bind(join(directory, name), `/var/lib/${name}`, 'rw')),
    ...options.images.map((image, index) => bind(image, `/images/${index}`)),
    bind(await kubernetesProgram('kubelet'), '/usr/bin/kubelet'),
    bind(await kubernetesProgram('kubeadm'), '/usr/bin/kubeadm'),
  ];
  const name = `node${vm.guest?.id}`;
  write(join(directory, 'config.json'), JSON.stringify(containerSpec(name, mounts, options)));
  const container = await startProcess({
    name: vm.name,
    command: 'runc',
    args: ['run', '--bundle', directory, name],
    logPath: join(directory, 'console.log'),
  });
  let hasExited = false;
  const ended = container.exited.then(() => {
    hasExited = true;
    return run({ command: 'umount', args: [root] });
  });
  const runc = (...args: string[]): Promise<string> => run({ command: 'runc', args });
  return {
    ended,
    exec: (...command) => runc('exec', name, ...command),
    shutDown: () => runc('exec', name, 'systemctl', 'poweroff', '--no-block'),
    async powerOff() {
      // A kill fails until runc has made the container, and once the guest has ended by itself.
      await waitFor(
        `${vm.name} to be killed`,
        () => hasExited || runc('kill', name, 'KILL').then(() => true),
      );
      await ended;
    },
  };
}

function containerSpec(name: string, mounts: readonly object[], { namespace }: NodeOptions): object {
  return {
    ociVersion: '1.0.2',
    root: { path: 'root' },
    hostname: 'localhost',
    process: {
      args: ['/usr/local/sbin/boot'],
      cwd: '/',
      env: ['PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin', 'container=runc'],
      capabilities: { bounding: CAPABILITIES, effective: CAPABILITIES, permitted: CAPABILITIES },
    },
    mounts,
    linux: {
      // A relative path nests under the caller's cgroup, and so under its limits.
      cgroupsPath: `${nodeCgroup()}/${name}`,
      namespaces: [
        ...['pid', 'ipc', 'uts', 'mount', 'cgroup'].map((type) => ({ type })),
        { type: 'network', path: namespace },
      ],
      // A privileged pod, such as kube-proxy's, asks for all.
      resources: { devices: [{ allow: true, access: 'rwm' }] },
      readonlyPaths: HOST_SETTINGS.map((path) => `/proc/${path}`),
    },
  };
}

function bind(source: string, destination: string, mode = 'ro'): object {
  return { destination, source, type: 'bind', options: ['bind', mode] };
}

function environmentOf({ extraConfig }: SimulatedVm): string {
  const lines = Object.entries(extraConfig)
    .filter(([key]) => key.startsWith('guestinfo.'))
    .map(([key, value]) => `VMX_${key.toUpperCase().replaceAll(/\W/g, '_')}=${JSON.stringify(value)}\n`);
  return ['VMX_GUESTINFO=true\n', ...lines].join('');
}

/** Stands in for a CNI provider. The sandbox's router knows which node has which range. */
function podNetwork(subnet: string): object {
  const ipam = { type: 'host-local', dataDir: '/run/cni', subnet, routes: [{ dst: '0.0.0.0/0' }] };
  return { cniVersion: '0.4.0', name: 'pods', plugins: [{ type: 'ptp', ipam }] };
}
