import assert from 'node:assert/strict';
import { dirname } from 'node:path';
import { createCluster } from '../../../hack/sandbox/fixtures.ts';
import { answersOk } from '../../../hack/sandbox/health.ts';
import { type Command, startProcess } from '../../../hack/sandbox/processes.ts';
import { Workspace } from '../../../hack/sandbox/workspace.ts';
import type { useWorld } from '../controllers/world.ts';

export type World = ReturnType<typeof useWorld>;

/** Call in a `describe`. */
export function useWorkspace(): () => Workspace {
  let workspace: Workspace;
  before(() => void (workspace = new Workspace()));
  after(() => workspace.close());
  return () => workspace;
}

/** `folders` hold all that the arguments and variables name. */
type Launcher = (args: string[], env: NodeJS.ProcessEnv, folders: string[]) => Command;

/** With the sandbox's manager stopped, runs another in its place until it has made a VM. */
export async function assertMakesVm(world: World, launcher: Launcher): Promise<void> {
  const { args = [], env = {} } = world.manager.commandWith({});
  const manager = await startProcess({
    ...launcher(args.slice(args.indexOf('manager')), env, [world.directory, dirname(env.KUBECONFIG!)]),
    name: 'the installed manager',
    logPath: `${world.directory}/capv-ts.log`,
    ready: () => answersOk(`${world.manager.healthUrl}/readyz/caches`),
  });
  try {
    const { vm } = await world.provision(await createCluster(world));
    assert.equal(vm.powerState, 'poweredOn');
  } finally {
    await manager.stop();
  }
  assert.deepEqual(await manager.exited, { code: 0, signal: null });
}
