# Generated from api/ by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vsphereclusters.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
    cluster.x-k8s.io/v1beta1: v1beta1
    cluster.x-k8s.io/v1beta2: v1beta2
  annotations:
    cert-manager.io/inject-ca-from: capv-system/capv-serving-cert
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    kind: VSphereCluster
    listKind: VSphereClusterList
    plural: vsphereclusters
    singular: vspherecluster
    categories:
      - cluster-api
  scope: Namespaced
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions:
        - v1
      clientConfig:
        service:
          name: capv-webhook-service
          namespace: capv-system
          path: /convert
  versions:
    - name: v1beta2
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Cluster
          type: string
          jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Server
          type: string
          jsonPath: .spec.server
        - name: Endpoint
          type: string
          jsonPath: .spec.controlPlaneEndpoint.host
        - name: vCenter
          type: string
          jsonPath: .status.vCenterVersion
          priority: 1
        - name: Paused
          type: string
          jsonPath: .status.conditions[?(@.type=="Paused")].status
          priority: 1
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: The vSphere side of a Cluster API Cluster.
          type: object
          properties:
            apiVersion:
              description: Group and version of this object.
              type: string
            kind:
              description: Kind of this object.
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                server:
                  type: string
                  minLength: 1
                  maxLength: 1024
                  description: Address of vCenter, such as vcenter.example.com.
                thumbprint:
                  description: SHA-1 or SHA-256 fingerprint of vCenter's certificate, in hex. It also covers the cluster's machines.
                  type: string
                  minLength: 1
                  maxLength: 1024
                caBundle:
                  description: Authorities that sign vCenter's certificate, as PEM text (not base64). They also cover the cluster's machines.
                  type: string
                  minLength: 1
                  maxLength: 262144
                controlPlaneEndpoint:
                  description: Where the workload cluster's API server is reached. The provider does not allocate it.
                  type: object
                  properties:
                    host:
                      description: Name or IP address.
                      type: string
                      minLength: 1
                      maxLength: 512
                    port:
                      description: TCP port.
                      type: integer
                      minimum: 1
                      maximum: 65535
                      format: int32
                  minProperties: 1
                identityRef:
                  description: "Source of the vCenter user name and password. Default: the manager's credentials file."
                  type: object
                  properties:
                    kind:
                      type: string
                      enum:
                        - VSphereClusterIdentity
                        - Secret
                      description: A Secret must be in this namespace.
                    name:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: Name of the identity or Secret.
                  required:
                    - kind
                    - name
                clusterModules:
                  description: vCenter cluster modules that keep VMs on different hosts. The provider keeps this list under the feature gate NodeAntiAffinity.
                  maxItems: 512
                  type: array
                  items:
                    type: object
                    properties:
                      controlPlane:
                        type: boolean
                        description: Whether the target is the control plane.
                      targetObjectName:
                        type: string
                        minLength: 1
                        maxLength: 253
                        description: Name of the control plane or MachineDeployment.
                      moduleUUID:
                        type: string
                        minLength: 1
                        maxLength: 2048
                        description: Id of the module in vCenter.
                    required:
                      - controlPlane
                      - targetObjectName
                      - moduleUUID
                  x-kubernetes-list-type: atomic
                disableClusterModule:
                  description: Make no cluster modules.
                  type: boolean
                failureDomainSelector:
                  description: VSphereDeploymentZones that the cluster may use. Absent means none, and {} all.
                  type: object
                  properties:
                    matchLabels:
                      description: Labels that must all be present with these values.
                      type: object
                      additionalProperties:
                        type: string
                    matchExpressions:
                      description: Tests that must all pass.
                      type: array
                      items:
                        type: object
                        properties:
                          key:
                            type: string
                            description: The label to test.
                          operator:
                            type: string
                            description: In, NotIn, Exists or DoesNotExist.
                          values:
                            description: The values for In and NotIn.
                            type: array
                            items:
                              type: string
                            x-kubernetes-list-type: atomic
                        required:
                          - key
                          - operator
                      x-kubernetes-list-type: atomic
                  x-kubernetes-map-type: atomic
              required:
                - server
              description: The vCenter to use, and how to log in.
            status:
              description: What the provider last saw.
              type: object
              properties:
                conditions:
                  description: What the provider last saw, and what it waits for.
                  maxItems: 32
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        maxLength: 316
                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                        description: Why, as one word for programs.
                      message:
                        type: string
                        maxLength: 32768
                        description: Why, and what to do about it, for people.
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When status last changed.
                      observedGeneration:
                        description: The metadata.generation that was judged.
                        type: integer
                        minimum: 0
                        format: int64
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                initialization:
                  description: Progress of the first provisioning, which Cluster API waits for.
                  type: object
                  properties:
                    provisioned:
                      description: True once the infrastructure is first ready; it stays true.
                      type: boolean
                  minProperties: 1
                failureDomains:
                  description: Zones that machines can be placed in.
                  minItems: 1
                  maxItems: 100
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        minLength: 1
                        maxLength: 256
                        description: Name of the zone.
                      controlPlane:
                        description: Whether control plane machines may go there.
                        type: boolean
                      attributes:
                        description: Free-form facts about the zone. This provider sets none.
                        type: object
                        additionalProperties:
                          type: string
                    required:
                      - name
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                antiAffinity:
                  type: object
                  properties:
                    groups:
                      maxItems: 100
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            minLength: 1
                            maxLength: 300
                            description: The VSpherePlacement, control-plane, or deployment/NAME.
                          server:
                            type: string
                            minLength: 1
                            maxLength: 1024
                            description: Address of vCenter.
                          computeCluster:
                            type: string
                            minLength: 1
                            maxLength: 1024
                            description: Compute cluster or standalone host that the VMs are in.
                          mode:
                            type: string
                            enum:
                              - Preferred
                              - Required
                            description: Whether a machine waits for a host of its own.
                          mechanism:
                            description: The mechanism in force.
                            type: string
                            enum:
                              - DRSRule
                              - ComputePolicy
                              - ClusterModule
                              - HostChoice
                          why:
                            description: Why it is this mechanism.
                            type: string
                            minLength: 1
                            maxLength: 4096
                          object:
                            description: Name of the rule or policy, or id of the module, in vCenter.
                            type: string
                            minLength: 1
                            maxLength: 1024
                          usableHosts:
                            type: integer
                            minimum: 0
                            format: int32
                            description: Hosts that are connected, and not in or entering maintenance.
                          memberCount:
                            type: integer
                            minimum: 0
                            format: int32
                            description: Number of VMs in the group.
                          members:
                            description: The first 100 of them, by name.
                            maxItems: 100
                            type: array
                            items:
                              type: object
                              properties:
                                name:
                                  type: string
                                  minLength: 1
                                  maxLength: 253
                                  description: Name of the machine.
                                host:
                                  description: ESXi host that has its VM.
                                  type: string
                                  minLength: 1
                                  maxLength: 1024
                                enforced:
                                  type: boolean
                                  description: Whether the rule, policy or module holds the VM.
                              required:
                                - name
                                - enforced
                            x-kubernetes-list-type: atomic
                          violations:
                            description: Hosts that run more than one member now. None are listed for a group that is SpreadEvenly.
                            maxItems: 100
                            type: array
                            items:
                              type: object
                              properties:
                                host:
                                  type: string
                                  minLength: 1
                                  maxLength: 1024
                                  description: An ESXi host that runs several members.
                                members:
                                  maxItems: 100
                                  type: array
                                  items:
                                    type: string
                                    minLength: 1
                                    maxLength: 253
                                  x-kubernetes-list-type: atomic
                                  description: Their names.
                              required:
                                - host
                                - members
                            x-kubernetes-list-type: atomic
                        required:
                          - name
                          - server
                          - computeCluster
                          - mode
                          - usableHosts
                          - memberCount
                      x-kubernetes-list-type: atomic
                      description: Machines that are kept apart, for each compute cluster.
                  required:
                    - groups
                  description: How machines are kept on different hosts, and where they are not.
                vCenterVersion:
                  description: Version that vCenter reports.
                  type: string
                  minLength: 1
                  maxLength: 256
                deprecated:
                  description: Fields kept for older clients.
                  type: object
                  properties:
                    v1beta1:
                      description: Status for v1beta1 clients.
                      type: object
                      properties:
                        conditions:
                          description: Conditions in their v1beta1 form.
                          type: array
                          items:
                            type: object
                            properties:
                              type:
                                type: string
                                minLength: 1
                                maxLength: 256
                                description: What the condition is about.
                              status:
                                type: string
                                description: True, False or Unknown.
                              severity:
                                description: Error, Warning or Info, when status is False.
                                type: string
                                maxLength: 32
                              reason:
                                description: Why, as one word for programs.
                                type: string
                                minLength: 1
                                maxLength: 256
                              message:
                                description: Why, for people.
                                type: string
                                minLength: 1
                                maxLength: 10240
                              lastTransitionTime:
                                type: string
                                format: date-time
                                description: When status last changed.
                            required:
                              - type
                              - status
                              - lastTransitionTime
              minProperties: 1
          required:
            - spec
    - name: v1beta1
      served: true
      storage: false
      deprecated: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Cluster
          type: string
          jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
        - name: Ready
          type: string
          jsonPath: .status.v1beta2.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.v1beta2.conditions[?(@.type=="Ready")].reason
        - name: Server
          type: string
          jsonPath: .spec.server
        - name: Endpoint
          type: string
          jsonPath: .spec.controlPlaneEndpoint.host
        - name: vCenter
          type: string
          priority: 1
          jsonPath: .status.vCenterVersion
        - name: Paused
          type: string
          priority: 1
          jsonPath: .status.v1beta2.conditions[?(@.type=="Paused")].status
        - name: Message
          type: string
          priority: 1
          jsonPath: .status.v1beta2.conditions[?(@.type=="Ready")].message
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: The vSphere side of a Cluster API Cluster.
          type: object
          properties:
            apiVersion:
              description: Group and version of this object.
              type: string
            kind:
              description: Kind of this object.
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                server:
                  type: string
                  description: Address of vCenter, such as vcenter.example.com.
                thumbprint:
                  type: string
                  description: SHA-1 or SHA-256 fingerprint of vCenter's certificate, in hex. It also covers the cluster's machines.
                controlPlaneEndpoint:
                  type: object
                  properties:
                    host:
                      type: string
                      description: Name or IP address.
                    port:
                      type: integer
                      format: int32
                      description: TCP port.
                  description: Where the workload cluster's API server is reached. The provider does not allocate it.
                identityRef:
                  type: object
                  properties:
                    kind:
                      type: string
                      enum:
                        - VSphereClusterIdentity
                        - Secret
                      description: A Secret must be in this namespace.
                    name:
                      type: string
                      minLength: 1
                      description: Name of the identity or Secret.
                  required:
                    - kind
                    - name
                  description: "Source of the vCenter user name and password. Default: the manager's credentials file."
                clusterModules:
                  type: array
                  items:
                    type: object
                    properties:
                      controlPlane:
                        type: boolean
                        description: Whether the target is the control plane.
                      targetObjectName:
                        type: string
                        description: Name of the control plane or MachineDeployment.
                      moduleUUID:
                        type: string
                        description: Id of the module in vCenter.
                    required:
                      - controlPlane
                      - targetObjectName
                      - moduleUUID
                  description: vCenter cluster modules that keep VMs on different hosts. The provider keeps this list under the feature gate NodeAntiAffinity.
                disableClusterModule:
                  type: boolean
                  description: Make no cluster modules.
                failureDomainSelector:
                  type: object
                  properties:
                    matchLabels:
                      description: Labels that must all be present with these values.
                      type: object
                      additionalProperties:
                        type: string
                    matchExpressions:
                      description: Tests that must all pass.
                      type: array
                      items:
                        type: object
                        properties:
                          key:
                            type: string
                            description: The label to test.
                          operator:
                            type: string
                            description: In, NotIn, Exists or DoesNotExist.
                          values:
                            description: The values for In and NotIn.
                            type: array
                            items:
                              type: string
                            x-kubernetes-list-type: atomic
                        required:
                          - key
                          - operator
                      x-kubernetes-list-type: atomic
                  x-kubernetes-map-type: atomic
                  description: VSphereDeploymentZones that the cluster may use. Absent means none, and {} all.
              description: The vCenter to use, and how to log in.
            status:
              type: object
              properties:
                ready:
                  type: boolean
                  description: True once the object is ready for use.
                conditions:
                  description: Conditions in their v1beta1 form.
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        minLength: 1
                        maxLength: 256
                        description: What the condition is about.
                      status:
                        type: string
                        description: True, False or Unknown.
                      severity:
                        description: Error, Warning or Info, when status is False.
                        type: string
                        maxLength: 32
                      reason:
                        description: Why, as one word for programs.
                        type: string
                        minLength: 1
                        maxLength: 256
                      message:
                        description: Why, for people.
                        type: string
                        minLength: 1
                        maxLength: 10240
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When status last changed.
                    required:
                      - type
                      - status
                      - lastTransitionTime
                v1beta2:
                  description: Status in its v1beta2 form.
                  type: object
                  properties:
                    conditions:
                      description: What the provider last saw, and what it waits for.
                      maxItems: 32
                      type: array
                      items:
                        type: object
                        properties:
                          type:
                            type: string
                            maxLength: 316
                            pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                            description: What the condition is about.
                          status:
                            type: string
                            enum:
                              - "True"
                              - "False"
                              - Unknown
                            description: Whether it holds.
                          reason:
                            type: string
                            minLength: 1
                            maxLength: 1024
                            pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                            description: Why, as one word for programs.
                          message:
                            type: string
                            maxLength: 32768
                            description: Why, and what to do about it, for people.
                          lastTransitionTime:
                            type: string
                            format: date-time
                            description: When status last changed.
                          observedGeneration:
                            description: The metadata.generation that was judged.
                            type: integer
                            minimum: 0
                            format: int64
                        required:
                          - type
                          - status
                          - reason
                          - message
                          - lastTransitionTime
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys:
                        - type
                failureDomains:
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      controlPlane:
                        type: boolean
                      attributes:
                        type: object
                        additionalProperties:
                          type: string
                  description: Zones that machines can be placed in.
                vCenterVersion:
                  type: string
                  description: Version that vCenter reports.
              description: What the provider last saw.
