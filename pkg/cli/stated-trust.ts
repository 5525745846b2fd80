// Trust in vCenter's certificate, as a command's flags state it.
import { checkCaBundle } from '../../api/admission/trust.ts';
import type { Trust } from '../vsphere/tls.ts';
import { InputError } from './manifest.ts';
import { readText } from './text-file.ts';

/** Throws an InputError. */
export async function readCaFile(file: string | undefined): Promise<string | undefined> {
  if (!file) return undefined;
  const caBundle = await readText(file, 'give --ca-file a PEM file');
  const [fault] = checkCaBundle(caBundle, '--ca-file');
  if (fault) throw new InputError([{ file, message: fault.message }]);
  return caBundle;
}

export function trustOf(
  { thumbprint, caBundle }: { thumbprint?: string; caBundle?: string },
  insecureSkipTlsVerify = false,
): Trust {
  return {
    thumbprints: thumbprint ? [thumbprint] : [],
    caBundle,
    acceptAny: insecureSkipTlsVerify && !thumbprint && !caBundle,
    statedBy: { thumbprint: '--thumbprint', caBundle: '--ca-file' },
  };
}
