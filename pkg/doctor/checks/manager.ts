import type { Manager } from '../examination/managers.ts';
import { type Check, type Finding, notExamined } from './check.ts';

function ofManager(namespace: string, { deployment: object, isGoCapv, isRunning }: Manager): Finding[] {
  if (isRunning) return [];
  if (isRunning === undefined) {
    const message = `it cannot be told whether the manager runs, so a status may be stale: run this with an account that may list Deployments and get Leases in namespace ${namespace}`;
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
