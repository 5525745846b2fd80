import { createRequire } from 'node:module';
import { Command } from 'commander';
import { addConvertCommand } from './convert/command.ts';
import { addDoctorCommand } from './doctor/command.ts';
import { addImagesCommand } from './images/command.ts';
import { addInstallCommand } from './install/command.ts';
import { addManagerFlags, flagsWithoutEffect, type ManagerFlags } from './manager/flags.ts';
import { addManifestsCommand } from './manifests/command.ts';
import { addMigrateCommand } from './migrate/command.ts';
import { addOrphansCommand } from './orphans/command.ts';
import { addPlacementCommands } from './placement/command.ts';
import { addPrivilegesCommand } from './privileges/command.ts';
import { addRepairIpamCommand } from './repair-ipam/command.ts';
import { addStorageClassCommand } from './storage-class/command.ts';
import { addZonesCommand } from './zones/command.ts';

const usageExitCode = 2;
const { version, description } = createRequire(import.meta.url)('capv-ts/package.json') as Record<
  'version' | 'description',
  string
>;

export function createProgram(): Command {
  const program = new Command('capv-ts')
    .description(description)
    .version(version, '--version')
    .showHelpAfterError('Run it with --help to see what it takes.')
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : usageExitCode))
    .addHelpText('after', '\nExample:\n  capv-ts doctor cluster.yaml')
    .addHelpText('afterAll', '\nExit codes: 0 success, 1 failure, 2 wrong usage.');

  // Each command loads its own code, so that the light ones start fast.
  addManagerFlags(program.command('manager'))
    .description('run the controllers and webhooks')
    .addHelpText(
      'after',
      '\nExample:\n  capv-ts manager --leader-elect=false --webhook-cert-dir ./certs --diagnostics-address=0',
    )
    .action(async (flags: ManagerFlags, command: Command) => {
      const { runManager } = await import('./manager/run.ts');
      const exitCode = await runManager(flags, { version, ignoredFlags: flagsWithoutEffect(command) });
      // After a lost Lease, work that is still pending must not get the chance to finish.
      setImmediate(() => process.stderr.write('', () => process.exit(exitCode)));
    });

  addManifestsCommand(program);
  addDoctorCommand(program);
  addOrphansCommand(program);
  addPrivilegesCommand(program);
  addPlacementCommands(program);
  addZonesCommand(program);
  addImagesCommand(program);
  addStorageClassCommand(program);
  addConvertCommand(program);
  addMigrateCommand(program);
  addRepairIpamCommand(program);
  addInstallCommand(program);
  return program;
}
