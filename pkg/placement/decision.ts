// The record of one choice. It is stored as JSON, and feeds status, events and `explain`.
import { z } from 'zod';

/** The filters apply in this order, so a zone that fails one has passed all before it. */
export const filters = [
  'Cordon',
  'ZoneSet',
  'Predicates',
  'Available',
  'Settings',
  'Clone',
  'Network',
  'Datastore',
  'Rule',
  'CPU',
  'Memory',
  'Pool',
  'FailoverReserve',
  'NumberOfZones',
  'Spread',
] as const;

// Messages hold no live figure, or a waiting machine's status would be rewritten as usage drifts.
const objection = z.object({ filter: z.enum(filters), message: z.string() });

const verdict = z.object({
  zone: z.string(),
  objection: objection.optional(),
  /** The scores before weighting. Only a zone with no objection is scored. */
  scores: z.record(z.string(), z.number()).optional(),
  total: z.number().optional(),
});

export const decisionSchema = z.object({
  placement: z.string(),
  time: z.string(),
  /** The chosen zone. It is absent if no zone fits. */
  zone: z.string().optional(),
  chosenZones: z.array(z.string()),
  weights: z.record(z.string(), z.number()),
  /** The winner first, then the other scored zones by rank, then the rest by name. */
  verdicts: z.array(verdict),
  /** Warnings about external scores that counted as 0. */
  warnings: z.array(z.string()),
});

export type Objection = z.infer<typeof objection>;
export type ZoneResult = z.infer<typeof verdict>;
export type Decision = z.infer<typeof decisionSchema>;

const maxListed = 20;

/** The zones that came closest are the ones to put right, so they come first. */
export function objectionsOf(verdicts: readonly ZoneResult[]): string[] {
  const progress = (each: ZoneResult): number => filters.findIndex((name) => name === each.objection?.filter);
  return verdicts
    .toSorted((a, b) => progress(b) - progress(a))
    .flatMap(({ zone, objection: why }) => (why ? `${zone}: ${why.message}` : []));
}

/** Summarizes a decision in one line, for a condition or an event. */
export function summarize({ zone, verdicts, chosenZones }: Decision): string {
  if (zone !== undefined) {
    const rivals = verdicts.filter((each) => !each.objection).length - 1;
    const rank =
      rivals > 0 ? `scored ${verdicts[0]?.total}, the best of ${rivals + 1}` : 'is the only candidate';
    return `zone ${zone} ${rank}${chosenZones.includes(zone) ? '' : '; no chosen zone fits'}`;
  }
  if (verdicts.length === 0)
    return "no zone fits: there is no VSphereDeploymentZone for the cluster's vCenter";
  const reasons = objectionsOf(verdicts);
  const more = reasons.length > maxListed ? [`and ${reasons.length - maxListed} more`] : [];
  return `no zone fits. ${[...reasons.slice(0, maxListed), ...more].join('; ')}`;
}
