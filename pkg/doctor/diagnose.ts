import type { KubeReader } from '../kube/client/client.ts';
import type { Manifest } from '../manifest/manifest.ts';
import { admissionCheck } from './checks/admission.ts';
import { bootstrapDataCheck } from './checks/bootstrap-data.ts';
import { type Check, type CheckOutcome, type Finding, unfinished } from './checks/check.ts';
import { connectionCheck } from './checks/connection.ts';
import { credentialsCheck } from './checks/credentials.ts';
import { guestinfoCheck } from './checks/guestinfo.ts';
import { inventoryCheck } from './checks/inventory.ts';
import { managerCheck } from './checks/manager.ts';
import { nodesCheck } from './checks/nodes.ts';
import { openShiftCheck } from './checks/openshift.ts';
import { orphansCheck } from './checks/orphans.ts';
import { privilegesCheck } from './checks/privileges.ts';
import { returnCheck } from './checks/return.ts';
import { statusCheck } from './checks/status.ts';
import { stretchedCheck } from './checks/stretched.ts';
import { takeoverCheck } from './checks/takeover.ts';
import { templateCheck } from './checks/template.ts';
import { vmsCheck } from './checks/vms.ts';
import { zonesCheck } from './checks/zones.ts';
import { type Examination, examine } from './examination/examination.ts';
import type { ClusterState } from './examination/requested-vms.ts';
import { type DoctorOptions, type Inputs, withInputs, withManifests } from './inputs.ts';
import { buildReport, type CheckResult, type DoctorReport } from './report.ts';

const checks: readonly Check[] = [
  admissionCheck,
  connectionCheck,
  credentialsCheck,
  managerCheck,
  statusCheck,
  vmsCheck,
  zonesCheck,
  inventoryCheck,
  templateCheck,
  privilegesCheck,
  guestinfoCheck,
  nodesCheck,
  stretchedCheck,
  takeoverCheck,
  bootstrapDataCheck,
  orphansCheck,
  returnCheck,
  openShiftCheck,
];

async function outcomesOf(check: Check, examination: Examination): Promise<CheckOutcome[]> {
  const outcomes = await Promise.resolve(check.run(examination)).catch((error: Error) => [unfinished(error)]);
  return Promise.all(outcomes.map((outcome) => Promise.resolve(outcome).catch(unfinished)));
}

async function runChecks(state: ClusterState, options: DoctorOptions): Promise<CheckResult[]> {
  const examination = await examine(state, Boolean(options.returnToGoCapv));
  return Promise.all(
    checks.map(async (check) => ({
      name: check.name,
      outcomes: await outcomesOf(check, examination),
    })),
  );
}

function onlyAdmission(findings: Finding[]): CheckResult[] {
  return checks.map(({ name }) => ({
    name,
    outcomes: [name === admissionCheck.name ? findings : 'skipped'],
  }));
}

async function reportOn(
  { state, malformed = [], locate }: Inputs,
  options: DoctorOptions,
): Promise<DoctorReport> {
  return buildReport(state ? await runChecks(state, options) : onlyAdmission(malformed), locate);
}

/** Checks objects that a command has made, as if they were applied to `cluster`. */
export function diagnoseObjects(
  objects: readonly Manifest['object'][],
  options: DoctorOptions,
  cluster: KubeReader,
): Promise<DoctorReport> {
  const manifests = objects.map((object) => ({ object }));
  return withManifests({ manifests, namespace: 'default', cluster }, options, (inputs) =>
    reportOn(inputs, options),
  );
}

/** Checks the files at `paths`, or the live cluster if there are none. */
export function diagnose(paths: readonly string[], options: DoctorOptions): Promise<DoctorReport> {
  return withInputs(paths, options, (inputs) => reportOn(inputs, options));
}
