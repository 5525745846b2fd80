# A kubeadm cluster with the vSphere cloud provider and CSI driver.
# clusterctl pastes values in without escaping them, so free text sits in block scalars.
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: '${CLUSTER_NAME}'
  #include membership
spec:
  #include pod-network
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: KubeadmControlPlane
    name: '${CLUSTER_NAME}'
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: VSphereCluster
    name: '${CLUSTER_NAME}'
---
#include credentials
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: VSphereCluster
metadata:
  name: '${CLUSTER_NAME}'
  #include membership
spec:
  server: '${VSPHERE_SERVER}'
  # Admission drops an empty one, which leaves the system's certificate authorities in charge.
  thumbprint: ${VSPHERE_TLS_THUMBPRINT:=""}
  identityRef:
    kind: Secret
    name: '${CLUSTER_NAME}'
  controlPlaneEndpoint:
    host: '${CONTROL_PLANE_ENDPOINT_IP}'
    port: ${CONTROL_PLANE_ENDPOINT_PORT:=6443}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: VSphereMachineTemplate
metadata:
  name: '${CLUSTER_NAME}'
  #include membership
spec:
  template:
    spec:
      #include machine
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: VSphereMachineTemplate
metadata:
  name: '${CLUSTER_NAME}-worker'
  #include membership
spec:
  template:
    spec:
      #include machine
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: '${CLUSTER_NAME}'
  #include membership
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  version: '${KUBERNETES_VERSION}'
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: VSphereMachineTemplate
        name: '${CLUSTER_NAME}'
      # Zero means that Cluster API keeps trying until the Node is gone.
      deletion:
        nodeDeletionTimeoutSeconds: 0
  kubeadmConfigSpec:
    #include kubeadm-control-plane
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: '${CLUSTER_NAME}-md-0'
  #include membership
spec:
  template:
    spec:
      #include kubeadm-worker
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: '${CLUSTER_NAME}-md-0'
  #include membership
spec:
  clusterName: '${CLUSTER_NAME}'
  replicas: ${WORKER_MACHINE_COUNT}
  selector:
    matchLabels: {}
  template:
    spec:
      clusterName: '${CLUSTER_NAME}'
      version: '${KUBERNETES_VERSION}'
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: '${CLUSTER_NAME}-md-0'
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: VSphereMachineTemplate
        name: '${CLUSTER_NAME}-worker'
      deletion:
        nodeDeletionTimeoutSeconds: 0
---
#include cloud-provider
---
#include csi
