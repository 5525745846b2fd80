// Which trouble a seed brings, and at which of the managers' calls. No clock and no chance.
import { createHash } from 'node:crypto';
import type { Call } from '../types.ts';

export const TROUBLES = [
  'session expiry',
  'vCenter restart',
  'API server restart',
  'failed task',
  'dropped watches',
  'paused leader',
] as const;

export type Trouble = (typeof TROUBLES)[number];

export interface Strike {
  readonly trouble: Trouble;
  /** It comes at the `call`-th mutating call to this server: before its delivery, or before its reply. */
  readonly to: Call['to'];
  readonly call: number;
  readonly moment: 'before' | 'after';
}

/** No run of the workflow makes fewer mutating calls, so every strike comes due. */
export const FEWEST_CALLS = { vcenter: 23, kubernetes: 70 } as const;

/** How often each may come in a run. The two that take seconds are kept rare. */
const AT_MOST: Record<Trouble, number> = {
  'session expiry': 3,
  'vCenter restart': 2,
  'API server restart': 1,
  'failed task': 3,
  'dropped watches': 3,
  'paused leader': 1,
};

function draw(count: number, ...question: unknown[]): number {
  return createHash('sha256').update(JSON.stringify(question)).digest().readUInt32BE() % count;
}

function strikeOf(seed: number, trouble: Trouble, index: number): Strike {
  const pick = (what: string, count: number): number => draw(count, seed, trouble, index, what);
  const isOfTask = trouble === 'failed task';
  // vCenter's calls are the fewer, and the ones that cannot be taken back.
  const to = isOfTask || pick('to', 3) > 0 ? 'vcenter' : 'kubernetes';
  const moment = isOfTask || pick('moment', 2) === 0 ? 'before' : 'after';
  return { trouble, to, call: 1 + pick('call', FEWEST_CALLS[to]), moment };
}

export function scheduleOf(seed: number): Strike[] {
  const progress = ({ to, call }: Strike): number => call / FEWEST_CALLS[to];
  return TROUBLES.flatMap((trouble) =>
    Array.from({ length: draw(AT_MOST[trouble] + 1, seed, trouble) }, (_, index) =>
      strikeOf(seed, trouble, index),
    ),
  ).toSorted((a, b) => progress(a) - progress(b));
}

export function describeStrike({ trouble, to, call, moment }: Strike): string {
  return `${trouble} ${moment} ${to === 'vcenter' ? 'vCenter' : 'Kubernetes'} call ${call}`;
}
