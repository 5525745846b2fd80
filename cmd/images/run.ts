import { type ImportFlags, importImage } from '../../pkg/images/import.ts';
import { type ListFlags, listImages } from '../../pkg/images/list.ts';
import { print } from '../common/output.ts';
import { interruption, say } from '../common/progress.ts';
import { importLines } from './import-text.ts';
import { listLines } from './list-text.ts';

export async function runImport(file: string, flags: ImportFlags & { output: string }): Promise<number> {
  const report = await importImage(file, flags, { signal: interruption(), say });
  await print(flags.output, report, (paint) => importLines(report, paint));
  const failed = report.targets.filter(({ result }) => result === 'Failed').length;
  if (failed === 0) return 0;
  throw new Error(`${failed} of ${report.targets.length} failed. Run the command again to do what is left.`);
}

export async function runList(flags: ListFlags & { output: string }): Promise<number> {
  const list = await listImages(flags, say);
  await print(flags.output, list, (paint) => listLines(list, paint));
  if (list.failures.length === 0) return 0;
  const lines = list.failures.map(({ server, message }) => `${server}: ${message}`);
  throw new Error(['The list is incomplete:', ...lines].join('\n  '));
}
