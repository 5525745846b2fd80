import { groupBy } from '../../common/collections.ts';
import { isMissingOrForbidden } from '../../kube/errors.ts';
import { accountUsesOf } from '../../orphans/accounts.ts';
import { failureLines, itemsOf, type OrphanItem, unreadableLines } from '../../orphans/report.ts';
import { classify, searchVCenters } from '../../orphans/scan.ts';
import { scanSourceOf } from '../../orphans/source.ts';
import type { Examination } from '../examination/examination.ts';
import type { Check, CheckOutcome, Finding, Severity } from './check.ts';

const maxNames = 5;

/** Copies and another management cluster's VMs are normal, and give no finding. */
const kinds: Partial<Record<OrphanItem['verdict'], [Severity, reason: string, subject: string]>> = {
  Orphan: ['warning', 'OrphansFound', 'no object has these, which this management cluster made'],
  Undetermined: [
    'note',
    'OrphansUndetermined',
    'no object has these, and it cannot be told whether they are orphans',
  ],
};

function findingsOf(items: readonly OrphanItem[]): Finding[] {
  return Object.entries(kinds).flatMap(([verdict, [severity, reason, subject]]) =>
    groupBy(items, (item) => (item.verdict === verdict ? item.server : undefined)).map(([server, found]) => {
      const names = found.slice(0, maxNames).map(({ kind, name, id }) => `${kind} ${name ?? id}`);
      const more = found.length > maxNames ? ` and ${found.length - maxNames} more` : '';
      const message = `in ${server}, ${subject}: ${names.join(', ')}${more}. Run "capv-ts orphans list"`;
      return { severity, reason, message };
    }),
  );
}

function notSearched(message: string): Finding {
  return { severity: 'warning', reason: 'OrphansNotSearched', message };
}

async function search(examination: Examination): Promise<CheckOutcome> {
  const source = scanSourceOf(examination, examination);
  const result = await searchVCenters(source);
  const findings = findingsOf(itemsOf(await classify(source, result)));
  const isHeldUp = result.failures.length > 0 && examination.logins.some(({ failure }) => failure);
  if (isHeldUp && findings.length === 0) return 'skipped';
  const unread = unreadableLines(result).map((line): Finding => ({
    ...notSearched(line),
    severity: 'note',
  }));
  return [...findings, ...unread, ...failureLines(result).map(notSearched)];
}

export const orphansCheck: Check = {
  name: 'orphans',
  run: (examination) =>
    examination.isLive && accountUsesOf(examination).length > 0
      ? [
          search(examination).catch((error: Error) =>
            isMissingOrForbidden(error) ? [notSearched(error.message)] : Promise.reject(error),
          ),
        ]
      : [],
};
