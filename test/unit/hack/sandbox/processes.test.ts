import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  MAX_LANES,
  messageOf,
  portsOfLane,
  run,
  startProcess,
  waitFor,
} from '../../../../hack/sandbox/processes.ts';

/** Zombies do not count: a container's first process may never collect them. */
async function isRunning(pid: number) {
  const table = await run({ command: 'ps', args: ['-A', '-o', 'pid=,stat='] });
  return new RegExp(`^\\s*${pid}\\s+[^Z\\s]`, 'm').test(table);
}

describe('sandbox processes', () => {
  let directory: string;
  beforeEach(() => (directory = mkdtempSync(join(tmpdir(), 'capv-ts-test-'))));
  afterEach(() => rmSync(directory, { recursive: true }));

  it('ends a child and a grandchild when their parent is killed', async () => {
    const childLog = join(directory, 'child.log');
    const child = { name: 'child', command: 'sh', args: ['-c', 'sleep 600 & echo $$ $!; wait'] };
    const module = new URL('../../../../hack/sandbox/processes.ts', import.meta.url);
    const script = `import { startProcess } from '${module.href}';
      await startProcess(${JSON.stringify({ ...child, logPath: childLog })});`;
    const parent = await startProcess({
      name: 'parent',
      command: process.execPath,
      args: ['--import=tsx', '--input-type=module', '--eval', script],
      logPath: join(directory, 'parent.log'),
      ready: () => readFileSync(childLog, 'utf8').endsWith('\n'),
    });
    const pids = readFileSync(childLog, 'utf8').trim().split(' ').map(Number);
    assert.deepEqual(await Promise.all(pids.map(isRunning)), [true, true]);

    await parent.kill();

    for (const pid of pids) await waitFor(`process ${pid} to end`, async () => !(await isRunning(pid)));
  });

  it('shows the end of the log when a start fails', async () => {
    await assert.rejects(
      startProcess({
        name: 'server',
        command: 'sh',
        args: ['-c', 'echo port in use >&2; exit 3'],
        logPath: join(directory, 'server.log'),
        ready: () => false,
      }),
      /server did not start: it exited with 3\n.*\nport in use/,
    );
  });

  it('passes arguments and input as they are', async () => {
    assert.equal(await run({ command: 'printf', args: ['%s', '$HOME "a b"'] }), '$HOME "a b"');
    assert.equal(await run({ command: 'cat' }, 'input'), 'input');
  });

  it('reports what a wait was for, and the last failure', async () => {
    const probe = () => Promise.reject(new Error('refused'));
    await assert.rejects(waitFor('the server', probe, 0), /gave up waiting for the server.*: refused/);
  });
});

describe("the sandbox's ports", () => {
  it("are each lane's own, above those that fetch refuses and below Linux's ephemeral ones", () => {
    let taken = 10_080;
    for (let lane = 0; lane < MAX_LANES; lane++) {
      const { first, last } = portsOfLane(lane);
      assert.ok(taken < first && first < last, `lane ${lane} has ${first} to ${last}`);
      taken = last;
    }
    assert.ok(taken < 32_768, `the last port is ${taken}`);
  });
});

describe("the sandbox's messageOf", () => {
  it('says why a fetch failed', () => {
    const failure = new TypeError('fetch failed', { cause: new Error('bad port') });
    assert.equal(messageOf(failure), 'fetch failed: bad port');
  });
});
