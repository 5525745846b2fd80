// OpenShift's CRDs and Machine API's roles, read from the pinned Go modules.
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { cached, digest, digestGoModule } from '../cache.ts';
import type { AnyObject } from '../resources.ts';
import { go, MACHINE_API, MACHINE_API_PINS } from '../tools.ts';

/** Only TechPreviewNoUpgrade has `authoritativeAPI` and host-group failure domains. */
export type FeatureSet = 'Default' | 'TechPreviewNoUpgrade';

const API = 'github.com/openshift/api';

function filesOf(featureSet: FeatureSet): Record<string, string[]> {
  const crd = (folder: string, name: string): string =>
    `${folder}/zz_generated.crd-manifests/0000_10_${name}.crd.yaml`;
  return {
    [API]: [
      crd('config/v1', `config-operator_01_infrastructures-${featureSet}`),
      crd('config/v1', 'config-operator_01_dnses'),
      crd('machine/v1beta1', `machine-api_01_machines-${featureSet}`),
      crd('machine/v1beta1', `machine-api_01_machinesets-${featureSet}`),
      crd('machine/v1beta1', 'machine-api_01_machinehealthchecks'),
      crd('machine/v1', `control-plane-machine-set_01_controlplanemachinesets-${featureSet}`),
    ],
    [MACHINE_API]: ['install/0000_30_machine-api-operator_09_rbac.yaml'],
  };
}

export async function openShiftObjects(featureSet: FeatureSet): Promise<AnyObject[]> {
  const files = filesOf(featureSet);
  const key = digest([await digestGoModule(MACHINE_API_PINS), JSON.stringify(files)]);
  const entry = await cached(`openshift-release-${key}`, async (directory) => {
    const documents = [];
    for (const [module, paths] of Object.entries(files)) {
      const download = await go(MACHINE_API_PINS, ['mod', 'download', '-json', module]);
      const { Dir: root } = JSON.parse(download) as { Dir: string };
      for (const path of paths)
        documents.push(...parseAllDocuments(await readFile(join(root, path), 'utf8')));
    }
    await writeFile(join(directory, 'objects.json'), JSON.stringify(documents));
  });
  const objects = JSON.parse(await readFile(join(entry, 'objects.json'), 'utf8')) as (AnyObject | null)[];
  return objects.filter((object) => object !== null);
}
