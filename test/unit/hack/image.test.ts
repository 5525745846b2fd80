import assert from 'node:assert/strict';
import { chmodSync, mkdirSync, readFileSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { BUILD_STEPS, SETTINGS, SHIPPED } from '../../../hack/image/application.ts';
import { filesAt, tarOf } from '../../../hack/image/layer.ts';
import { requireFreeOrLayout, writeLayout } from '../../../hack/image/layout.ts';
import { NODE_VERSION } from '../../../hack/image/runtime.ts';
import { PROJECT_ROOT } from '../../../hack/sandbox/command.ts';
import { Workspace } from '../../../hack/sandbox/workspace.ts';

const read = (path: string) => readFileSync(join(PROJECT_ROOT, path), 'utf8');

describe('the Dockerfile', () => {
  const [, build = '', final = ''] = read('Dockerfile').split(/^(?=FROM )/m);
  const given = (instruction: string, stage = final): string[] =>
    stage.match(new RegExp(`(?<=^${instruction} ).*`, 'gm')) ?? [];

  it('builds with, and ships, the very Node that "npm run image" ships', () => {
    const base = `node:${NODE_VERSION}-slim`;
    assert.deepEqual(given('FROM', read('Dockerfile')), [`${base} AS build`, base]);
  });

  it('starts a container as "npm run image" does', () => {
    assert.deepEqual(
      {
        User: given('USER').at(-1),
        WorkingDir: given('WORKDIR').at(-1),
        // The base image sets a PATH that has this folder.
        Env: ['PATH=/usr/local/bin', ...given('ENV')],
        Entrypoint: JSON.parse(given('ENTRYPOINT').at(-1)!),
        Cmd: JSON.parse(given('CMD').at(-1)!),
      },
      SETTINGS,
    );
  });

  it('builds and ships the same files', () => {
    const steps = given('RUN', build).flatMap((line) => line.split(' && '));
    assert.deepEqual(steps, [...BUILD_STEPS, 'chmod -R go=rX .']);
    assert.deepEqual(given('RUN'), []);
    assert.deepEqual(
      given('COPY').toSorted(),
      SHIPPED.map((path) => `--from=build /app/${path} ${path}`).toSorted(),
    );
  });

  it("has the Deployment's user, whose file system is read-only", () => {
    const { securityContext, containers } = parse(read('config/manager/deployment.yaml')).spec.template.spec;
    assert.equal(`${securityContext.runAsUser}:${securityContext.runAsGroup}`, SETTINGS.User);
    assert.equal(containers[0].securityContext.readOnlyRootFilesystem, true);
  });
});

describe('an image layout', () => {
  let workspace: Workspace;
  beforeEach(() => void (workspace = new Workspace()));
  afterEach(() => workspace.close());

  it("has a digest that follows the files' contents, and not their order, dates or umask", async () => {
    const digestOf = async (folder: string, names: string[], mode: number, content: string) => {
      mkdirSync(workspace.path(folder), { mode: mode | 0o100 });
      symlinkSync('a', workspace.path(`${folder}/link`));
      for (const name of names) {
        const path = workspace.write(`${folder}/${name}`, content);
        chmodSync(path, mode);
        utimesSync(path, mode, mode);
      }
      const layers = [await tarOf(await filesAt(workspace.path(folder), 'app'))];
      return writeLayout(workspace.path('layout'), { tag: 'v1', settings: {}, layers });
    };
    const first = await digestOf('first', ['a', 'b'], 0o600, 'text');
    assert.equal(await digestOf('second', ['b', 'a'], 0o664, 'text'), first);
    assert.notEqual(await digestOf('third', ['a', 'b'], 0o600, 'other'), first);
  });

  it('is not written among other files', () => {
    requireFreeOrLayout(workspace.directory);
    workspace.write('index.json', 'mine');
    assert.throws(() => requireFreeOrLayout(workspace.directory), /name a new or empty folder/);
  });
});
