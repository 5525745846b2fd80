# Fills in a Machine API MachineSet that names a failure domain. Other sets never reach it, and scaling goes on without it.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: capv-system-openshift-failure-domains
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
  annotations:
    cert-manager.io/inject-ca-from: capv-system/capv-serving-cert
webhooks:
  - name: failure-domain.machineset.openshift.infrastructure.cluster.x-k8s.io
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        namespace: capv-system
        name: capv-webhook-service
        path: /mutate-machine-openshift-io-v1beta1-machineset
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 5
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: openshift-machine-api
    matchConditions:
      - name: names-a-failure-domain
        expression: >-
          has(object.metadata.annotations) &&
          'openshift.infrastructure.cluster.x-k8s.io/failure-domain' in object.metadata.annotations
    rules:
      - apiGroups: [machine.openshift.io]
        apiVersions: [v1beta1]
        resources: [machinesets]
        operations: [CREATE, UPDATE]
