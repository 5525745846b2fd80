# Generated from api/ by `npm run generate`. Do not edit.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: capv-validating-webhook-configuration
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
  annotations:
    cert-manager.io/inject-ca-from: capv-system/capv-serving-cert
webhooks:
  - name: validation.vspherecluster.infrastructure.cluster.x-k8s.io
    admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: capv-webhook-service
        namespace: capv-system
        path: /validate-infrastructure-cluster-x-k8s-io-v1beta2-vspherecluster
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    rules:
      - apiGroups:
          - infrastructure.cluster.x-k8s.io
        apiVersions:
          - v1beta2
        operations:
          - CREATE
          - UPDATE
        resources:
          - vsphereclusters
  - name: validation.vsphereclusteridentity.infrastructure.cluster.x-k8s.io
    admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: capv-webhook-service
        namespace: capv-system
        path: /validate-infrastructure-cluster-x-k8s-io-v1beta2-vsphereclusteridentity
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    rules:
      - apiGroups:
          - infrastructure.cluster.x-k8s.io
        apiVersions:
          - v1beta2
        operations:
          - CREATE
          - UPDATE
        resources:
          - vsphereclusteridentities
  - name: validation.vsphereclustertemplate.infrastructure.cluster.x-k8s.io
    admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: capv-webhook-service
        namespace: capv-system
        path: /validate-infrastructure-cluster-x-k8s-io-v1beta2-vsphereclustertemplate
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    rules:
      - apiGroups:
          - infrastructure.cluster.x-k8s.io
        apiVersions:
          - v1beta2
        operations:
          - CREATE
          - UPDATE
        resources:
          - vsphereclustertemplates
  - name: validation.vspheremachine.infrastructure.cluster.x-k8s.io
    admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: capv-webhook-service
        namespace: capv-system
        path: /validate-infrastructure-cluster-x-k8s-io-v1beta2-vspheremachine
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    rules:
      - apiGroups:
          - infrastructure.cluster.x-k8s.io
        apiVersions:
          - v1beta2
        operations:
          - CREATE
          - UPDATE
        resources:
          - vspheremachines
  - name: validation.vspheremachinetemplate.infrastructure.cluster.x-k8s.io
    admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: capv-webhook-service
        namespace: capv-system
        path: /validate-infrastructure-cluster-x-k8s-io-v1beta2-vspheremachinetemplate
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    rules:
      - apiGroups:
          - infrastructure.cluster.x-k8s.io
        apiVersions:
          - v1beta2
        operations:
          - CREATE
          - UPDATE
        resources:
          - vspheremachinetemplates
  - name: validation.vspherevm.infrastructure.cluster.x-k8s.io
    admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: capv-webhook-service
        namespace: capv-system
        path: /validate-infrastructure-cluster-x-k8s-io-v1beta2-vspherevm
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    rules:
      - apiGroups:
          - infrastructure.cluster.x-k8s.io
        apiVersions:
          - v1beta2
        operations:
          - CREATE
          - UPDATE
        resources:
          - vspherevms
  - name: validation.vspheredeploymentzone.infrastructure.cluster.x-k8s.io
    admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: capv-webhook-service
        namespace: capv-system
        path: /validate-infrastructure-cluster-x-k8s-io-v1beta2-vspheredeploymentzone
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    rules:
      - apiGroups:
          - infrastructure.cluster.x-k8s.io
        apiVersions:
          - v1beta2
        operations:
          - CREATE
          - UPDATE
        resources:
          - vspheredeploymentzones
  - name: validation.vspherefailuredomain.infrastructure.cluster.x-k8s.io
    admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: capv-webhook-service
        namespace: capv-system
        path: /validate-infrastructure-cluster-x-k8s-io-v1beta2-vspherefailuredomain
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    rules:
      - apiGroups:
          - infrastructure.cluster.x-k8s.io
        apiVersions:
          - v1beta2
        operations:
          - CREATE
          - UPDATE
        resources:
          - vspherefailuredomains
