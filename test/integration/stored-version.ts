import { convertibleKinds } from '../../api/conversion/kinds.ts';
import { infrastructureGroup } from '../../api/names.ts';
import { waitFor } from '../../hack/sandbox/processes.ts';
import { crds } from '../../hack/sandbox/resources.ts';
import type { Sandbox } from '../../hack/sandbox/sandbox.ts';

const plurals = convertibleKinds.map(({ resource }) => resource.plural);

/** Changes the version in which Go CAPV's kinds are written from now on. */
export async function store({ client, kubectl }: Sandbox, version: 'v1beta1' | 'v1beta2') {
  const hashes = async () =>
    JSON.parse(await kubectl(['get', '--raw', `/apis/${infrastructureGroup}/v1beta2`]))
      .resources.filter(({ name }: any) => plurals.includes(name))
      .map(({ storageVersionHash }: any) => storageVersionHash) as string[];
  const previous = await hashes();
  for (const plural of plurals) {
    const name = { name: `${plural}.${infrastructureGroup}` };
    const { spec } = (await client.get(crds, name))!;
    const versions = spec.versions.map((each) => ({ ...each, storage: each['name'] === version }));
    await client.patch(crds, name, { spec: { versions } });
  }
  await waitFor(`${version} to be stored`, async () =>
    (await hashes()).every((hash) => !previous.includes(hash)),
  );
}
