# Generated from api/ by `npm run generate`. Do not edit.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - externalcontrolplanes.yaml
  - vsphereclusteridentities.yaml
  - vsphereclusters.yaml
  - vsphereclustertemplates.yaml
  - vspheredeploymentzones.yaml
  - vspherefailuredomains.yaml
  - vspheremachines.yaml
  - vspheremachinetemplates.yaml
  - vsphereplacements.yaml
  - vspherevms.yaml
