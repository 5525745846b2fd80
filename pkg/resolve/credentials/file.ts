import { isMap, isScalar } from 'yaml';
import { isUnfilled } from '../../../api/placeholders.ts';
import { pause } from '../../common/abort.ts';
import { Problem } from '../../common/errors.ts';
import { managerLimits } from '../../manifest/limits.ts';
import { YamlSource } from '../../manifest/syntax.ts';
import { faultsOf, readText, textOf } from '../../manifest/text-file.ts';
import type { Credentials } from '../../vsphere/transport/login-guard.ts';
import type { DefaultCredentials } from './access.ts';

/** The file is polled, because Kubernetes swaps a mounted Secret through a symbolic link that file watches lose. */
const pollMs = 2000;

function unusable(path: string, fault: string): Problem {
  const message = `the manager's credentials file ${path} ${fault}: correct it, or set spec.identityRef on the VSphereCluster`;
  return new Problem('CredentialsNotAvailable', message, { field: 'spec.identityRef' });
}

/** The manager's own advice takes the place of the fault's, which follows a colon. */
function refused(path: string, error: unknown): Problem {
  return unusable(path, faultsOf(path, error)[0]?.message.split(': ')[0] ?? '');
}

function credentialsIn(path: string, text: string): Credentials | Problem {
  const source = new YamlSource(path, text);
  // In this schema every value is text, so a password such as 007 or no stays what it is.
  const [document] = source.documents(managerLimits, { schema: 'failsafe' });
  const error = document && source.errorIn(document);
  if (error) return unusable(path, `is not valid YAML at line ${error.line} (${error.fix})`);
  const contents = document?.contents;
  // Go CAPV takes the keys in any letter case.
  const valueOf = (name: string): string | Problem => {
    const pairs = isMap(contents) ? contents.items : [];
    const value = pairs.find(({ key }) => isScalar(key) && String(key.value).toLowerCase() === name)?.value;
    // Unquoted, [a], {a}, *a and &a are YAML's lists, maps, aliases and anchors.
    if (value && (!isScalar(value) || value.anchor)) return unusable(path, `needs quotes around the ${name}`);
    if (typeof value?.value !== 'string' || value.value === '') return unusable(path, `has no "${name}"`);
    return isUnfilled(value.value) ? unusable(path, `has a placeholder for the ${name}`) : value.value;
  };
  const [username, password] = [valueOf('username'), valueOf('password')];
  if (username instanceof Problem) return username;
  return password instanceof Problem ? password : { username, password };
}

export function parseCredentials(path: string, bytes: Uint8Array): Credentials | Problem {
  try {
    return credentialsIn(path, textOf(path, bytes));
  } catch (error) {
    return refused(path, error);
  }
}

/** The credentials of --credentials-file, kept up to date. A bad file matters only to clusters that need it. */
export class CredentialsFile implements DefaultCredentials {
  readonly #path: string;
  readonly #listeners: (() => void)[] = [];
  #content: string | Problem;
  #current: Credentials | Problem;

  private constructor(path: string, content: string | Problem) {
    this.#path = path;
    this.#content = content;
    this.#current = parsed(path, content);
  }

  static async load(path: string): Promise<CredentialsFile> {
    return new CredentialsFile(path, await read(path));
  }

  get(): Credentials {
    if (this.#current instanceof Problem) throw this.#current;
    return this.#current;
  }

  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  /** Reads the file, and parses it only if its text has changed. */
  async refresh(): Promise<void> {
    const content = await read(this.#path);
    if (isSame(content, this.#content)) return;
    this.#content = content;
    const next = parsed(this.#path, content);
    if (isSame(next, this.#current)) return;
    this.#current = next;
    for (const listener of this.#listeners) listener();
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await pause(pollMs, signal);
      await this.refresh();
    }
  }
}

function isSame<T>(a: T | Problem, b: T | Problem): boolean {
  const fingerprintOf = (value: T | Problem): string =>
    value instanceof Problem ? value.message : JSON.stringify(value);
  return fingerprintOf(a) === fingerprintOf(b);
}

function read(path: string): Promise<string | Problem> {
  return readText(path).catch((error: unknown) => refused(path, error));
}

function parsed(path: string, content: string | Problem): Credentials | Problem {
  try {
    return content instanceof Problem ? content : credentialsIn(path, content);
  } catch (error) {
    return refused(path, error);
  }
}
