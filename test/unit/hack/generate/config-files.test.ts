import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { configFiles, generatedFolders } from '../../../../hack/generate/config-files.ts';

const root = new URL('../../../../', import.meta.url);

describe('generated configuration', () => {
  it('is up to date, with nothing left over', () => {
    const wanted = configFiles();
    const present = generatedFolders.flatMap((folder) =>
      readdirSync(new URL(folder, root)).map((name) => `${folder}/${name}`),
    );
    assert.deepEqual(present.toSorted(), Object.keys(wanted).toSorted(), 'run `npm run generate`');
    const stale = present.filter((path) => readFileSync(new URL(path, root), 'utf8') !== wanted[path]);
    assert.deepEqual(stale, [], `run \`npm run generate\` to refresh ${stale.join(', ')}`);
  });
});
