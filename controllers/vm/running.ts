// Takes a VM that exists to running, and reports on it.
import { conditionTypes } from '../../api/names.ts';
import type { VSphereVMStatus } from '../../api/v1beta2/vsphere-vm.ts';
import { clock } from '../../pkg/common/clock.ts';
import type { Cause } from '../../pkg/common/errors.ts';
import type { EventRecorder } from '../../pkg/kube/runtime/events.ts';
import { addressReportOf, lacksAddresses } from '../../pkg/vm/addresses.ts';
import { cloneRemarks, cloneStatusOf } from '../../pkg/vm/clone-outcome.ts';
import { nextStep, type ProvisioningStep, takesMetadata } from '../../pkg/vm/next-step.ts';
import { pciRemarks } from '../../pkg/vm/pci.ts';
import { questionPending } from '../../pkg/vm/question.ts';
import { awaitsDataDisks } from '../../pkg/vm/placed-disks.ts';
import { staysOff } from '../../pkg/vm/rhcos.ts';
import { NotCached } from '../../pkg/vsphere/inventory/view.ts';
import type { Vm } from '../../pkg/vsphere/inventory/vm.ts';
import { runTask } from '../../pkg/vsphere/operations/tasks.ts';
import { Fault } from '../../pkg/vsphere/soap/fault.ts';
import { fails } from '../runtime/conditions.ts';
import { combined } from '../runtime/lifecycle.ts';
import { applyAttributes } from './attributes.ts';
import { addDataDisks } from './data-disks.ts';
import { holdOf } from './holds.ts';
import type { IpClaims } from './ip-claims.ts';
import type { Run } from './run.ts';
import { awaiting, blocked, isCloning, provisioned, stages, type VmReport, waiting } from './status.ts';
import { reconfigureSpecFor } from './storage.ts';
import { tag } from './tagging.ts';
import { keepUp } from './upkeep.ts';
import { joinGroup } from './vm-group.ts';
import { ensureTask } from './vm-task.ts';

const maxAddresses = 128;
/**
 * A boot that is over this soon is not worth a stage of its own. The stage costs two writes, which Cluster API passes on
 * to every owner of the machine, so in a large rollout only an unusually long boot gets it.
 */
const shortBootMs = { quiet: 5000, busy: 60_000 };
/** A step of a new clone that follows the last one this soon is sent without another look at the VM. */
const nextStepMs = 10_000;
/** A guest's further addresses are watched for during this time after its first. */
const furtherAddressesMs = 5 * 60_000;
const leftOff: Cause = {
  reason: 'PoweredOff',
  message: 'The VM is stopped, and an RHCOS VM is left so: power it on in vCenter, or delete the Machine',
};

/** After no answer, or a fault that tells of an earlier power-on, the VM may well be running. */
function staysStopped(error: unknown): boolean {
  return error instanceof Fault && !['InvalidPowerState', 'TaskInProgress'].includes(error.detail._type);
}

async function perform(run: Run, vm: Vm, step: ProvisioningStep): Promise<unknown> {
  const { connection } = run;
  const _this = vm.ref;
  switch (step.kind) {
    case 'upgrade':
      return runTask(connection, 'UpgradeVM_Task', { _this, version: step.version });
    case 'configure':
      return runTask(connection, 'ReconfigVM_Task', { _this, spec: await reconfigureSpecFor(run, vm, step) });
    case 'powerOn':
      // The guest takes far longer to boot than this task takes to be seen.
      return runTask(connection, 'PowerOnVM_Task', { _this }, { isUrgent: false }).catch((error: unknown) => {
        if (staysStopped(error)) run.antiAffinity.powerOnFailed(run.object);
        throw error;
      });
  }
}

/** DRS places a VM as it starts, so its group and rules come first. */
function holdPowerOn(run: Run, vm: Vm, stage: Cause): VmReport | undefined {
  const { object, antiAffinity } = run;
  // A node that was in service comes back first, and rejoins its group afterwards.
  const joining = !object.status?.ready && joinGroup(run, vm);
  if (joining) return awaiting(joining, stage);
  const hold = antiAffinity.beforePowerOn(object);
  if (!hold) return undefined;
  return { ...(hold.isBrief ? waiting(stage) : blocked(hold.why)), requeueAfterMs: hold.requeueAfterMs };
}

function startingStage(run: Run): Cause {
  if (run.object.status?.ready) return stages.restarting;
  return isCloning(run.object.status?.conditions) ? stages.cloning : stages.booting;
}

/** After our own reconfiguration of a new clone only the power-on is left, so the cache need not show that first. */
function dueStep({ memo }: Run, vm: Vm, step: ProvisioningStep): ProvisioningStep {
  return memo.newClone?.configured === JSON.stringify([vm.changeVersion, step]) ? { kind: 'powerOn' } : step;
}

/** The message has the time, since an event that repeats an earlier one is dropped. */
function announceRestart(events: EventRecorder, { object, memo, hasNode }: Run, vm: Vm): void {
  if (!object.status?.ready && !hasNode && memo.bootingSince === undefined) return;
  const state = vm.powerState === 'suspended' ? 'suspended' : 'stopped';
  const message = `The VM was found ${state}, and was powered on at ${clock.date().toISOString()}. To keep a VM off, pause its cluster`;
  events.record(object, { type: 'Warning', reason: 'PoweredOn', message });
}

function start(events: EventRecorder, run: Run, vm: Vm, cachedStep: ProvisioningStep): VmReport {
  const { memo, log } = run;
  const stage = startingStage(run);
  const step = dueStep(run, vm, cachedStep);
  const held = step.kind === 'powerOn' && holdPowerOn(run, vm, stage);
  if (held) return held;
  const operation = ensureTask(run, vm, {
    name: step.kind,
    inputs: step,
    needsCheck: () => clock.monotonicMs() > (memo.newClone?.at ?? -Infinity) + nextStepMs,
    async run() {
      const { newClone } = memo;
      // After a failure or a power-on, nobody knows what else is happening to the VM.
      memo.newClone = undefined;
      log.info('starting the VM', { step: step.kind, vm: vm.ref.value });
      await perform(run, vm, step);
      if (step.kind === 'powerOn') announceRestart(events, run, vm);
      if (!newClone || step.kind === 'powerOn') return;
      const configured = step.kind === 'configure' ? JSON.stringify([vm.changeVersion, step]) : undefined;
      memo.newClone = { at: clock.monotonicMs(), configured };
    },
  });
  return awaiting(operation, stage);
}

function awaitAddress(run: Run): VmReport {
  const now = clock.monotonicMs();
  const leftMs =
    (run.memo.bootingSince ??= now) + shortBootMs[run.connection.progress.isBusy ? 'busy' : 'quiet'] - now;
  return leftMs > 0 && isCloning(run.object.status?.conditions)
    ? { ...waiting(stages.cloning), requeueAfterMs: leftMs }
    : waiting(stages.booting);
}

/** Gives how much longer they are watched for. A node from before this process has had its time. */
function watchFurtherAddresses({ memo, hasNode }: Run): number | undefined {
  if (hasNode && memo.bootingSince === undefined) return undefined;
  const now = clock.monotonicMs();
  const leftMs = (memo.incompleteSince ??= now) + furtherAddressesMs - now;
  return leftMs > 0 ? leftMs : undefined;
}

function describe(run: Run, vm: Vm): VmReport {
  const { object, connection, view } = run;
  const guestNics = connection.guests.nicsOf(view, vm);
  const reported = { guestNics: guestNics ?? [], unlistedAddress: connection.guests.unlistedAddress(vm.ref) };
  const { network, remarks } = addressReportOf(object, { ...vm, ...reported }, run.endpoint);
  const addresses = network.flatMap((nic) => nic.ipAddrs ?? []).slice(0, maxAddresses);
  if (addresses.length === 0 && !object.status?.ready) {
    // A VM that has not just been cloned, as after a move, probably has its addresses already.
    if (!guestNics && !isCloning(object.status?.conditions)) throw new NotCached();
    connection.guests.setAwaited(vm.ref, true);
    return awaitAddress(run);
  }
  const watchMs =
    guestNics && lacksAddresses(object.spec.network, network) ? watchFurtherAddresses(run) : undefined;
  connection.guests.setAwaited(vm.ref, watchMs !== undefined);
  const host = view.get<'HostSystem'>(vm.host?.value ?? '')?.properties.name;
  // Tools report nothing while they restart, which does not mean that the addresses are gone.
  const status: VSphereVMStatus = { ready: true, host, ...(addresses.length > 0 && { addresses, network }) };
  const missing = pciRemarks(object.spec, vm);
  const { conditions = [] } = provisioned([...cloneRemarks(object.spec, vm), ...missing, ...remarks]);
  // Users have alerts on this condition of Go CAPV. It is there only while a device is missing.
  const detached = missing.map((message) =>
    fails(conditionTypes.pciDetached, { reason: 'NotFound', message }),
  );
  return {
    conditions: [...conditions, ...detached],
    without: [conditionTypes.pciDetached],
    status,
    requeueAfterMs: watchMs,
  };
}

export async function keepRunning(
  { ipClaims, events }: { ipClaims: IpClaims; events: EventRecorder },
  run: Run,
  vm: Vm,
): Promise<VmReport> {
  await ipClaims.adopt(run.object);
  const leftToHa = run.memo.haRestart.hold(run.view, vm, run.object.status?.ready === true);
  if (leftToHa) return { ...waiting(leftToHa), requeueAfterMs: leftToHa.remainingMs };
  if (!vm.readable) return blocked(holdOf(run, { kind: 'inaccessible', vm }));
  if (vm.question) return blocked(questionPending(vm, vm.question));
  const { metadata, spec, status } = run.object;
  const hasServed = status?.ready === true || run.hasNode;
  if (staysOff(spec, vm, hasServed)) return waiting(leftOff);
  if (awaitsDataDisks(vm, hasServed)) return addDataDisks(run, vm);
  const network = takesMetadata(vm) ? await ipClaims.claim(run.object) : spec.network;
  if ('reason' in network) return waiting(network);
  const step = nextStep(metadata.name, { ...spec, network }, vm);
  const known = {
    status: {
      vmRef: `${vm.ref.type}:${vm.ref.value}`,
      ...cloneStatusOf(vm),
      ...run.antiAffinity.moduleOf(run.object),
    },
  };
  const report = step
    ? combined(start(events, run, vm, step), tag(run, vm), applyAttributes(run, vm))
    : combined(describe(run, vm), tag(run, vm), applyAttributes(run, vm), keepUp(run, vm));
  // The short steps after a clone are no news: what they found is written with the next stage.
  const isSameStage = isCloning(status?.conditions) && isCloning(report.conditions) && !report.warning;
  return isSameStage ? { requeueAfterMs: report.requeueAfterMs } : combined(known, report);
}
