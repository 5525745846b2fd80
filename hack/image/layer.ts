import { lstat, readdir, readFile, readlink } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pack } from 'tar-stream';

export type Entry = { content: Buffer | string; isExecutable?: boolean } | { linkTo: string };

/** By path in the image, without the first slash. Folders are implied. */
export type Files = Record<string, Entry>;

/** A file, a link or all that a folder holds, to be at `target` in the image. */
export async function filesAt(source: string, target: string): Promise<Files> {
  const stats = await lstat(source);
  if (stats.isSymbolicLink()) return { [target]: { linkTo: await readlink(source) } };
  if (!stats.isDirectory())
    return { [target]: { content: await readFile(source), isExecutable: (stats.mode & 0o100) !== 0 } };
  const files: Files = {};
  for (const name of await readdir(source))
    Object.assign(files, await filesAt(join(source, name), posix.join(target, name)));
  return files;
}

function withFolders(path: string): string[] {
  return path === '.' ? [] : [path, ...withFolders(posix.dirname(path))];
}

/** The same files give the same bytes: all are root's, readable by anyone, and dated 1970. */
export function tarOf(files: Files): Promise<Buffer> {
  const tar = pack();
  for (const name of [...new Set(Object.keys(files).flatMap(withFolders))].toSorted()) {
    const entry = files[name];
    const header = { name, uid: 0, gid: 0, mtime: new Date(0), mode: 0o755 };
    if (!entry) tar.entry({ ...header, name: `${name}/`, type: 'directory' });
    else if ('linkTo' in entry) tar.entry({ ...header, type: 'symlink', linkname: entry.linkTo });
    else tar.entry({ ...header, mode: entry.isExecutable ? 0o755 : 0o644 }, entry.content);
  }
  tar.finalize();
  return buffer(tar);
}
