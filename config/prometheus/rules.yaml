apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: capv-ts
  namespace: capv-system
spec:
  groups:
    - name: capv-ts
      rules:
        - alert: CapvNoLeader
          expr: absent(leader_election_master_status{job="capv-ts"} == 1)
          for: 10m
          labels: { severity: critical }
          annotations:
            summary: No manager leads, or none can be scraped. Machines are neither made nor replaced.
            runbook: Look at the pods and the Lease in capv-system, then at the scrape target's error.

        - alert: CapvManagerRestarting
          expr: changes(process_start_time_seconds{job="capv-ts"}[1h]) > 2
          labels: { severity: warning }
          annotations:
            summary: The manager {{ $labels.pod }} has restarted {{ $value }} times in an hour.
            runbook: Describe the pod. If it was OOMKilled, raise its memory limit; else read kubectl logs --previous.

        - alert: CapvVCenterUnavailable
          expr: sum by (server) (capv_vcenter_connections{job="capv-ts", state!="ready"}) > 0
          for: 15m
          labels: { severity: critical }
          annotations:
            summary: The manager cannot use {{ $labels.server }} with at least one of its accounts.
            runbook: Run capv-ts doctor. It tells an outage from a changed password or certificate.

        - alert: CapvReconcileFailing
          # An object that keeps failing is retried every 5 minutes.
          expr: sum by (controller) (rate(controller_runtime_reconcile_errors_total{job="capv-ts"}[10m])) > 0
          for: 30m
          labels: { severity: warning }
          annotations:
            summary: The controller {{ $labels.controller }} keeps failing.
            runbook: Search the manager's log for "reconcile failed". Each line names the object and the error.

        - alert: CapvQueueBacklog
          expr: sum by (controller) (workqueue_depth{job="capv-ts"}) > 0
          for: 30m
          labels: { severity: warning }
          annotations:
            summary: The queue of {{ $labels.controller }} has not been empty for 30 minutes.
            runbook: Check the pod's CPU and the API server's latency. If both are well, raise --kube-api-qps.

        - alert: CapvWebhooksSlow
          expr: >-
            histogram_quantile(0.99, sum by (le)
            (rate(controller_runtime_webhook_latency_seconds_bucket{job="capv-ts"}[10m]))) > 1
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: Webhooks take over a second. When they time out, the API server refuses changes to machines.
            runbook: Raise the pod's CPU request, or add a second replica.

        - alert: CapvMachineStuck
          # The metric is the age of one machine's wait, so a long rollout of quick machines does not count.
          expr: >-
            max by (exported_namespace, cluster, state)
            (capv_machine_longest_wait_seconds{job="capv-ts"}) > 30 * 60
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: >-
              A machine of {{ $labels.exported_namespace }}/{{ $labels.cluster }}
              has been {{ $labels.state }} for more than 30 minutes.
            runbook: Run kubectl get vspheremachines -o wide in that namespace. It gives each machine's reason and fix.

        - alert: CapvOrphans
          # The manager searches once an hour, so two searches must agree.
          expr: max by (server, kind) (capv_orphans{job="capv-ts"}) > 0
          for: 75m
          labels: { severity: warning }
          annotations:
            summary: '{{ $labels.server }} has {{ $value }} orphans of the kind {{ $labels.kind }}, which no object has.'
            runbook: Run capv-ts orphans list, then adopt or destroy them. A running VM may be a Node, and hold an address.

        - alert: CapvOrphanScanFailing
          expr: min by (server) (capv_orphan_scan_success{job="capv-ts"}) == 0
          for: 3h
          labels: { severity: warning }
          annotations:
            summary: The manager cannot search all of {{ $labels.server }}, so orphans there may go unseen.
            runbook: Run capv-ts orphans list. It names the account that fails, and why.

        - alert: CapvMachinesShareHost
          # Prometheus keeps "namespace" for the pod's, and renames the Cluster's.
          expr: max by (exported_namespace, cluster, group) (capv_anti_affinity_violations{job="capv-ts"}) > 0
          for: 1h
          labels: { severity: warning }
          annotations:
            summary: >-
              Machines of the group {{ $labels.group }} in {{ $labels.exported_namespace }}/{{ $labels.cluster }}
              share a host, and would fail together.
            runbook: Read the condition AntiAffinitySatisfied of the VSphereCluster or VSpherePlacement.
