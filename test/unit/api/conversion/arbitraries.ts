// Objects made from the schemas of the generated CRDs, so that a new field is tested without being named.
import fc from 'fast-check';
import { customResourceDefinitions } from '../../../../hack/generate/crds.ts';

const samples = ['', 'a', 'b', 'Secret', '2Gi', 'constructor', 'é "\n'];
const keys = fc.constantFrom('a', 'b', 'x.io/y', 'constructor');

export function schemaOf(kind: string, version: string): any {
  const { spec } = (Object.values(customResourceDefinitions()) as any[]).find(
    (crd) => crd.spec.names.kind === kind,
  );
  return spec.versions.find(({ name }: any) => name === version).schema.openAPIV3Schema;
}

/** Few distinct values, so that zero values and equal list items are common. */
function valuesOf(schema: any, name = ''): fc.Arbitrary<any> {
  if (name === 'guestSoftPowerOffTimeout') return fc.constantFrom('', '0s', '1.5s', '90s', '5m0s', '1h2m');
  if (schema.enum) return fc.constantFrom(...schema.enum);
  if (schema.anyOf) return fc.constantFrom(0, 3, '2Gi', '0');
  if (schema.format === 'date-time') return fc.constant('2026-01-02T03:04:05Z');
  switch (schema.type) {
    case 'boolean':
      return fc.boolean();
    case 'integer':
      return fc.constantFrom(
        ...[0, 1, 2, 61, 3600, schema.minimum ?? 0].filter(
          (n) => n >= (schema.minimum ?? 0) && n <= (schema.maximum ?? n),
        ),
      );
    case 'string':
      return fc.constantFrom(
        ...samples.filter(
          (text) => text.length >= (schema.minLength ?? 0) && new RegExp(schema.pattern ?? '').test(text),
        ),
      );
    case 'array': {
      const [key] = schema['x-kubernetes-list-map-keys'] ?? [];
      const size = { minLength: schema.minItems ?? 0, maxLength: 3 };
      const items = valuesOf(schema.items);
      return key
        ? fc.uniqueArray(items, { ...size, selector: (item: any) => item[key] })
        : fc.array(items, size);
    }
    default: {
      if (!schema.properties)
        return fc.dictionary(keys, valuesOf(schema.additionalProperties), { maxKeys: 2 });
      const fields = Object.entries(schema.properties).map(([key, field]) => [key, valuesOf(field, key)]);
      return fc
        .record(Object.fromEntries(fields), { requiredKeys: schema.required ?? [] })
        .filter((object) => Object.keys(object).length >= (schema.minProperties ?? 0));
    }
  }
}

export function objectsOf(kind: string, version: string): fc.Arbitrary<any> {
  const { spec, status } = schemaOf(kind, version).properties;
  const content = valuesOf({ properties: { spec, ...(status && { status }) }, required: ['spec'] });
  return fc.tuple(content, fc.constantFrom({}, { annotations: { note: 'kept' } })).map(([fields, marks]) =>
    JSON.parse(
      JSON.stringify({
        apiVersion: `infrastructure.cluster.x-k8s.io/${version}`,
        kind,
        metadata: { name: 'n', namespace: 'ns', ...marks },
        ...fields,
      }),
    ),
  );
}

/** Paths of fields that the schema lacks, and of optional ones whose zero value it refuses. */
export function misfits(schema: any, value: any, path = ''): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => misfits(schema.items, item, `${path}[]`));
  if (!schema.properties) return [];
  return Object.entries<any>(value).flatMap(([name, member]) => {
    const field = schema.properties[name];
    const refused =
      !field ||
      (!schema.required?.includes(name) &&
        ((member === '' && (field.minLength || field.enum)) ||
          (member === 0 && field.minimum > 0) ||
          (JSON.stringify(member) === '[]' && field.minItems) ||
          (JSON.stringify(member) === '{}' && field.required)));
    const isHollow = field?.minProperties && JSON.stringify(member) === '{}';
    return refused || isHollow ? `${path}.${name}` : misfits(field, member, `${path}.${name}`);
  });
}
