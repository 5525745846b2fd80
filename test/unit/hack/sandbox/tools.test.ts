import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cached } from '../../../../hack/sandbox/cache.ts';
import { PROJECT_ROOT } from '../../../../hack/sandbox/command.ts';
import { run, waitFor } from '../../../../hack/sandbox/processes.ts';
import { chooseClusterApi, CLUSTER_API_SERIES, isAtLeast } from '../../../../hack/sandbox/tools.ts';
import { Workspace } from '../../../../hack/sandbox/workspace.ts';
import { saveEnvironment } from '../../../fixtures/environment.ts';

describe('sandbox tools', () => {
  it('pin each supported series of Cluster API, and refuse another', () => {
    for (const series of Object.keys(CLUSTER_API_SERIES)) {
      const goMod = readFileSync(join(chooseClusterApi(series).pins, 'go.mod'), 'utf8');
      assert.equal(/sigs\.k8s\.io\/cluster-api v(\d+\.\d+)/.exec(goMod)?.[1], series);
    }
    assert.throws(() => chooseClusterApi('1.12'), /CAPV_TS_CLUSTER_API is "1.12": set it to 1.13 or 1.14/);
  });

  const restoreEnvironment = saveEnvironment();
  let workspace: Workspace;
  beforeEach(() => {
    workspace = new Workspace();
    process.env['CAPV_TS_CACHE'] = workspace.path('cache');
  });
  afterEach(async () => {
    restoreEnvironment();
    await workspace.close();
  });

  /** Looks a tool up on a machine that has nothing but the folder `assets`. */
  function lookUp(name: string) {
    const script = `import { toolPath } from './hack/sandbox/tools.ts';
      console.log(await toolPath('${name}').catch((error) => error.message));`;
    return run({
      command: process.execPath,
      args: ['--import=tsx', '--input-type=module', '--eval', script],
      cwd: PROJECT_ROOT,
      env: { PATH: '', KUBEBUILDER_ASSETS: workspace.path('assets') },
    });
  }

  function provide(name: string, version: string) {
    mkdirSync(workspace.path('assets'));
    writeFileSync(workspace.path(`assets/${name}`), `#!/bin/sh\necho ${version}`, { mode: 0o755 });
  }

  for (const [output, oldest, expected] of [
    ['Kubernetes v1.34.3', '1.33', true],
    ['Client Version: v1.33.0\nKustomize Version: v5.5.0', '1.33', true],
    ['Client Version: v1.9.0\nKustomize Version: v5.5.0', '1.33', false],
    ['go version go1.100.1 linux/amd64', '1.26', true],
    ['', '1.26', false],
  ] as const) {
    it(`${expected ? 'takes' : 'refuses'} ${JSON.stringify(output)} for ${oldest}`, () => {
      assert.equal(isAtLeast(output, oldest), expected);
    });
  }

  it('takes a suitable program from KUBEBUILDER_ASSETS', async () => {
    provide('kubectl', 'v1.35.0');
    assert.equal(await lookUp('kubectl'), `${workspace.path('assets/kubectl')}\n`);
  });

  it('passes over an old program, and says in one line how to get one', async () => {
    provide('kubectl', 'v1.30.0');
    assert.match(await lookUp('kubectl'), /^kubectl is missing: install micromamba .*\n$/);
  });

  it('says in one line how to get Go', async () => {
    assert.match(
      await lookUp('clusterctl'),
      /^go is missing: install micromamba .* or put go 1.26 or newer on PATH\n$/,
    );
  });

  it('gives concurrent runs one whole cache entry', async () => {
    const fill = (owner: string) => async (directory: string) => {
      writeFileSync(join(directory, 'a'), owner);
      await new Promise(setImmediate);
      writeFileSync(join(directory, 'b'), owner);
    };
    const [first, second] = await Promise.all([cached('tool', fill('1')), cached('tool', fill('2'))]);
    assert.equal(first, second);
    assert.equal(readFileSync(join(first, 'a'), 'utf8'), readFileSync(join(first, 'b'), 'utf8'));
    assert.deepEqual(readdirSync(workspace.path('cache')), ['tool']);
  });

  it('keeps nothing of an install that is killed', async () => {
    const script = `import { cached } from './hack/sandbox/cache.ts';
      await cached('tool', async () => process.kill(process.pid, 'SIGKILL'));`;
    const args = ['--import=tsx', '--input-type=module', '--eval', script];
    await assert.rejects(run({ command: process.execPath, args, cwd: PROJECT_ROOT }), /exited with SIGKILL/);
    await waitFor('the cache to be empty', () => readdirSync(workspace.path('cache')).length === 0);
  });

  it('caches nothing of a failed install', async () => {
    await assert.rejects(
      cached('tool', () => Promise.reject(new Error('disk full'))),
      /disk full/,
    );
    assert.deepEqual(readdirSync(workspace.path('cache')), []);
  });
});
