// The checker as the runner sees it: takes the snapshots of a run, and hands them to the pure checks.
import type { Checker } from '../types.ts';
import { endStateOf } from './end-state.ts';
import { checkInvariants } from './invariants.ts';
import { checkSessions } from './sessions.ts';
import { takeSnapshot } from './snapshot.ts';
import { withoutUnrecordedModules } from './unrecorded-modules.ts';

/** What may be a name, or a part of a path. */
const names = /[\w.-]+/g;
/** A ServiceAccount's token, whoever's it is. */
const tokens = /eyJ[\w-]+\.eyJ[\w-]+\.[\w-]+/g;

export const check: Checker = async (run, scene) => {
  const { simulator, roleOf = (name) => name } = scene;
  const before = await takeSnapshot(scene);
  const rename = (line: string): string =>
    line.replace(names, (name) => roleOf(name)).replaceAll(run.id, 'RUN');
  return {
    endState: async () =>
      endStateOf(before, withoutUnrecordedModules(await takeSnapshot(scene), run.journal), rename),

    async findings(stopSubjects) {
      const after = await takeSnapshot(scene);
      const killed = run.subjects.flatMap(({ exits }) => exits).filter(({ signal }) => signal === 'SIGKILL');
      await stopSubjects();
      const logs = run.subjects.map((subject) => subject.log());
      const logged = logs.flatMap((log) => log.match(tokens) ?? []);
      const secrets = new Map([
        [simulator.password, 'the password of vCenter'],
        ...logged.map((token) => [token, 'a token'] as const),
      ]);
      return [
        ...checkInvariants({ before, after, logs, secrets }),
        ...checkSessions({
          before: before.sessions,
          settled: after.sessions,
          stopped: await simulator.sessions(),
          living: run.subjects.length,
          killed: killed.length,
        }),
      ].map((finding) => `${finding.check}: ${finding.message}`);
    },
  };
};
