import { z } from 'zod';
import { additions } from '../../api/conversion/additions.ts';
import { convertibleKinds } from '../../api/conversion/kinds.ts';
import { labels } from '../../api/names.ts';
import type { KubeObject, Resource } from '../../api/objects.ts';
import {
  externalControlPlanes,
  externalControlPlaneSchema,
} from '../../api/v1beta2/external-control-plane.ts';
import { vsphereClusters, vsphereClusterSchema } from '../../api/v1beta2/vsphere-cluster.ts';
import {
  vsphereClusterIdentities,
  vsphereClusterIdentitySchema,
} from '../../api/v1beta2/vsphere-cluster-identity.ts';
import {
  vsphereClusterTemplates,
  vsphereClusterTemplateSchema,
} from '../../api/v1beta2/vsphere-cluster-template.ts';
import {
  vsphereDeploymentZones,
  vsphereDeploymentZoneSchema,
} from '../../api/v1beta2/vsphere-deployment-zone.ts';
import {
  vsphereFailureDomains,
  vsphereFailureDomainSchema,
} from '../../api/v1beta2/vsphere-failure-domain.ts';
import { vsphereMachines, vsphereMachineSchema } from '../../api/v1beta2/vsphere-machine.ts';
import {
  vsphereMachineTemplates,
  vsphereMachineTemplateSchema,
} from '../../api/v1beta2/vsphere-machine-template.ts';
import { vspherePlacements, vspherePlacementSchema } from '../../api/v1beta2/vsphere-placement.ts';
import { vsphereVMs, vsphereVMSchema } from '../../api/v1beta2/vsphere-vm.ts';

type JsonSchema = z.core.JSONSchema.JSONSchema;

interface Column {
  name: string;
  type: string;
  jsonPath: string;
  priority?: number;
}

interface Kind {
  resource: Resource<KubeObject>;
  schema: z.ZodObject;
  columns: Column[];
  crdLabels?: Record<string, string>;
}

// How the API server reaches the manager's webhooks, and comes to trust them.
const namespace = 'capv-system';

export const caInjection = { 'cert-manager.io/inject-ca-from': `${namespace}/capv-serving-cert` };

export function clientConfig(path: string): object {
  return { service: { name: 'capv-webhook-service', namespace, path } };
}

export const providerLabels = { [labels.provider]: 'infrastructure-vsphere' };

const column = (name: string, jsonPath: string, type = 'string'): Column => ({ name, type, jsonPath });
/** A column that only `kubectl get -o wide` shows. */
const wide = (...parts: Parameters<typeof column>): Column => ({ ...column(...parts), priority: 1 });
const condition = (type: string, field: string): string =>
  `.status.conditions[?(@.type=="${type}")].${field}`;

const cluster = column('Cluster', `.metadata.labels['${labels.clusterName.replaceAll('.', '\\.')}']`);
const summary = (type: string): Column[] => [
  column(type, condition(type, 'status')),
  column('Reason', condition(type, 'reason')),
];
const details = (type: string): Column[] => [
  wide('Paused', condition('Paused', 'status')),
  wide('Message', condition(type, 'message')),
];

const vmSummary = [
  column('Ready', condition('Ready', 'status')),
  // Ready follows this condition alone, and its own reason says no more than its status.
  column('Reason', condition('VirtualMachineProvisioned', 'reason')),
];
/** These come from the status, since the spec says neither what a zone has supplied nor what has become of the VM. */
const vmAsSeen = [
  wide('Template', '.status.virtualMachine.template'),
  wide('CPUs', '.status.virtualMachine.numCPUs', 'integer'),
  wide('MemoryMiB', '.status.virtualMachine.memoryMiB', 'integer'),
  wide('Drift', condition('VirtualMachineUnchanged', 'reason')),
];

/** Without this label, `clusterctl move` would leave behind a kind that no Cluster owns. */
const movedWithWhatItOwns = { [labels.moveHierarchy]: '' };

const kinds: Kind[] = [
  {
    resource: externalControlPlanes,
    schema: externalControlPlaneSchema,
    columns: [cluster, ...summary('Available'), ...details('Available')],
  },
  {
    resource: vsphereClusterIdentities,
    schema: vsphereClusterIdentitySchema,
    columns: [...summary('Available'), column('Secret', '.spec.secretName'), ...details('Available')],
    crdLabels: movedWithWhatItOwns,
  },
  {
    resource: vsphereClusters,
    schema: vsphereClusterSchema,
    columns: [
      cluster,
      ...summary('Ready'),
      column('Server', '.spec.server'),
      column('Endpoint', '.spec.controlPlaneEndpoint.host'),
      wide('vCenter', '.status.vCenterVersion'),
      ...details('Ready'),
    ],
  },
  {
    resource: vsphereClusterTemplates,
    schema: vsphereClusterTemplateSchema,
    columns: [column('Server', '.spec.template.spec.server')],
  },
  {
    resource: vsphereDeploymentZones,
    schema: vsphereDeploymentZoneSchema,
    columns: [
      ...summary('Ready'),
      column('Cordoned', '.spec.cordoned', 'boolean'),
      column('Remaining', '.status.remainingMachines', 'integer'),
      column('Domain', '.spec.failureDomain'),
      column('Server', '.spec.server'),
      ...details('Ready'),
    ],
    crdLabels: movedWithWhatItOwns,
  },
  {
    resource: vsphereFailureDomains,
    schema: vsphereFailureDomainSchema,
    columns: [
      column('Region', '.spec.region.name'),
      column('Zone', '.spec.zone.name'),
      column('Datacenter', '.spec.topology.datacenter'),
    ],
  },
  {
    resource: vsphereMachines,
    schema: vsphereMachineSchema,
    columns: [
      cluster,
      ...vmSummary,
      column('Address', '.status.addresses[0].address'),
      wide('Zone', '.status.failureDomain'),
      ...vmAsSeen,
      wide('ProviderID', '.spec.providerID'),
      ...details('Ready'),
    ],
  },
  {
    resource: vsphereMachineTemplates,
    schema: vsphereMachineTemplateSchema,
    columns: [
      column('Template', '.spec.template.spec.template'),
      column('CPUs', '.spec.template.spec.numCPUs', 'integer'),
      column('MemoryMiB', '.spec.template.spec.memoryMiB', 'integer'),
    ],
  },
  {
    resource: vspherePlacements,
    schema: vspherePlacementSchema,
    columns: [column('Cluster', '.spec.clusterName'), ...summary('Ready'), ...details('Ready')],
  },
  {
    resource: vsphereVMs,
    schema: vsphereVMSchema,
    columns: [
      cluster,
      ...vmSummary,
      column('Address', '.status.addresses[0]'),
      column('Host', '.status.host'),
      ...vmAsSeen,
      wide('BiosUUID', '.status.virtualMachine.biosUUID'),
      ...details('Ready'),
    ],
  },
];

/** The CRDs, by file name. */
export function customResourceDefinitions(): Record<string, object> {
  return Object.fromEntries(kinds.map((kind) => [`${kind.resource.plural}.yaml`, definitionOf(kind)]));
}

function definitionOf({ resource, schema, columns, crdLabels }: Kind): object {
  const { group, version, kind, plural, namespaced } = resource;
  const v1beta1 = convertibleKinds.find((each) => each.resource === resource)?.v1beta1;
  const structure = structuralSchemaOf(schema);
  const age = column('Age', '.metadata.creationTimestamp', 'date');
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {
      name: `${plural}.${group}`,
      labels: {
        ...providerLabels,
        ...crdLabels,
        ...(v1beta1 && { 'cluster.x-k8s.io/v1beta1': 'v1beta1' }),
        'cluster.x-k8s.io/v1beta2': version,
      },
      ...(v1beta1 && { annotations: caInjection }),
    },
    spec: {
      group,
      names: {
        kind,
        listKind: `${kind}List`,
        plural,
        singular: kind.toLowerCase(),
        categories: ['cluster-api'],
      },
      scope: namespaced ? 'Namespaced' : 'Cluster',
      ...(v1beta1 && {
        conversion: {
          strategy: 'Webhook',
          webhook: { conversionReviewVersions: ['v1'], clientConfig: clientConfig('/convert') },
        },
      }),
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          ...('status' in schema.shape && { subresources: { status: {} } }),
          additionalPrinterColumns: [...columns, age],
          schema: { openAPIV3Schema: structure },
        },
        ...(v1beta1
          ? [
              {
                name: 'v1beta1',
                served: true,
                storage: false,
                deprecated: true,
                ...('status' in v1beta1.shape && { subresources: { status: {} } }),
                additionalPrinterColumns: [
                  ...columns.filter((each) => !showsAddition(kind, each)).map(inV1beta1),
                  age,
                ],
                schema: { openAPIV3Schema: describedLike(structuralSchemaOf(v1beta1), structure) },
              },
            ]
          : []),
      ],
    },
  };
}

/** v1beta1 lacks our additions, so such a column would be empty there whatever the object has. */
function showsAddition(kind: string, { jsonPath }: Column): boolean {
  return (additions[kind] ?? []).some(
    ({ path, isMadeOptional }) => !isMadeOptional && `${jsonPath}.`.startsWith(`.${path}.`),
  );
}

function inV1beta1({ jsonPath, ...rest }: Column): Column {
  return { ...rest, jsonPath: jsonPath.replace('.status.conditions', '.status.v1beta2.conditions') };
}

/** Gives each field that has no description that of its namesake in `model`. */
function describedLike(schema: JsonSchema, model: JsonSchema = {}): JsonSchema {
  const { items, properties } = schema;
  const described = (field: unknown, like: unknown): JsonSchema =>
    describedLike(field as JsonSchema, like as JsonSchema | undefined);
  return {
    ...schema,
    description: schema.description ?? model.description,
    ...(items && { items: described(items, model.items) }),
    ...(properties && {
      properties: Object.fromEntries(
        Object.entries(properties).map(([name, field]) => [name, described(field, model.properties?.[name])]),
      ),
    }),
  };
}

function structuralSchemaOf(schema: z.ZodObject): JsonSchema {
  // Metadata is required in our types, but the API server checks it itself.
  const root = schema.partial({ metadata: true });
  const converted = z.toJSONSchema(root, {
    target: 'openapi-3.0',
    io: 'input',
    unrepresentable: 'any',
    override({ jsonSchema }) {
      // zod bounds every integer by what JavaScript can hold; `format` says that to Kubernetes.
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      // Go's regular expressions need no escape before a slash.
      if (jsonSchema.pattern) jsonSchema.pattern = jsonSchema.pattern.replaceAll('\\/', '/');
    },
  });
  return { description: schema.description, ...converted };
}
