# Generated from api/ by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vspheredeploymentzones.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
    clusterctl.cluster.x-k8s.io/move-hierarchy: ""
    cluster.x-k8s.io/v1beta1: v1beta1
    cluster.x-k8s.io/v1beta2: v1beta2
  annotations:
    cert-manager.io/inject-ca-from: capv-system/capv-serving-cert
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    kind: VSphereDeploymentZone
    listKind: VSphereDeploymentZoneList
    plural: vspheredeploymentzones
    singular: vspheredeploymentzone
    categories:
      - cluster-api
  scope: Cluster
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
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Cordoned
          type: boolean
          jsonPath: .spec.cordoned
        - name: Remaining
          type: integer
          jsonPath: .status.remainingMachines
        - name: Domain
          type: string
          jsonPath: .spec.failureDomain
        - name: Server
          type: string
          jsonPath: .spec.server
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
          description: A place for VMs that a Machine's failureDomain can name.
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
                  description: Address of vCenter. The zone is not ready without it.
                  type: string
                  minLength: 1
                  maxLength: 1024
                failureDomain:
                  type: string
                  minLength: 1
                  maxLength: 253
                  description: Name of the VSphereFailureDomain.
                controlPlane:
                  description: "Whether control plane machines may go here. Default: true."
                  type: boolean
                cordoned:
                  description: "If true, no VM is built here, and a VSpherePlacement in Replace mode moves its workers out. Default: false."
                  type: boolean
                placementConstraint:
                  description: Where in the failure domain VMs go.
                  type: object
                  properties:
                    resourcePool:
                      description: "Resource pool: name, inventory path or managed object id."
                      type: string
                      minLength: 1
                      maxLength: 2048
                    folder:
                      description: "VM folder: name, inventory path or managed object id."
                      type: string
                      minLength: 1
                      maxLength: 2048
                  minProperties: 1
                template:
                  description: Template to clone here, instead of the machine's.
                  type: string
                  minLength: 1
                  maxLength: 2048
                contentLibrary:
                  description: Content library that holds the template here.
                  type: string
                  minLength: 1
                  maxLength: 1024
                storagePolicyName:
                  description: Storage policy of VMs here, instead of the machine's.
                  type: string
                  minLength: 1
                  maxLength: 1024
                identityName:
                  description: "VSphereClusterIdentity that logs in to this zone's vCenter. Default: the cluster's credentials."
                  type: string
                  minLength: 1
                  maxLength: 253
                claims:
                  description: Facts about the zone that a VSpherePlacement can select by, besides its compute cluster's tags.
                  type: object
                  additionalProperties:
                    type: string
                scores:
                  description: Scores that outside systems keep, such as for latency or cost.
                  maxItems: 32
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        minLength: 1
                        maxLength: 63
                        description: What a placement calls it in scoreCoordinate.external.
                      value:
                        type: integer
                        minimum: -100
                        maximum: 100
                        format: int32
                        description: Higher is better, under a positive weight.
                      validUntil:
                        description: "After this time it counts as 0. Default: never."
                        type: string
                        format: date-time
                    required:
                      - name
                      - value
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                createMissing:
                  description: What the provider makes in vCenter if it is missing, and removes with the zone.
                  type: object
                  properties:
                    tags:
                      description: Make the domain's region and zone tags, with their categories, and attach them.
                      type: boolean
                    hostGroup:
                      description: Make the domain's host group, and keep these hosts in it.
                      type: object
                      properties:
                        hosts:
                          description: Names of hosts of the compute cluster.
                          minItems: 1
                          maxItems: 128
                          type: array
                          items:
                            type: string
                            minLength: 1
                            maxLength: 1024
                          x-kubernetes-list-type: atomic
                        vsanFaultDomain:
                          description: A vSAN fault domain, such as a site of a stretched cluster, instead of hosts.
                          type: string
                          minLength: 1
                          maxLength: 256
                      minProperties: 1
                    vmHostRule:
                      description: Make the domain's VM group, and the rule that ties it to the host group. Must keeps vSphere HA from restarting VMs on other hosts.
                      type: string
                      enum:
                        - Should
                        - Must
                  minProperties: 1
              required:
                - failureDomain
              description: The failure domain, and the place in it.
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
                ready:
                  description: Whether the zone has passed its checks. A cordon does not change it.
                  type: boolean
                remainingMachines:
                  description: How many machines are in the zone, while it is cordoned.
                  type: integer
                  minimum: 0
                  format: int32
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
        - name: Ready
          type: string
          jsonPath: .status.v1beta2.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.v1beta2.conditions[?(@.type=="Ready")].reason
        - name: Domain
          type: string
          jsonPath: .spec.failureDomain
        - name: Server
          type: string
          jsonPath: .spec.server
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
          description: A place for VMs that a Machine's failureDomain can name.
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
                  description: Address of vCenter. The zone is not ready without it.
                failureDomain:
                  type: string
                  description: Name of the VSphereFailureDomain.
                controlPlane:
                  type: boolean
                  description: "Whether control plane machines may go here. Default: true."
                placementConstraint:
                  type: object
                  properties:
                    resourcePool:
                      type: string
                      description: "Resource pool: name, inventory path or managed object id."
                    folder:
                      type: string
                      description: "VM folder: name, inventory path or managed object id."
                  description: Where in the failure domain VMs go.
              required:
                - placementConstraint
              description: The failure domain, and the place in it.
            status:
              type: object
              properties:
                ready:
                  type: boolean
                  description: Whether the zone has passed its checks. A cordon does not change it.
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
              description: What the provider last saw.
