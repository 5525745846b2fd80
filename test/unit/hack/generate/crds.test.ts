import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { additions } from '../../../../api/conversion/additions.ts';
import { customResourceDefinitions } from '../../../../hack/generate/crds.ts';

const reference = new URL('../../../../../shared/schemas/capv/', import.meta.url);
const definitions = Object.values(customResourceDefinitions()) as any[];

/** The schema of the object that holds a field, and the field's name. */
function holderOf(schema: any, path: string): [any, string] {
  const steps = path.split('.');
  const below = (parent: any, step: string) =>
    step.endsWith('[]') ? parent.properties[step.slice(0, -2)].items : parent.properties[step];
  return [steps.slice(0, -1).reduce(below, schema), steps.at(-1)!];
}

function requireAgain(schema: any, path: string): void {
  const [holder, name] = holderOf(schema, path);
  holder.required = [...((holder.required ?? []) as string[]), name].toSorted();
}

/** Everything in a schema but its descriptions and the order of `required`. */
function structure({ properties, items, additionalProperties, required, ...rest }: any): any {
  delete rest.description;
  return {
    ...rest,
    ...(required && { required: required.toSorted() }),
    ...(additionalProperties && { additionalProperties: structure(additionalProperties) }),
    ...(items && { items: structure(items) }),
    ...(properties && {
      properties: Object.fromEntries(
        Object.entries(properties).map(([name, field]) => [name, structure(field)]),
      ),
    }),
  };
}

function contract({ group, names, scope, versions }: any, version = 'v1beta2') {
  const {
    served,
    storage,
    deprecated,
    subresources = {},
    schema,
  } = versions.find(({ name }: any) => name === version);
  return {
    group,
    names,
    scope,
    served,
    storage,
    deprecated,
    subresources,
    schema: structure(schema.openAPIV3Schema),
  };
}

function undescribed(schema: any, path: string): string[] {
  return Object.entries<any>((schema.items ?? schema).properties ?? {}).flatMap(([name, field]) => [
    ...(field.description ? [] : [`${path}.${name}`]),
    ...undescribed(field, `${path}.${name}`),
  ]);
}

describe('CRDs', () => {
  it("describe every field but metadata, which is the API server's", () => {
    for (const { schema } of definitions.flatMap(({ spec }) => spec.versions))
      assert.deepEqual(undescribed(schema.openAPIV3Schema, ''), ['.metadata']);
  });

  it('name both contracts, and a conversion webhook that gets its CA injected', () => {
    for (const { metadata, spec } of definitions.filter(({ spec }) => spec.versions.length > 1)) {
      for (const version of ['v1beta1', 'v1beta2'])
        assert.equal(metadata.labels[`cluster.x-k8s.io/${version}`], version);
      assert.equal(metadata.annotations['cert-manager.io/inject-ca-from'], 'capv-system/capv-serving-cert');
      assert.equal(spec.conversion.webhook.clientConfig.service.path, '/convert');
    }
  });

  const columns = definitions.flatMap(({ spec }) =>
    spec.versions.flatMap(({ name, schema, additionalPrinterColumns }: any) =>
      additionalPrinterColumns.map((column: any) => ({
        ...column,
        kind: spec.names.kind,
        label: `${spec.names.kind} ${name} ${column.name}`,
        root: schema.openAPIV3Schema,
      })),
    ),
  );

  it('have only columns that their version can fill', () => {
    const unfilled = columns.filter(({ jsonPath, root, type }) => {
      const steps: string[] = jsonPath
        .replaceAll(/\[.*?\]/g, '[]')
        .split('.')
        .slice(1);
      const below = (parent: any, step: string) =>
        step.endsWith('[]') ? parent?.properties[step.slice(0, -2)]?.items : parent?.properties[step];
      return steps[0] !== 'metadata' && steps.reduce(below, root)?.type !== type;
    });
    assert.deepEqual(
      unfilled.map(({ label }) => label),
      [],
    );
  });

  it("show nothing of a machine's spec as if it were the VM, but the providerID that names its Node", () => {
    const ofMachines = columns.filter(({ kind }) => ['VSphereMachine', 'VSphereVM'].includes(kind));
    const fromSpec = ofMachines.map(({ jsonPath }) => jsonPath).filter((path) => path.startsWith('.spec'));
    assert.deepEqual([...new Set(fromSpec)], ['.spec.providerID']);
  });

  if (!existsSync(reference)) {
    it.skip("match Go CAPV's (skipped: ../shared/schemas/capv is absent)");
    return;
  }
  for (const file of readdirSync(reference)) {
    const crd = JSON.parse(readFileSync(new URL(file, reference), 'utf8'));
    const theirs = contract(crd.spec);
    const { kind } = theirs.names;
    it(`match Go CAPV's ${kind} in v1beta1`, () => {
      const ours = definitions.find(({ spec }) => spec.names.kind === kind);
      const older = contract(ours.spec, 'v1beta1');
      for (const { path, isMadeOptional } of additions[kind] ?? [])
        if (isMadeOptional) requireAgain(older.schema, path);
      assert.deepEqual(older, contract(crd.spec, 'v1beta1'));
    });
    it(`match Go CAPV's ${kind}, but for our additions`, () => {
      const ours = contract(definitions.find(({ spec }) => spec.names.kind === kind).spec);
      for (const { path, isMadeOptional } of additions[kind] ?? []) {
        const [holder, name] = holderOf(ours.schema, path);
        assert.ok(name in holder.properties, `${path} is listed as an addition`);
        if (isMadeOptional) requireAgain(ours.schema, path);
        else delete holder.properties[name];
        if (path !== 'status') continue;
        assert.deepEqual(ours.subresources, { status: {} });
        ours.subresources = {};
      }
      assert.deepEqual(ours, theirs);
    });
  }
});
