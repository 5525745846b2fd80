// The programs that read our settings in a real guest. Debian's packages are only unpacked, so nothing of them is started.
import { existsSync, readFileSync } from 'node:fs';
import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { cached, digest } from './cache.ts';
import { PROJECT_ROOT, withProgress } from './command.ts';
import { run } from './processes.ts';
import { executables } from './tools.ts';

/** The release pins the versions: cloud-init 22.4, netplan 0.106 and NetworkManager 1.42. */
export const DEBIAN_RELEASE = 'bookworm';
const PYTHON_MODULES =
  'certifi chardet charset-normalizer configobj idna jinja2 json-pointer jsonpatch markupsafe netifaces requests six urllib3 yaml';
const PACKAGES = [
  'cloud-init',
  'libnetplan0',
  'network-manager',
  'libglib2.0-0',
  'libyaml-0-2',
  ...PYTHON_MODULES.split(' ').map((name) => `python3-${name}`),
];

/** The text of the files that a program wrote, or why it gave up. */
export interface Rendering {
  readonly text: string;
  readonly error?: string;
}

export function canHaveGuestPrograms(): boolean {
  const path = '/etc/os-release';
  return existsSync(path) && readFileSync(path, 'utf8').includes(`VERSION_CODENAME=${DEBIAN_RELEASE}`);
}

/** Gives the folder of the packages, which are unpacked first if need be. */
export function installGuestPrograms(): Promise<string> {
  return cached(`guest-programs-${digest([DEBIAN_RELEASE, ...PACKAGES])}`, (directory) =>
    withProgress('Unpacking cloud-init, netplan and NetworkManager', async () => {
      // With lists of its own, apt needs no root.
      const cwd = join(directory, 'apt');
      await mkdir(join(cwd, 'lists/partial'), { recursive: true });
      const flags = ['-qq', '-o', `Dir::State::Lists=${cwd}/lists`, '-o', `Dir::Cache=${cwd}`];
      await run({ command: 'apt-get', args: [...flags, 'update'], cwd });
      await run({ command: 'apt-get', args: [...flags, 'download', ...PACKAGES], cwd });
      for (const name of (await readdir(cwd)).filter((each) => each.endsWith('.deb')))
        await run({ command: 'dpkg-deb', args: ['--extract', name, directory], cwd });
      await rm(cwd, { recursive: true });
    }),
  );
}

/** Gives, for the guestinfo settings of each VM, what each program that reads them makes of them. */
export async function renderGuests(
  guests: readonly Record<string, string>[],
): Promise<Record<string, Rendering>[]> {
  const root = await installGuestPrograms();
  const libraries = (await readdir(join(root, 'usr/lib'))).filter((name) => name.includes('-linux-'));
  const env = {
    PYTHONPATH: join(root, 'usr/lib/python3/dist-packages'),
    PYTHONPYCACHEPREFIX: join(root, 'compiled'),
    PYTHONUTF8: '1',
    LD_LIBRARY_PATH: libraries.map((name) => join(root, 'usr/lib', name)).join(':'),
  };
  // The modules are compiled for Debian's own Python. -S hides the user's packages.
  const [command = 'python3'] = executables('python3', '/usr/bin');
  const args = ['-S', join(PROJECT_ROOT, 'hack/tools/guest/render.py'), root];
  return JSON.parse(await run({ command, args, env }, JSON.stringify(guests))) as Record<string, Rendering>[];
}
