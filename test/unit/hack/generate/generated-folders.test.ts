import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { configFiles, generatedFolders } from '../../../../hack/generate/config-files.ts';
import { referenceFiles, referenceFolder } from '../../../../hack/generate/reference.ts';

const root = new URL('../../../../', import.meta.url);

for (const [name, folders, generate] of [
  ['generated configuration', generatedFolders, configFiles],
  ['the API reference', [referenceFolder], referenceFiles],
] as const) {
  describe(name, () => {
    it('is up to date, with nothing left over', () => {
      const wanted = generate();
      const present = folders.flatMap((folder) =>
        readdirSync(new URL(folder, root)).map((file) => `${folder}/${file}`),
      );
      assert.deepEqual(present.toSorted(), Object.keys(wanted).toSorted(), 'run `npm run generate`');
      const stale = present.filter((path) => readFileSync(new URL(path, root), 'utf8') !== wanted[path]);
      assert.deepEqual(stale, [], `run \`npm run generate\` to refresh ${stale.join(', ')}`);
    });
  });
}
