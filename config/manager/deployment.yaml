apiVersion: apps/v1
kind: Deployment
metadata:
  name: capv-controller-manager
  namespace: capv-system
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
    control-plane: controller-manager
spec:
  replicas: 1
  # The webhooks stay up through an upgrade: a standby is Ready without the Lease.
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels:
      cluster.x-k8s.io/provider: infrastructure-vsphere
      control-plane: controller-manager
  template:
    metadata:
      labels:
        cluster.x-k8s.io/provider: infrastructure-vsphere
        control-plane: controller-manager
    spec:
      serviceAccountName: capv-manager
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              cluster.x-k8s.io/provider: infrastructure-vsphere
              control-plane: controller-manager
      tolerations:
        - key: node-role.kubernetes.io/control-plane
          effect: NoSchedule
        - key: node-role.kubernetes.io/master
          effect: NoSchedule
      containers:
        - name: manager
          # clusterctl refuses an image name that has no registry part, or is a variable.
          image: localhost/capv-ts:v2.1.0
          imagePullPolicy: IfNotPresent
          args:
            - manager
            - --leader-elect=true
            - --health-addr=:9440
            - --diagnostics-address=${CAPI_DIAGNOSTICS_ADDRESS:=:8443}
            - --insecure-diagnostics=${CAPI_INSECURE_DIAGNOSTICS:=false}
            - --feature-gates=NodeAntiAffinity=${EXP_NODE_ANTI_AFFINITY:=false}
            - --webhook-port=9443
            - --webhook-cert-dir=/etc/capv-webhook
            - --credentials-file=/etc/capv/credentials.yaml
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            # These have glibc give freed memory back.
            - { name: MALLOC_ARENA_MAX, value: '1' }
            - { name: MALLOC_MMAP_THRESHOLD_, value: '32768' }
            - { name: MALLOC_TRIM_THRESHOLD_, value: '65536' }
            # With a large fleet, V8's young generation may grow, but only this far.
            - { name: NODE_OPTIONS, value: --max-semi-space-size=16 }
          ports:
            - { name: webhook-server, containerPort: 9443 }
            - { name: healthz, containerPort: 9440 }
            - { name: metrics, containerPort: 8443 }
          readinessProbe:
            httpGet: { path: /readyz, port: healthz }
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: healthz }
            initialDelaySeconds: 10
            timeoutSeconds: 5
          # From docs/development/performance.md. A CPU limit would delay the webhooks in a burst.
          resources:
            requests: { cpu: 100m, memory: 384Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - { name: credentials, mountPath: /etc/capv, readOnly: true }
            - { name: webhook-certificate, mountPath: /etc/capv-webhook, readOnly: true }
      volumes:
        - name: credentials
          secret:
            secretName: capv-manager-bootstrap-credentials
        - name: webhook-certificate
          secret:
            secretName: capv-webhook-service-cert
