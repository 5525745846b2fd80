# `capv-ts manifests` only follows the resources lists, so no kustomization here may use a transformer.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - ../crd
  - ../rbac
  - ../certmanager
  - ../manager
  - ../webhook
