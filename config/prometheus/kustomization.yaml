# For the Prometheus Operator. `capv-ts manifests --prometheus` prints these; they are no part of the components.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - metrics-reader.yaml
  - pod-monitor.yaml
  - rules.yaml
