# A kubeadm cluster on DHCP, with kube-vip for its endpoint and the vSphere cloud provider.
# clusterctl pastes values in without escaping them, so free text sits in block scalars.
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: '${CLUSTER_NAME}'
  namespace: '${NAMESPACE}'
  labels:
    cluster.x-k8s.io/cluster-name: '${CLUSTER_NAME}'
spec:
  clusterNetwork:
    pods:
      cidrBlocks: [192.168.0.0/16]
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: KubeadmControlPlane
    name: '${CLUSTER_NAME}'
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: VSphereCluster
    name: '${CLUSTER_NAME}'
---
apiVersion: v1
kind: Secret
metadata:
  name: '${CLUSTER_NAME}'
  namespace: '${NAMESPACE}'
  labels:
    cluster.x-k8s.io/cluster-name: '${CLUSTER_NAME}'
stringData:
  username: |2-
    ${VSPHERE_USERNAME}
  password: |2-
    ${VSPHERE_PASSWORD}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: VSphereCluster
metadata:
  name: '${CLUSTER_NAME}'
  namespace: '${NAMESPACE}'
  labels:
    cluster.x-k8s.io/cluster-name: '${CLUSTER_NAME}'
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
  namespace: '${NAMESPACE}'
  labels:
    cluster.x-k8s.io/cluster-name: '${CLUSTER_NAME}'
spec:
  template:
    spec:
      template: |-
        ${VSPHERE_TEMPLATE}
      datacenter: |-
        ${VSPHERE_DATACENTER}
      datastore: |-
        ${VSPHERE_DATASTORE}
      folder: |-
        ${VSPHERE_FOLDER}
      resourcePool: |-
        ${VSPHERE_RESOURCE_POOL}
      network:
        devices:
          - dhcp4: true
            networkName: |-
              ${VSPHERE_NETWORK}
      # A linked clone if the template has a snapshot; otherwise a full clone, grown to diskGiB.
      diskGiB: 25
      numCPUs: 2
      memoryMiB: 8192
      powerOffMode: trySoft
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: VSphereMachineTemplate
metadata:
  name: '${CLUSTER_NAME}-worker'
  namespace: '${NAMESPACE}'
  labels:
    cluster.x-k8s.io/cluster-name: '${CLUSTER_NAME}'
spec:
  template:
    spec:
      template: |-
        ${VSPHERE_TEMPLATE}
      datacenter: |-
        ${VSPHERE_DATACENTER}
      datastore: |-
        ${VSPHERE_DATASTORE}
      folder: |-
        ${VSPHERE_FOLDER}
      resourcePool: |-
        ${VSPHERE_RESOURCE_POOL}
      network:
        devices:
          - dhcp4: true
            networkName: |-
              ${VSPHERE_NETWORK}
      # A linked clone if the template has a snapshot; otherwise a full clone, grown to diskGiB.
      diskGiB: 25
      numCPUs: 2
      memoryMiB: 8192
      powerOffMode: trySoft
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: '${CLUSTER_NAME}'
  namespace: '${NAMESPACE}'
  labels:
    cluster.x-k8s.io/cluster-name: '${CLUSTER_NAME}'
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
    clusterConfiguration:
      controllerManager:
        extraArgs:
          - { name: cloud-provider, value: external }
    initConfiguration:
      localAPIEndpoint:
        bindPort: ${CONTROL_PLANE_ENDPOINT_PORT:=6443}
      nodeRegistration:
        name: '{{ local_hostname }}'
        kubeletExtraArgs:
          - { name: cloud-provider, value: external }
    joinConfiguration:
      controlPlane:
        localAPIEndpoint:
          bindPort: ${CONTROL_PLANE_ENDPOINT_PORT:=6443}
      nodeRegistration:
        name: '{{ local_hostname }}'
        kubeletExtraArgs:
          - { name: cloud-provider, value: external }
    users:
      - name: capv
        sudo: ALL=(ALL) NOPASSWD:ALL
        sshAuthorizedKeys: [${VSPHERE_SSH_AUTHORIZED_KEY:= }]
    preKubeadmCommands:
      - hostnamectl set-hostname '{{ ds.meta_data.hostname }}'
      - echo '127.0.0.1 {{ ds.meta_data.hostname }} {{ local_hostname }}' >> /etc/hosts
      # On the first node admin.conf has no rights until kubeadm has reached the endpoint, which kube-vip
      # must raise first. Only that node has kubeadm.yaml.
      - >-
        if [ -f /run/kubeadm/kubeadm.yaml ]; then
        sed -i '/hostPath/s/admin.conf/super-admin.conf/' /etc/kubernetes/manifests/kube-vip.yaml; fi
    files:
      # kube-vip reaches its own node's API server under the name "kubernetes".
      - path: /etc/kube-vip.hosts
        owner: root:root
        permissions: '0644'
        content: |
          127.0.0.1 localhost kubernetes
      - path: /etc/kubernetes/manifests/kube-vip.yaml
        owner: root:root
        permissions: '0644'
        content: |
          apiVersion: v1
          kind: Pod
          metadata:
            name: kube-vip
            namespace: kube-system
          spec:
            hostNetwork: true
            containers:
              - name: kube-vip
                image: ghcr.io/kube-vip/kube-vip:v0.6.4
                args: [manager]
                env:
                  - { name: address, value: '${CONTROL_PLANE_ENDPOINT_IP}' }
                  - { name: port, value: '${CONTROL_PLANE_ENDPOINT_PORT:=6443}' }
                  - { name: vip_interface, value: ${VIP_NETWORK_INTERFACE:=""} }
                  - { name: vip_cidr, value: '32' }
                  - { name: vip_arp, value: 'true' }
                  - { name: cp_enable, value: 'true' }
                  - { name: cp_namespace, value: kube-system }
                  - { name: vip_leaderelection, value: 'true' }
                  - { name: vip_leaseduration, value: '15' }
                  - { name: vip_renewdeadline, value: '10' }
                  - { name: vip_retryperiod, value: '2' }
                securityContext:
                  capabilities:
                    add: [NET_ADMIN, NET_RAW]
                volumeMounts:
                  - { name: kubeconfig, mountPath: /etc/kubernetes/admin.conf }
                  - { name: hosts, mountPath: /etc/hosts }
            volumes:
              - { name: kubeconfig, hostPath: { path: /etc/kubernetes/admin.conf } }
              - { name: hosts, hostPath: { path: /etc/kube-vip.hosts, type: File } }
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: '${CLUSTER_NAME}-md-0'
  namespace: '${NAMESPACE}'
  labels:
    cluster.x-k8s.io/cluster-name: '${CLUSTER_NAME}'
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: '{{ local_hostname }}'
          kubeletExtraArgs:
            - { name: cloud-provider, value: external }
      users:
        - name: capv
          sudo: ALL=(ALL) NOPASSWD:ALL
          sshAuthorizedKeys: [${VSPHERE_SSH_AUTHORIZED_KEY:= }]
      preKubeadmCommands:
        - hostnamectl set-hostname '{{ ds.meta_data.hostname }}'
        - echo '127.0.0.1 {{ ds.meta_data.hostname }} {{ local_hostname }}' >> /etc/hosts
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: '${CLUSTER_NAME}-md-0'
  namespace: '${NAMESPACE}'
  labels:
    cluster.x-k8s.io/cluster-name: '${CLUSTER_NAME}'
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
apiVersion: addons.cluster.x-k8s.io/v1beta2
kind: ClusterResourceSet
metadata:
  name: '${CLUSTER_NAME}-cloud-provider'
  namespace: '${NAMESPACE}'
  labels:
    cluster.x-k8s.io/cluster-name: '${CLUSTER_NAME}'
spec:
  # So that a new password or thumbprint reaches the workload cluster.
  strategy: Reconcile
  clusterSelector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: '${CLUSTER_NAME}'
  resources:
    - { kind: Secret, name: '${CLUSTER_NAME}-cloud-provider' }
    - { kind: ConfigMap, name: '${CLUSTER_NAME}-cloud-provider' }
---
apiVersion: v1
kind: Secret
metadata:
  name: '${CLUSTER_NAME}-cloud-provider'
  namespace: '${NAMESPACE}'
  labels:
    cluster.x-k8s.io/cluster-name: '${CLUSTER_NAME}'
type: addons.cluster.x-k8s.io/resource-set
stringData:
  credentials.yaml: |
    apiVersion: v1
    kind: Secret
    metadata:
      name: cloud-provider-vsphere-credentials
      namespace: kube-system
    stringData:
      server_0: '${VSPHERE_SERVER}'
      username_0: |2-
        ${VSPHERE_USERNAME}
      password_0: |2-
        ${VSPHERE_PASSWORD}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: '${CLUSTER_NAME}-cloud-provider'
  namespace: '${NAMESPACE}'
  labels:
    cluster.x-k8s.io/cluster-name: '${CLUSTER_NAME}'
data:
  cloud-provider.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: cloud-config
      namespace: kube-system
    data:
      vsphere.conf: |
        global:
          port: 443
          thumbprint: ${VSPHERE_TLS_THUMBPRINT:=""}
          secretName: cloud-provider-vsphere-credentials
          secretNamespace: kube-system
        vcenter:
          '${VSPHERE_SERVER}':
            server: '${VSPHERE_SERVER}'
            datacenters:
              - |-
                ${VSPHERE_DATACENTER}
    ---
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: cloud-controller-manager
      namespace: kube-system
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: cloud-controller-manager
    rules:
      - { apiGroups: [''], resources: [nodes], verbs: [get, list, watch, patch, update, delete] }
      - { apiGroups: [''], resources: [nodes/status, services/status], verbs: [patch] }
      - { apiGroups: [''], resources: [services, persistentvolumes], verbs: [get, list, watch, patch, update] }
      - { apiGroups: [''], resources: [serviceaccounts, endpoints], verbs: [get, list, watch, create, update] }
      - { apiGroups: [''], resources: [secrets], verbs: [get, list, watch] }
      - { apiGroups: [''], resources: [events], verbs: [create, patch, update] }
      - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, watch, create, update] }
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata:
      name: cloud-controller-manager
    roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cloud-controller-manager }
    subjects:
      - { kind: ServiceAccount, name: cloud-controller-manager, namespace: kube-system }
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      name: cloud-controller-manager-authentication-reader
      namespace: kube-system
    roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader }
    subjects:
      - { kind: ServiceAccount, name: cloud-controller-manager, namespace: kube-system }
    ---
    apiVersion: apps/v1
    kind: DaemonSet
    metadata:
      name: vsphere-cpi
      namespace: kube-system
    spec:
      selector:
        matchLabels: { app: vsphere-cpi }
      template:
        metadata:
          labels: { app: vsphere-cpi }
        spec:
          serviceAccountName: cloud-controller-manager
          priorityClassName: system-node-critical
          # It initialises nodes, so it must run before they are ready or have a pod network.
          hostNetwork: true
          tolerations:
            - operator: Exists
          nodeSelector:
            node-role.kubernetes.io/control-plane: ''
          securityContext:
            runAsUser: 1001
          containers:
            - name: vsphere-cpi
              image: registry.k8s.io/cloud-pv-vsphere/cloud-provider-vsphere:${CPI_IMAGE_K8S_VERSION}
              args: [--cloud-provider=vsphere, --cloud-config=/etc/cloud/vsphere.conf, --v=2]
              volumeMounts:
                - { name: config, mountPath: /etc/cloud, readOnly: true }
          volumes:
            - { name: config, configMap: { name: cloud-config } }
