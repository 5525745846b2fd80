import type { ControlCall } from './control.ts';

export type HostState = 'up' | 'enteringMaintenance' | 'inMaintenance' | 'failed';

/** In a list of hosts, the name of a cluster or of a vSAN site stands for all its hosts. */
export interface OutageCalls {
  /** Says whether the host is in maintenance already. If not, its task runs until the last VM has left. */
  enterMaintenance(host: string): Promise<boolean>;
  /** Also cancels the task. */
  exitMaintenance(host: string): Promise<void>;
  hostState(host: string): Promise<HostState>;
  /** Their VMs are disconnected until HA restarts them: as soon as rules and room allow, unless that is held. */
  failHosts(hosts: readonly string[], options?: { readonly holdRestart?: boolean }): Promise<void>;
  /** Ends the hold, or, with `registerOnly`, lets HA go as far as showing the VMs powered off on their new hosts. */
  restartVms(options?: { readonly registerOnly?: boolean }): Promise<void>;
  restoreHosts(hosts: readonly string[]): Promise<void>;
}

export function outageCalls(call: ControlCall): OutageCalls {
  return {
    enterMaintenance: (host) => call('enterMaintenance', { host }),
    exitMaintenance: (host) => call('exitMaintenance', { host }),
    hostState: (host) => call('hostState', { host }),
    failHosts: (hosts, options) => call('failHosts', { hosts, ...options }),
    restartVms: (options) => call('restartVms', options),
    restoreHosts: (hosts) => call('restoreHosts', { hosts }),
  };
}
