import type { Command } from 'commander';
import { addClusterFlags, type ClusterFlags } from '../connection-flags.ts';
import { finish, outputOption, print } from '../output.ts';
import { reportLines } from './report.ts';

export interface DoctorFlags extends ClusterFlags {
  returnToGoCapv?: boolean;
}

const help = `
With files, no cluster is read unless --kubeconfig or --context is given, and a VSphereCluster
without identityRef logs in with VSPHERE_USERNAME and VSPHERE_PASSWORD.

Examples:
  clusterctl generate cluster demo --kubernetes-version v1.34.3 | capv-ts doctor -
  capv-ts doctor --namespace prod -o json`;

export function addDoctorCommand(program: Command): void {
  addClusterFlags(program.command('doctor'), 'all of a cluster; "default" in files')
    .description('check manifests or a live management cluster against vCenter, changing nothing')
    .argument('[path...]', 'manifest files, folders or - (default: the live cluster)')
    .option('--return-to-go-capv', 'fail on what would block a return to Go CAPV')
    .addOption(outputOption())
    .addHelpText('after', help)
    .action((paths: string[], flags: DoctorFlags & { output: string }) =>
      finish(async () => {
        const { diagnose } = await import('./diagnose.ts');
        const report = await diagnose(paths, flags);
        await print(flags.output, report, (paint) => reportLines(report, paint));
        return report.ok ? 0 : 1;
      }),
    );
}
