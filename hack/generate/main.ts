import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { configFiles, generatedFolders } from './config-files.ts';
import { referenceFiles, referenceFolder } from './reference.ts';
import { vimTypeFiles } from './vim-types.ts';

const root = fileURLToPath(new URL('../..', import.meta.url));

async function write(files: Record<string, string>): Promise<void> {
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), content);
    console.log(path);
  }
}

const fromSchemas = { ...configFiles(), ...referenceFiles() };
for (const folder of [...generatedFolders, referenceFolder])
  await rm(join(root, folder), { recursive: true, force: true });
await write(fromSchemas);
await write(await vimTypeFiles());
