// The fields of a VSpherePlacement that choose zones. The vocabulary is Open Cluster Management's.
import { z } from 'zod';
import { infrastructureGroup } from '../names.ts';
import { int32, keyedList, labelSelector, list, text, timestamp } from './fields.ts';

export const zoneSetLabel = `${infrastructureGroup}/zone-set`;
export const maxListedMisplaced = 200;

const builtIn = z.enum([
  'ResourceAllocatableCPU',
  'ResourceAllocatableMemory',
  'ResourceAllocatableStorage',
  'Balance',
  'Steady',
]);

const predicate = z.object({
  requiredZoneSelector: z
    .object({
      labelSelector: labelSelector.optional().describe('Labels of the VSphereDeploymentZone.'),
      claimSelector: labelSelector
        .optional()
        .describe("The zone's claims: its spec.claims, and the vSphere tags on its compute cluster."),
    })
    .describe('A zone must match both selectors.'),
});

const prioritizer = z.object({
  scoreCoordinate: z
    .object({
      builtIn: builtIn.optional().describe('A score that the provider works out.'),
      external: text(63).optional().describe("Name of an entry in each zone's spec.scores."),
    })
    .describe('Which score. Set exactly one field.'),
  weight: int32()
    .min(-10)
    .max(10)
    .optional()
    .describe('Multiplies the score; 0 turns it off. Negative only for an external score. Default: 1.'),
});

export const zoneSelectionFields = {
  zoneSets: list(text(63), 64)
    .optional()
    .describe(`Only zones whose label ${zoneSetLabel} has one of these values. Default: every zone.`),
  numberOfZones: int32()
    .min(1)
    .optional()
    .describe('How many zones to choose. Another is used only when none of them fits. Default: all.'),
  predicates: list(predicate, 32).optional().describe('A zone must match at least one. Default: every zone.'),
  prioritizerPolicy: z
    .object({
      mode: z
        .enum(['Additive', 'Exact'])
        .optional()
        .describe('Additive, the default, starts from Balance and Steady at weight 1. Exact starts empty.'),
      configurations: list(prioritizer, 32).optional().describe('Scores and their weights.'),
    })
    .optional()
    .describe('How zones are ranked: by the sum of their weighted scores.'),
  spread: z
    .object({
      maxSkew: int32()
        .min(1)
        .describe(
          'How many more machines a zone may hold than another. Workers and control plane are counted apart. Zones that cannot take the machine are not compared, so this never makes one wait.',
        ),
    })
    .optional()
    .describe('Keeps the chosen zones even.'),
  rebalance: z
    .object({
      mode: z
        .enum(['Report', 'Replace'])
        .optional()
        .describe('Report, the default, only lists them. Replace also has Cluster API replace workers.'),
      maxUnavailable: int32()
        .min(1)
        .optional()
        .describe('Replace stops while this many workers are unavailable, for any cause. Default: 1.'),
      delaySeconds: int32()
        .min(0)
        .optional()
        .describe('How long a machine stays misplaced before it is replaced. Default: 300.'),
    })
    .optional()
    .describe('What to do about misplaced machines.'),
};

const misplacedMachine = z.object({
  name: text(253).describe('Name of the Machine.'),
  zone: text(253).describe('The zone that it is in.'),
  reason: z.enum(['ZoneCordoned', 'ZoneExcluded', 'ZoneNotChosen', 'Skew']).describe('Why it is misplaced.'),
  message: text(2048).describe('Why, and what keeps it from being replaced.'),
  since: timestamp().describe(
    'Since when it has been misplaced without a break, or since its zone was cordoned.',
  ),
});

export const zoneSelectionStatusFields = {
  chosenZones: list(text(253)).optional().describe('The zones that new machines go to, by name.'),
  misplacedCount: int32().optional().describe('How many machines are misplaced.'),
  misplacedMachines: keyedList(misplacedMachine, 'name', maxListedMisplaced)
    .optional()
    .describe(`The first ${maxListedMisplaced} misplaced machines.`),
};

/** The field spec.scores of a VSphereDeploymentZone. */
export const zoneScores = keyedList(
  z.object({
    name: text(63).describe('What a placement calls it in scoreCoordinate.external.'),
    value: int32().min(-100).max(100).describe('Higher is better, under a positive weight.'),
    validUntil: timestamp().optional().describe('After this time it counts as 0. Default: never.'),
  }),
  'name',
  32,
)
  .optional()
  .describe('Scores that outside systems keep, such as for latency or cost.');

export type ZoneSelection = z.infer<z.ZodObject<typeof zoneSelectionFields>>;
export type ZoneSelectionStatus = z.infer<z.ZodObject<typeof zoneSelectionStatusFields>>;
export type BuiltInScore = z.infer<typeof builtIn>;
export type MisplacedMachine = z.infer<typeof misplacedMachine>;
export type ZoneScore = NonNullable<z.infer<typeof zoneScores>>[number];

/** A placement with none of these fields leaves machines where their templates put them. */
export function selectsZones(spec: ZoneSelection): boolean {
  return Object.keys(zoneSelectionFields).some((field) => spec[field as keyof ZoneSelection] !== undefined);
}
