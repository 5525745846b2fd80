# Generated from api/ by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vsphereplacements.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
    cluster.x-k8s.io/v1beta2: v1beta2
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    kind: VSpherePlacement
    listKind: VSpherePlacementList
    plural: vsphereplacements
    singular: vsphereplacement
    categories:
      - cluster-api
  scope: Namespaced
  versions:
    - name: v1beta2
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Cluster
          type: string
          jsonPath: .spec.clusterName
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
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
          description: Keeps some machines of a cluster on different hosts, and chooses their zones.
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
                clusterName:
                  type: string
                  minLength: 1
                  maxLength: 63
                  description: Name of the Cluster, in this namespace.
                machineSelector:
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
                  description: The cluster's Machines that this is about. {} means all of them.
                antiAffinity:
                  type: object
                  properties:
                    mode:
                      description: "Preferred keeps machines apart as far as there are hosts, and reports those that share one. Required makes a machine wait for a host of its own. None turns off what the machines would get by default. Default: Preferred."
                      type: string
                      enum:
                        - None
                        - Preferred
                        - Required
                    mechanism:
                      description: "Auto takes the first that the account may use of DRSRule, ComputePolicy, ClusterModule and HostChoice. Default: Auto."
                      type: string
                      enum:
                        - Auto
                        - DRSRule
                        - ComputePolicy
                        - ClusterModule
                        - HostChoice
                    adoptRule:
                      description: Name of a DRS anti-affinity rule, made by hand for these machines, that the provider is to edit and in the end delete.
                      type: string
                      minLength: 1
                      maxLength: 256
                    machineAPI:
                      description: "Also selects the Machines of OpenShift's Machine API: with Local those of this cluster, for which no Cluster need exist; with Remote those that the Cluster's kubeconfig Secret leads to."
                      type: string
                      enum:
                        - Local
                        - Remote
                  description: Keeps the selected machines on different ESXi hosts.
                zoneSets:
                  description: "Only zones whose label infrastructure.cluster.x-k8s.io/zone-set has one of these values. Default: every zone."
                  maxItems: 64
                  type: array
                  items:
                    type: string
                    minLength: 1
                    maxLength: 63
                  x-kubernetes-list-type: atomic
                numberOfZones:
                  description: "How many zones to choose. Another is used only when none of them fits. Default: all."
                  type: integer
                  minimum: 1
                  format: int32
                predicates:
                  description: "A zone must match at least one. Default: every zone."
                  maxItems: 32
                  type: array
                  items:
                    type: object
                    properties:
                      requiredZoneSelector:
                        type: object
                        properties:
                          labelSelector:
                            description: Labels of the VSphereDeploymentZone.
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
                          claimSelector:
                            description: "The zone's claims: its spec.claims, and the vSphere tags on its compute cluster."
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
                        description: A zone must match both selectors.
                    required:
                      - requiredZoneSelector
                  x-kubernetes-list-type: atomic
                prioritizerPolicy:
                  description: "How zones are ranked: by the sum of their weighted scores."
                  type: object
                  properties:
                    mode:
                      description: Additive, the default, starts from Balance and Steady at weight 1. Exact starts empty.
                      type: string
                      enum:
                        - Additive
                        - Exact
                    configurations:
                      description: Scores and their weights.
                      maxItems: 32
                      type: array
                      items:
                        type: object
                        properties:
                          scoreCoordinate:
                            type: object
                            properties:
                              builtIn:
                                description: A score that the provider works out.
                                type: string
                                enum:
                                  - ResourceAllocatableCPU
                                  - ResourceAllocatableMemory
                                  - ResourceAllocatableStorage
                                  - Balance
                                  - Steady
                              external:
                                description: Name of an entry in each zone's spec.scores.
                                type: string
                                minLength: 1
                                maxLength: 63
                            description: Which score. Set exactly one field.
                          weight:
                            description: "Multiplies the score; 0 turns it off. Negative only for an external score. Default: 1."
                            type: integer
                            minimum: -10
                            maximum: 10
                            format: int32
                        required:
                          - scoreCoordinate
                      x-kubernetes-list-type: atomic
                spread:
                  description: Keeps the chosen zones even.
                  type: object
                  properties:
                    maxSkew:
                      type: integer
                      minimum: 1
                      format: int32
                      description: How many more machines a zone may hold than another. Workers and control plane are counted apart. Zones that cannot take the machine are not compared, so this never makes one wait.
                  required:
                    - maxSkew
                rebalance:
                  description: What to do about misplaced machines.
                  type: object
                  properties:
                    mode:
                      description: Report, the default, only lists them. Replace also has Cluster API replace workers.
                      type: string
                      enum:
                        - Report
                        - Replace
                    maxUnavailable:
                      description: "Replace stops while this many workers are unavailable, for any cause. Default: 1."
                      type: integer
                      minimum: 1
                      format: int32
                    delaySeconds:
                      description: "How long a machine stays misplaced before it is replaced. Default: 300."
                      type: integer
                      minimum: 0
                      format: int32
              required:
                - clusterName
                - machineSelector
              description: The machines, and where they should be.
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
                chosenZones:
                  description: The zones that new machines go to, by name.
                  type: array
                  items:
                    type: string
                    minLength: 1
                    maxLength: 253
                  x-kubernetes-list-type: atomic
                misplacedCount:
                  description: How many machines are misplaced.
                  type: integer
                  format: int32
                misplacedMachines:
                  description: The first 200 misplaced machines.
                  maxItems: 200
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        minLength: 1
                        maxLength: 253
                        description: Name of the Machine.
                      zone:
                        type: string
                        minLength: 1
                        maxLength: 253
                        description: The zone that it is in.
                      reason:
                        type: string
                        enum:
                          - ZoneCordoned
                          - ZoneExcluded
                          - ZoneNotChosen
                          - Skew
                        description: Why it is misplaced.
                      message:
                        type: string
                        minLength: 1
                        maxLength: 2048
                        description: Why, and what keeps it from being replaced.
                      since:
                        type: string
                        format: date-time
                        description: Since when it has been misplaced without a break, or since its zone was cordoned.
                    required:
                      - name
                      - zone
                      - reason
                      - message
                      - since
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
              minProperties: 1
          required:
            - spec
