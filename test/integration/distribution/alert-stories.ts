// For each alert: series with a sample a minute, in promtool's notation, and what must come of them.
interface Story {
  series: Record<string, string>;
  quietAt: string[];
  firesAt: string;
  labels: Record<string, string>;
  /** Where the rule's has variables. */
  summary?: string;
}

const latency = 'controller_runtime_webhook_latency_seconds_bucket';
const wait = 'capv_machine_longest_wait_seconds';

export const stories: Record<string, Story> = {
  CapvNoLeader: {
    series: {
      'leader_election_master_status{job="capv-ts",pod="leader"}': '1x20 stale',
      'leader_election_master_status{job="capv-ts",pod="standby"}': '0x60',
      'leader_election_master_status{job="another"}': '1x60',
    },
    quietAt: ['20m', '30m'],
    firesAt: '32m',
    labels: { severity: 'critical' },
  },
  CapvManagerRestarting: {
    series: { 'process_start_time_seconds{job="capv-ts",pod="a"}': '1x9 2x9 3x9 4x90' },
    quietAt: ['29m', '90m'],
    firesAt: '31m',
    labels: { severity: 'warning', job: 'capv-ts', pod: 'a' },
    summary: 'The manager a has restarted 3 times in an hour.',
  },
  CapvVCenterUnavailable: {
    series: {
      'capv_vcenter_connections{job="capv-ts",server="well",state="ready"}': '1x60',
      'capv_vcenter_connections{job="capv-ts",server="down",state="failed"}': '1x9 stale _ 1x9 stale',
      'capv_vcenter_connections{job="capv-ts",server="down",state="connecting"}': '_x10 1 1 stale',
    },
    quietAt: ['14m', '23m'],
    firesAt: '16m',
    labels: { severity: 'critical', server: 'down' },
    summary: 'The manager cannot use down with at least one of its accounts.',
  },
  CapvReconcileFailing: {
    series: {
      'controller_runtime_reconcile_errors_total{job="capv-ts",controller="once"}': '0 9x60',
      'controller_runtime_reconcile_errors_total{job="capv-ts",controller="vspherevm"}':
        '0 1x4 2x4 3x4 4x4 5x4 6x4 7x4 8x30',
    },
    quietAt: ['29m', '50m'],
    firesAt: '35m',
    labels: { severity: 'warning', controller: 'vspherevm' },
    summary: 'The controller vspherevm keeps failing.',
  },
  CapvQueueBacklog: {
    series: {
      'workqueue_depth{job="capv-ts",controller="bursts"}': '200x20 0 200x20',
      'workqueue_depth{job="capv-ts",controller="vspherevm"}': '3x40',
    },
    quietAt: ['29m'],
    firesAt: '35m',
    labels: { severity: 'warning', controller: 'vspherevm' },
    summary: 'The queue of vspherevm has not been empty for 30 minutes.',
  },
  CapvWebhooksSlow: {
    series: {
      [`${latency}{job="capv-ts",le="1"}`]: '0+10x30 309+9x30',
      [`${latency}{job="capv-ts",le="2.5"}`]: '0+10x61',
      [`${latency}{job="capv-ts",le="+Inf"}`]: '0+10x61',
    },
    quietAt: ['30m', '44m'],
    firesAt: '55m',
    labels: { severity: 'warning' },
  },
  CapvMachineStuck: {
    series: {
      [`${wait}{job="capv-ts",exported_namespace="a",cluster="rolls",state="provisioning"}`]:
        '0+60x19 0+60x19 0+60x19',
      [`${wait}{job="capv-ts",exported_namespace="a",cluster="slow",state="provisioning"}`]: '0+60x32 stale',
      [`${wait}{job="capv-ts",exported_namespace="a",cluster="prod",state="deleting"}`]: '0+60x45 stale',
    },
    quietAt: ['30m', '35m', '47m'],
    firesAt: '37m',
    labels: { severity: 'warning', exported_namespace: 'a', cluster: 'prod', state: 'deleting' },
    summary: 'A machine of a/prod has been deleting for more than 30 minutes.',
  },
  CapvOrphans: {
    series: {
      'capv_orphans{job="capv-ts",server="seen-once",kind="VM"}': '1x60 0x60',
      'capv_orphans{job="capv-ts",server="restored",kind="DRSRule"}': '0x120',
      'capv_orphans{job="capv-ts",server="restored",kind="VM"}': '2x120',
    },
    quietAt: ['74m'],
    firesAt: '76m',
    labels: { severity: 'warning', server: 'restored', kind: 'VM' },
    summary: 'restored has 2 orphans of the kind VM, which no object has.',
  },
  CapvOrphanScanFailing: {
    series: {
      'capv_orphan_scan_success{job="capv-ts",server="recovers"}': '0x120 1x80',
      'capv_orphan_scan_success{job="capv-ts",server="denied"}': '0x200',
    },
    quietAt: ['179m'],
    firesAt: '181m',
    labels: { severity: 'warning', server: 'denied' },
    summary: 'The manager cannot search all of denied, so orphans there may go unseen.',
  },
  CapvMachinesShareHost: {
    series: {
      'capv_anti_affinity_violations{job="capv-ts",exported_namespace="a",cluster="rolls",group="g"}':
        '1x40 0x40',
      'capv_anti_affinity_violations{job="capv-ts",exported_namespace="a",cluster="prod",group="g"}': '1x80',
    },
    quietAt: ['59m'],
    firesAt: '61m',
    labels: { severity: 'warning', exported_namespace: 'a', cluster: 'prod', group: 'g' },
    summary: 'Machines of the group g in a/prod share a host, and would fail together.',
  },
};
