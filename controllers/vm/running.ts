// Takes a VM that exists to running, and reports on it.
import type { VSphereVMStatus } from '../../api/v1beta2/vsphere-vm.ts';
import { findCondition } from '../../pkg/kube/conditions.ts';
import { networkStatusOf } from '../../pkg/vm/addresses.ts';
import { cloneRemarks, cloneStatusOf } from '../../pkg/vm/clone-outcome.ts';
import { marks } from '../../pkg/vm/marks.ts';
import { nextStep, type Step, takesMetadata } from '../../pkg/vm/next-step.ts';
import { pciRemarks } from '../../pkg/vm/pci.ts';
import { inaccessible } from '../../pkg/vm/removal-step.ts';
import { attachTags } from '../../pkg/vsphere/tags.ts';
import { runTask } from '../../pkg/vsphere/tasks.ts';
import type { Vm } from '../../pkg/vsphere/vm.ts';
import { conditionTypes, fails, holds } from '../conditions.ts';
import type { IpClaims } from './ip-claims.ts';
import { settleMs } from './memo.ts';
import { remainingMs } from './operations.ts';
import type { Run } from './run.ts';
import { awaiting, blocked, provisioned, stages, type VmReport, waiting } from './status.ts';
import { reconfigureSpecFor } from './storage.ts';

const maxAddresses = 128;

async function perform(run: Run, vm: Vm, step: Step): Promise<unknown> {
  const { connection } = run;
  const _this = vm.ref;
  switch (step.kind) {
    case 'upgrade':
      return runTask(connection, 'UpgradeVM_Task', { _this, version: step.version });
    case 'configure':
      return runTask(connection, 'ReconfigVM_Task', { _this, spec: await reconfigureSpecFor(run, vm, step) });
    case 'powerOn':
      return runTask(connection, 'PowerOnVM_Task', { _this });
  }
}

function start(run: Run, vm: Vm, step: Step): VmReport {
  const { object, memo, connection, view, log } = run;
  const stage = object.status?.ready ? stages.restarting : stages.booting;
  // Such as a power-on from before a restart, or an administrator's migration.
  if (view.runningTasks(vm.ref).length > 0) {
    memo.operations.cancel();
    return waiting(stage);
  }
  const operation = memo.operations.ensure({
    name: step.kind,
    inputs: JSON.stringify([vm.ref, step]),
    connection,
    lane: connection.lanes.others,
    standsMs: settleMs,
    async run() {
      log.info('starting the VM', { step: step.kind, vm: vm.ref.value });
      await perform(run, vm, step);
    },
  });
  return awaiting(operation, stage);
}

function describe({ object, view }: Run, vm: Vm): VmReport {
  const network = networkStatusOf(vm);
  const addresses = network.flatMap((nic) => nic.ipAddrs ?? []).slice(0, maxAddresses);
  if (addresses.length === 0 && !object.status?.ready) return waiting(stages.booting);
  const host = view.get<'HostSystem'>(vm.host?.value ?? '')?.properties.name;
  // Tools report nothing while they restart, which does not mean that the addresses are gone.
  const status: VSphereVMStatus = { ready: true, host, ...(addresses.length > 0 && { addresses, network }) };
  return { ...provisioned([...cloneRemarks(object.spec, vm), ...pciRemarks(object.spec, vm)]), status };
}

/** Beside the rest, so that a missing tag does not keep a node from joining. */
function tag({ object, memo, connection }: Run, vm: Vm): VmReport {
  const { tagIDs = [] } = object.spec;
  const isAttached = findCondition(object.status?.conditions, conditionTypes.tags)?.status === 'True';
  if (tagIDs.length === 0 || isAttached || !vm.settings[marks.owner]) return {};
  const operation = memo.tagging.ensure({
    name: 'tag',
    inputs: JSON.stringify(tagIDs),
    connection,
    lane: connection.lanes.others,
    standsMs: settleMs,
    run: () => attachTags(connection.rest, vm.ref, tagIDs),
  });
  if (operation.phase === 'succeeded') return { conditions: [holds(conditionTypes.tags, 'Attached')] };
  if (!operation.failure) return {};
  const { reason, message } = operation.failure;
  const why = { reason, message: `${message}. Check that these spec.tagIDs exist: ${tagIDs.join(', ')}` };
  return {
    conditions: [fails(conditionTypes.tags, why)],
    warning: why,
    requeueAfterMs: remainingMs(operation),
  };
}

export async function keepRunning(ipClaims: IpClaims, run: Run, vm: Vm): Promise<VmReport> {
  if (!vm.readable) {
    run.memo.operations.cancel();
    return blocked(inaccessible(vm.name));
  }
  const { metadata, spec } = run.object;
  const network = takesMetadata(vm) ? await ipClaims.claim(run.object) : spec.network;
  if ('reason' in network) {
    run.memo.operations.cancel();
    return waiting(network);
  }
  const step = nextStep(metadata.name, { ...spec, network }, vm);
  if (!step) run.memo.operations.reset();
  const report = step ? start(run, vm, step) : describe(run, vm);
  const tags = tag(run, vm);
  return {
    conditions: [...(report.conditions ?? []), ...(tags.conditions ?? [])],
    status: { vmRef: `${vm.ref.type}:${vm.ref.value}`, ...cloneStatusOf(vm), ...report.status },
    warning: report.warning ?? tags.warning,
    requeueAfterMs: report.requeueAfterMs ?? tags.requeueAfterMs,
  };
}
