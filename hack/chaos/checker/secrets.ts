// No secret is in a log, an event, a status, or any other part of an object that is not a Secret.
import type { Finding } from './finding.ts';
import { labelOf, objectsOf } from './objects.ts';
import type { Snapshot } from './snapshot.ts';

/** The value, and what a finding calls it. */
export type Secrets = ReadonlyMap<string, string>;

/** Anything shorter turns up by chance. */
const shortest = 8;
const publicKeys = /username|^format$|\.crt$|^namespace$/;
/** A bootstrap token, a JSON web token, or the first line of a private key. */
const secretsWithin =
  /\b[a-z0-9]{6}\.[a-z0-9]{16}\b|eyJ[\w-]+\.[\w-]+\.[\w-]+|(?<=PRIVATE KEY-----\s+)\S{64}/g;

function decoded(base64: string): string {
  return Buffer.from(base64, 'base64').toString();
}

export function secretsIn(snapshot: Snapshot): Secrets {
  const whole = [
    ...snapshot.sessions.map(({ key, api }) => [key, `the key of a ${api} session`] as const),
    ...objectsOf(snapshot, 'Secret').flatMap((secret) =>
      Object.entries((secret['data'] ?? {}) as Record<string, string>)
        .filter(([key]) => !publicKeys.test(key))
        .map(([key, value]) => [decoded(value), `${key} of ${labelOf(secret)}`] as const),
    ),
    ...snapshot.vms.flatMap(({ name, extraConfig }) =>
      ['guestinfo.userdata', 'guestinfo.ignition.config.data'].map(
        (key) => [decoded(extraConfig[key] ?? ''), `the bootstrap data of VM ${name}`] as const,
      ),
    ),
  ];
  const parts = whole.flatMap(([value, name]) =>
    (value.match(secretsWithin) ?? []).map((part) => [part, `a part of ${name}`] as const),
  );
  return new Map([...whole, ...parts].filter(([value]) => value.length >= shortest));
}

/** Inside longer data, base64 has three forms. Each leaves out the characters that its neighbours share. */
function base64Forms(value: string): string[] {
  const bytes = Buffer.from(value);
  return [0, 1, 2].flatMap((skipped) => {
    const whole = bytes.subarray(skipped, bytes.length - ((bytes.length - skipped) % 3));
    return [whole.toString('base64'), whole.toString('base64url')];
  });
}

function formsOf(value: string): string[] {
  const inJson = JSON.stringify(value).slice(1, -1);
  const inForm = new URLSearchParams({ value }).toString().slice('value='.length);
  return [value, inJson, encodeURIComponent(value), inForm, ...base64Forms(value)];
}

export function checkSecrets(secrets: Secrets, snapshot: Snapshot, logs: readonly string[]): Finding[] {
  const places = [
    ...logs.map((text) => ({ place: 'a log', text })),
    ...objectsOf(snapshot)
      .filter(({ kind }) => kind !== 'Secret')
      .map((object) => ({ place: labelOf(object), text: JSON.stringify(object) })),
  ];
  return [...secrets].flatMap(([value, name]) => {
    const forms = formsOf(value);
    return places
      .filter(({ text }) => forms.some((form) => text.includes(form)))
      .map(({ place }) => ({ check: 'secret', message: `${place} holds ${name}` }) as const);
  });
}
