// Finds the vCenters to report on, and samples each.
import { distinct } from '../../../../api/distinct.ts';
import type { VCenterFlags } from '../../connection-flags.ts';
import { withConnection } from '../../vcenters.ts';
import type { DoctorFlags } from '../command.ts';
import { examine } from '../examination.ts';
import { withInputs } from '../inputs.ts';
import { type Sample, takeSample } from './sample.ts';

export interface Survey {
  samples: Sample[];
  /** Why a login failed. It is for the user, and not for the report. */
  failures: string[];
}

export async function surveyServer(flags: VCenterFlags): Promise<Survey> {
  return { samples: [await withConnection(flags, takeSample)], failures: [] };
}

/** Each vCenter that the files or the live cluster use, under the first account that it lets in. */
export function surveyInputs(paths: readonly string[], flags: DoctorFlags): Promise<Survey> {
  return withInputs(paths, flags, async ({ scene }) => {
    if (!scene)
      throw new Error('an object in the files is malformed: run this without --report to see which');
    const { logins, vms } = await examine(scene, false);
    const connections = logins.flatMap(({ vcenter }) => vcenter?.connection ?? []);
    const samples: Sample[] = [];
    for (const connection of distinct(connections.toReversed(), ({ origin }) => origin)) {
      const known = vms.flatMap(({ vcenter, ownership }) =>
        vcenter?.connection.origin === connection.origin && ownership?.kind === 'owned'
          ? ownership.vm.ref
          : [],
      );
      samples.push(await takeSample(connection, known));
    }
    return { samples, failures: [...new Set(logins.flatMap(({ failure }) => failure?.message ?? []))] };
  });
}
