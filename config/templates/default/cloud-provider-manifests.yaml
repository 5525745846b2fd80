apiVersion: v1
kind: ConfigMap
metadata:
  name: cloud-config
  namespace: kube-system
data:
  vsphere.conf: |
    global:
      port: 443
      # It is compared as text, in upper case.
      thumbprint: '${VSPHERE_TLS_THUMBPRINT^^}'
      secretName: cloud-provider-vsphere-credentials
      secretNamespace: kube-system
    vcenter:
      '${VSPHERE_SERVER}':
        server: '${VSPHERE_SERVER}'
        datacenters:
          - |-
            ${VSPHERE_DATACENTER}
    # With both tag categories, each Node gets the labels of its region and zone.
    labels:
      region: |-
        ${CPI_REGION_CATEGORY:= }
      zone: |-
        ${CPI_ZONE_CATEGORY:= }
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
