// cluster-api-operator's CRD, read from the pinned Go module. Nothing of the operator is built.
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cached, digestGoModule } from './cache.ts';
import { PROJECT_ROOT } from './command.ts';
import { go } from './tools.ts';

const PINS = join(PROJECT_ROOT, 'hack/tools/cluster-api-operator');
const DEFINITION = 'operator.cluster.x-k8s.io_infrastructureproviders.yaml';

/** The path of the CRD of InfrastructureProvider. */
export async function operatorDefinition(): Promise<string> {
  const entry = await cached(`operator-release-${await digestGoModule(PINS)}`, async (directory) => {
    const download = await go(PINS, ['mod', 'download', '-json', 'sigs.k8s.io/cluster-api-operator']);
    const { Dir: module } = JSON.parse(download) as { Dir: string };
    await writeFile(
      join(directory, DEFINITION),
      await readFile(join(module, 'config/crd/bases', DEFINITION)),
    );
  });
  return join(entry, DEFINITION);
}
