// One installation, and the names of its parts.
import { infrastructureGroup } from '../../../api/names.ts';
import { cleanPath, nameFrom } from '../fields.ts';
import type { InstallConfig } from './config.ts';
import type { Role } from './layout.ts';
import type { Domain } from './places.ts';

export const installMarks = {
  /** Label on every object that the installation made: its infraId. */
  installation: `openshift.${infrastructureGroup}/installation`,
  /** Annotation on the Cluster: the masters are, or are about to be, Machine API's. */
  finished: `openshift.${infrastructureGroup}/finished`,
} as const;

/** What follows INFRAID-rhcos in an imported template's name, from OpenShift's newest release to its oldest. */
export const templateSuffixes = {
  domain: ({ name }: Domain): string => `-${name}`,
  regionAndZone: ({ region, zone }: Domain): string => `-${region}-${zone}`,
  none: (): string => '',
};

export type TemplateNaming = keyof typeof templateSuffixes;

/** Of vCenter's certificate. */
export interface Trust {
  thumbprint?: string;
  caBundle?: string;
}

export interface Installation {
  config: InstallConfig;
  infraId: string;
  namespace: string;
  managerNamespace: string;
  /** By server. */
  trusts: Record<string, Trust | undefined>;
  templateNaming: TemplateNaming;
}

/** Zones and identities belong to no namespace, and one management cluster installs many clusters. */
export function scopedName({ infraId }: Installation, name: string): string {
  return nameFrom(`${infraId}-${name}`);
}

export function ignitionSecretName({ infraId }: Pick<Installation, 'infraId'>, role: Role): string {
  return `${infraId}-${role}`;
}

export function placementName({ infraId }: Pick<Installation, 'infraId'>): string {
  return `${infraId}-masters`;
}

export function folderOf({ infraId }: Installation, { topology }: Domain): string {
  return topology.folder ?? cleanPath(`/${topology.datacenter}/vm/${infraId}`);
}

/** Undefined for a domain that names a template of the user's. */
export function importedTemplateName(
  { infraId, templateNaming }: Pick<Installation, 'infraId' | 'templateNaming'>,
  domain: Domain,
): string | undefined {
  return domain.topology.template ? undefined : `${infraId}-rhcos${templateSuffixes[templateNaming](domain)}`;
}
