import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { vimTypeFiles } from '../../hack/generate/vim-types.ts';

describe('the generated vSphere types', () => {
  it("are what govmomi's descriptions give today", async function () {
    // Go may have to compile govmomi first.
    this.timeout(10 * 60_000);
    const files = Object.entries(await vimTypeFiles());
    assert.equal(files.length, 2);
    for (const [path, expected] of files) {
      const committed = await readFile(new URL(`../../${path}`, import.meta.url), 'utf8');
      assert.ok(committed === expected, `${path} is out of date: run npm run generate`);
    }
  });
});
