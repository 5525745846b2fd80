import { PROJECT_ROOT, withProgress } from './command.ts';
import { run } from './processes.ts';

export async function buildProvider(): Promise<void> {
  await withProgress('Building the provider', () =>
    run({ command: 'npm', args: ['run', '--silent', 'build'], cwd: PROJECT_ROOT }),
  );
}
