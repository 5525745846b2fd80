import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** A temporary folder, and the things to stop before it is removed. */
export class Workspace {
  readonly directory = mkdtempSync(join(tmpdir(), 'capv-ts-'));
  readonly #cleanups: (() => unknown)[] = [];

  readonly #removeFiles = (): void => {
    process.off('exit', this.#removeFiles);
    if (process.env['CAPV_TS_KEEP_FILES']) console.error(`Kept ${this.directory}`);
    else rmSync(this.directory, { recursive: true, force: true, maxRetries: 5 });
  };

  constructor() {
    process.on('exit', this.#removeFiles);
  }

  /** Builds something in a new workspace, which is closed if that fails halfway. */
  static async build<T>(start: (workspace: Workspace) => Promise<T>): Promise<T> {
    const workspace = new Workspace();
    try {
      return await start(workspace);
    } catch (error) {
      await workspace.close();
      throw error;
    }
  }

  path(name: string): string {
    return join(this.directory, name);
  }

  /** Writes a file that only this user can read, and returns its path. */
  write(name: string, content: string): string {
    writeFileSync(this.path(name), content, { mode: 0o600 });
    return this.path(name);
  }

  onClose(cleanup: () => unknown): void {
    this.#cleanups.push(cleanup);
  }

  /** Runs every cleanup, the last added first, even if one fails. */
  async close(): Promise<void> {
    const failures: unknown[] = [];
    for (const cleanup of this.#cleanups.splice(0).reverse()) {
      try {
        await cleanup();
      } catch (error) {
        failures.push(error);
      }
    }
    this.#removeFiles();
    if (failures.length > 0) throw failures[0];
  }
}
