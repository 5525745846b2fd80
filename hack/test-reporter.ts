import { writeFileSync } from 'node:fs';
import Mocha from 'mocha';

/** Mocha's usual report, plus the totals in the file that the reporter option `totals` names. */
export default class TotalsReporter extends Mocha.reporters.Spec {
  constructor(runner: Mocha.Runner, options: Mocha.MochaOptions) {
    super(runner, options);
    const { totals } = options.reporterOptions as { totals: string };
    // On exit, because an error that is thrown after the last test still counts as a failure.
    process.once('exit', () => writeFileSync(totals, JSON.stringify(this.stats)));
  }
}
