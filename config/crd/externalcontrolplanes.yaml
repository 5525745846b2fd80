# Generated from api/ by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: externalcontrolplanes.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
    cluster.x-k8s.io/v1beta2: v1beta2
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    kind: ExternalControlPlane
    listKind: ExternalControlPlaneList
    plural: externalcontrolplanes
    singular: externalcontrolplane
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
          jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
        - name: Available
          type: string
          jsonPath: .status.conditions[?(@.type=="Available")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Available")].reason
        - name: Paused
          type: string
          jsonPath: .status.conditions[?(@.type=="Paused")].status
          priority: 1
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Available")].message
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: A control plane that Cluster API does not manage, such as OpenShift's.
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
              description: What the provider does for the cluster.
              type: object
              properties:
                kubeconfigSource:
                  description: "Where the Secret CLUSTER-kubeconfig comes from. Secret (the default): you make it. ServiceAccount: the cluster manages itself, and the provider makes and renews it."
                  type: string
                  enum:
                    - Secret
                    - ServiceAccount
                kubeletCertificates:
                  description: "Approve: the provider approves the certificate requests of kubelets that match the cluster's Machines. Default: Ignore."
                  type: string
                  enum:
                    - Ignore
                    - Approve
            status:
              default: {}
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
                externalManagedControlPlane:
                  default: true
                  description: "Always true: Cluster API drains nodes although it has no control plane Machine."
                  type: boolean
                initialization:
                  description: Progress of the first contact, which Cluster API waits for.
                  type: object
                  properties:
                    controlPlaneInitialized:
                      description: True once the API server has first answered; it stays true.
                      type: boolean
                  minProperties: 1
