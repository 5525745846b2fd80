import type { Manager } from '../examination/managers.ts';
import { type Check, type Finding, notExamined } from './check.ts';

function ofManager(given: string, { deployment: object, isGoCapv, isRunning }: Manager): Finding[] {
  const namespace = object?.metadata.namespace ?? given;
  if (isRunning && namespace === given) return [];
  if (isRunning) {
    const message = `the manager runs in namespace ${namespace}, but its Secrets and records were looked for in ${given}: pass --manager-namespace ${namespace}`;
    return [{ severity: 'warning', object, reason: 'ManagerElsewhere', message }];
  }
  if (isRunning === undefined) {
    const message = `neither a Deployment nor a Lease of a manager could be read, so a status may be stale: check that the provider is installed, and that you may list Deployments and get Leases in namespace ${namespace}`;
    return [notExamined('warning', undefined, message)];
  }
  const fix = object
    ? `scale it up, or see why its pod fails with "kubectl -n ${namespace} logs deployment/${object.metadata.name}"`
    : 'install the provider, or pass --manager-namespace';
  const message = `no manager runs in namespace ${namespace}, so nothing is built or deleted, and every status is stale: ${fix}`;
  // Go CAPV is stopped on purpose before it is replaced.
  return [{ severity: isGoCapv ? 'warning' : 'failure', object, reason: 'ManagerNotRunning', message }];
}

export const managerCheck: Check = {
  name: 'manager',
  run: async ({ isLive, managers, managerNamespace }) =>
    isLive ? (await managers()).map((manager) => ofManager(managerNamespace, manager)) : [],
};
