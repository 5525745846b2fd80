# Generated from api/ by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vspherevms.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
    cluster.x-k8s.io/v1beta1: v1beta1
    cluster.x-k8s.io/v1beta2: v1beta2
  annotations:
    cert-manager.io/inject-ca-from: capv-system/capv-serving-cert
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    kind: VSphereVM
    listKind: VSphereVMList
    plural: vspherevms
    singular: vspherevm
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
          jsonPath: .status.conditions[?(@.type=="VirtualMachineProvisioned")].reason
        - name: Address
          type: string
          jsonPath: .status.addresses[0]
        - name: Host
          type: string
          jsonPath: .status.host
        - name: Template
          type: string
          jsonPath: .status.virtualMachine.template
          priority: 1
        - name: CPUs
          type: integer
          jsonPath: .status.virtualMachine.numCPUs
          priority: 1
        - name: MemoryMiB
          type: integer
          jsonPath: .status.virtualMachine.memoryMiB
          priority: 1
        - name: Drift
          type: string
          jsonPath: .status.conditions[?(@.type=="VirtualMachineUnchanged")].reason
          priority: 1
        - name: BiosUUID
          type: string
          jsonPath: .status.virtualMachine.biosUUID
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
          description: One virtual machine in vCenter. The provider makes one for each VSphereMachine.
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
                template:
                  type: string
                  minLength: 1
                  maxLength: 2048
                  description: "Template or VM to clone: name, inventory path, managed object id or instance UUID."
                contentLibrary:
                  description: Name or id of a content library. With it, template names an item of that library.
                  type: string
                  minLength: 1
                  maxLength: 1024
                cloneMode:
                  description: "Default: linkedClone if the template has a snapshot, else fullClone. Only a full clone can grow disks."
                  type: string
                  enum:
                    - fullClone
                    - linkedClone
                snapshot:
                  description: "Snapshot that a linked clone starts from. Default: the template's current one."
                  type: string
                  minLength: 1
                  maxLength: 1024
                server:
                  description: "Address of vCenter. Default: the VSphereCluster's."
                  type: string
                  minLength: 1
                  maxLength: 1024
                thumbprint:
                  description: SHA-1 or SHA-256 fingerprint of vCenter's certificate, in hex. The VSphereCluster's is tried first.
                  type: string
                  minLength: 1
                  maxLength: 1024
                datacenter:
                  description: 'Datacenter: name, inventory path or managed object id. Default: "*", the only one.'
                  type: string
                  minLength: 1
                  maxLength: 2048
                folder:
                  description: "VM folder: name, inventory path or managed object id. Default: the datacenter's."
                  type: string
                  minLength: 1
                  maxLength: 2048
                datastore:
                  description: "Datastore or datastore cluster: name, inventory path or managed object id. Default: one that fits storagePolicyName, else the only one."
                  type: string
                  minLength: 1
                  maxLength: 2048
                storagePolicyName:
                  description: Storage policy of the VM's home and its own disks.
                  type: string
                  minLength: 1
                  maxLength: 1024
                resourcePool:
                  description: "Resource pool: name, inventory path or managed object id. Default: the only one."
                  type: string
                  minLength: 1
                  maxLength: 2048
                vmGroup:
                  description: DRS group that the VM joins before it is powered on.
                  type: string
                  minLength: 1
                  maxLength: 2048
                createMissing:
                  description: What the provider creates when folder or resourcePool names something that does not exist.
                  type: array
                  items:
                    type: string
                    enum:
                      - Folder
                      - ResourcePool
                  x-kubernetes-list-type: atomic
                network:
                  type: object
                  properties:
                    devices:
                      maxItems: 128
                      type: array
                      items:
                        type: object
                        properties:
                          networkName:
                            type: string
                            minLength: 1
                            maxLength: 2048
                            description: "Network or port group: name, inventory path or managed object id."
                          dhcp4:
                            description: Get an IPv4 address by DHCP.
                            type: boolean
                          dhcp6:
                            description: Get an IPv6 address by DHCP, and accept router advertisements.
                            type: boolean
                          dhcp4Overrides:
                            description: What to send to and take from the IPv4 DHCP server.
                            type: object
                            properties:
                              hostname:
                                description: Name to send to the DHCP server instead of the guest's own.
                                type: string
                                maxLength: 1024
                              routeMetric:
                                description: Metric of the routes that DHCP gives.
                                type: integer
                                minimum: 0
                                format: int32
                              sendHostname:
                                description: Whether to send a host name to the DHCP server.
                                type: boolean
                              useDNS:
                                description: Whether to take DNS servers from DHCP.
                                type: boolean
                              useDomains:
                                description: 'Whether to take the domain from DHCP: "true", "false", or "route" for query routing only.'
                                type: string
                                maxLength: 128
                              useHostname:
                                description: Whether to take the host name from DHCP.
                                type: boolean
                              useMTU:
                                description: Whether to take the MTU from DHCP.
                                type: boolean
                              useNTP:
                                description: Whether to take time servers from DHCP.
                                type: boolean
                              useRoutes:
                                description: 'Whether to take routes from DHCP: "true" or "false".'
                                type: string
                                maxLength: 128
                          dhcp6Overrides:
                            description: What to send to and take from the IPv6 DHCP server.
                            type: object
                            properties:
                              hostname:
                                description: Name to send to the DHCP server instead of the guest's own.
                                type: string
                                maxLength: 1024
                              routeMetric:
                                description: Metric of the routes that DHCP gives.
                                type: integer
                                minimum: 0
                                format: int32
                              sendHostname:
                                description: Whether to send a host name to the DHCP server.
                                type: boolean
                              useDNS:
                                description: Whether to take DNS servers from DHCP.
                                type: boolean
                              useDomains:
                                description: 'Whether to take the domain from DHCP: "true", "false", or "route" for query routing only.'
                                type: string
                                maxLength: 128
                              useHostname:
                                description: Whether to take the host name from DHCP.
                                type: boolean
                              useMTU:
                                description: Whether to take the MTU from DHCP.
                                type: boolean
                              useNTP:
                                description: Whether to take time servers from DHCP.
                                type: boolean
                              useRoutes:
                                description: 'Whether to take routes from DHCP: "true" or "false".'
                                type: string
                                maxLength: 128
                          nameservers:
                            description: Addresses of DNS servers.
                            maxItems: 128
                            type: array
                            items:
                              type: string
                              minLength: 1
                              maxLength: 64
                            x-kubernetes-list-type: atomic
                          searchDomains:
                            description: DNS search domains.
                            maxItems: 128
                            type: array
                            items:
                              type: string
                              minLength: 1
                              maxLength: 1024
                            x-kubernetes-list-type: atomic
                          addressesFromPools:
                            description: IPAM pools to claim one address each from.
                            maxItems: 128
                            type: array
                            items:
                              type: object
                              properties:
                                apiGroup:
                                  type: string
                                  minLength: 1
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  description: API group of the pool.
                                kind:
                                  type: string
                                  minLength: 1
                                  maxLength: 63
                                  pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                                  description: Kind of the pool.
                                name:
                                  type: string
                                  minLength: 1
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  description: Name of the pool.
                              required:
                                - apiGroup
                                - kind
                                - name
                            x-kubernetes-list-type: atomic
                          deviceName:
                            description: "Name of the interface in the guest. Default: eth0, eth1 and so on."
                            type: string
                            minLength: 1
                            maxLength: 1024
                          ipAddrs:
                            description: Static addresses with prefix length, such as 192.0.2.10/24.
                            maxItems: 128
                            type: array
                            items:
                              type: string
                              minLength: 1
                              maxLength: 39
                            x-kubernetes-list-type: atomic
                          gateway4:
                            description: IPv4 default gateway.
                            type: string
                            minLength: 1
                            maxLength: 64
                          gateway6:
                            description: IPv6 default gateway.
                            type: string
                            minLength: 1
                            maxLength: 64
                          mtu:
                            description: Largest packet, in bytes.
                            type: integer
                            format: int64
                          macAddr:
                            description: "MAC address. Default: vCenter picks one."
                            type: string
                            minLength: 1
                            maxLength: 23
                          routes:
                            description: Static routes of this interface.
                            maxItems: 512
                            type: array
                            items:
                              type: object
                              properties:
                                to:
                                  type: string
                                  minLength: 1
                                  maxLength: 39
                                  description: 'Destination: a CIDR, an address, or "default".'
                                via:
                                  type: string
                                  minLength: 1
                                  maxLength: 39
                                  description: Address of the next hop.
                                metric:
                                  type: integer
                                  minimum: 0
                                  format: int32
                                  description: Cost of the route; the lowest wins.
                              required:
                                - to
                                - via
                                - metric
                            x-kubernetes-list-type: atomic
                          skipIPAllocation:
                            description: The interface needs no address, so do not wait for one.
                            type: boolean
                        required:
                          - networkName
                      x-kubernetes-list-type: atomic
                      description: The VM's network adapters, in order. They replace the template's.
                    routes:
                      description: Static routes that are added to every interface.
                      maxItems: 512
                      type: array
                      items:
                        type: object
                        properties:
                          to:
                            type: string
                            minLength: 1
                            maxLength: 39
                            description: 'Destination: a CIDR, an address, or "default".'
                          via:
                            type: string
                            minLength: 1
                            maxLength: 39
                            description: Address of the next hop.
                          metric:
                            type: integer
                            minimum: 0
                            format: int32
                            description: Cost of the route; the lowest wins.
                        required:
                          - to
                          - via
                          - metric
                      x-kubernetes-list-type: atomic
                  required:
                    - devices
                  description: Network adapters and their settings in the guest.
                numCPUs:
                  description: "Number of virtual CPUs. Default: 2, or the template's with guestProfile RHCOS."
                  type: integer
                  minimum: 2
                  format: int32
                numCoresPerSocket:
                  description: "Virtual CPUs in each socket. Default: the template's. A number that does not divide numCPUs is lowered until it does."
                  type: integer
                  minimum: 0
                  format: int32
                memoryMiB:
                  description: "Memory in MiB. Default: 2048, or the template's with guestProfile RHCOS."
                  type: integer
                  minimum: 1
                  format: int64
                memoryReservationLockedToMax:
                  description: "True reserves all of the VM's memory, and false undoes that setting of the template. Default: true with a PCI device, false with a smaller resources.requests.memory, else the template's."
                  type: boolean
                resources:
                  description: Reservations, limits and shares.
                  type: object
                  properties:
                    requests:
                      description: What vSphere reserves for the VM.
                      type: object
                      properties:
                        cpu:
                          description: Hertz, such as 2G; rounded up to MHz.
                          anyOf:
                            - type: integer
                            - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        memory:
                          description: Bytes, such as 4Gi; rounded up to MiB.
                          anyOf:
                            - type: integer
                            - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                      minProperties: 1
                    limits:
                      description: The most that the VM may use.
                      type: object
                      properties:
                        cpu:
                          description: Hertz, such as 2G; rounded up to MHz.
                          anyOf:
                            - type: integer
                            - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        memory:
                          description: Bytes, such as 4Gi; rounded up to MiB.
                          anyOf:
                            - type: integer
                            - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                      minProperties: 1
                    shares:
                      description: The VM's weight when resources are short.
                      type: object
                      properties:
                        cpu:
                          description: CPU shares.
                          type: integer
                          minimum: 1
                          format: int32
                        memory:
                          description: Memory shares.
                          type: integer
                          minimum: 1
                          format: int32
                      minProperties: 1
                  minProperties: 1
                diskGiB:
                  description: Size in GiB to grow the template's first disk to, in a full clone.
                  type: integer
                  minimum: 1
                  format: int32
                additionalDisksGiB:
                  description: Sizes in GiB to grow the template's other disks to, in order, in a full clone. 0 keeps a disk's size.
                  maxItems: 128
                  type: array
                  items:
                    type: integer
                    format: int32
                  x-kubernetes-list-type: atomic
                dataDisks:
                  description: Empty disks to add. They are deleted with the VM.
                  maxItems: 29
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        description: Tells the disk from the others in this list.
                      sizeGiB:
                        type: integer
                        minimum: 1
                        format: int32
                        description: Size in GiB.
                      provisioningMode:
                        description: "How space is allocated. Default: the datastore's choice."
                        type: string
                        enum:
                          - Thin
                          - Thick
                          - EagerlyZeroed
                      datastore:
                        description: "Datastore or datastore cluster of this disk. Default: the VM's, or with this disk's storagePolicyName one that fits it."
                        type: string
                        minLength: 1
                        maxLength: 2048
                      storagePolicyName:
                        description: "Storage policy of this disk. Default: the VM's, or none if the disk has its own datastore."
                        type: string
                        minLength: 1
                        maxLength: 1024
                    required:
                      - name
                      - sizeGiB
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                customVMXKeys:
                  description: Extra entries for the VM's advanced configuration.
                  type: object
                  additionalProperties:
                    type: string
                tagIDs:
                  description: Ids (URNs) of vSphere tags to attach to the VM.
                  maxItems: 128
                  type: array
                  items:
                    type: string
                    minLength: 1
                    maxLength: 1024
                  x-kubernetes-list-type: atomic
                tags:
                  description: vSphere tags to attach to the VM, by name.
                  maxItems: 128
                  type: array
                  items:
                    type: object
                    properties:
                      category:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        description: Name of the tag category.
                      name:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        description: Name of the tag.
                    required:
                      - category
                      - name
                  x-kubernetes-list-type: atomic
                customAttributes:
                  description: Values of the VM's custom attributes, by name. Each attribute must be defined in vCenter.
                  type: object
                  additionalProperties:
                    type: string
                pciDevices:
                  description: PCI or vGPU devices to pass through.
                  maxItems: 128
                  type: array
                  items:
                    type: object
                    properties:
                      deviceId:
                        description: PCI device id, in decimal; goes with vendorId.
                        type: integer
                        format: int32
                      vendorId:
                        description: PCI vendor id, in decimal; goes with deviceId.
                        type: integer
                        format: int32
                      vGPUProfile:
                        description: A vGPU profile, instead of the two ids.
                        type: string
                        minLength: 1
                        maxLength: 1024
                      customLabel:
                        description: Hardware label that the device must have.
                        type: string
                        minLength: 1
                        maxLength: 1024
                  x-kubernetes-list-type: atomic
                os:
                  description: Linux (the default) or Windows, whose names are shortened to 15 characters.
                  type: string
                  minLength: 1
                  maxLength: 128
                guestProfile:
                  description: How the guest is set up. Generic (the default) gives it cloud-init's metadata. RHCOS treats the VM as OpenShift's Machine API does. Talos gets the metadata too, and is ready with its static addresses before VMware Tools run.
                  type: string
                  enum:
                    - Generic
                    - RHCOS
                    - Talos
                addressTypes:
                  description: "The types under which the machine lists each of its IP addresses. Default: ExternalIP, or InternalIP with guestProfile RHCOS."
                  minItems: 1
                  type: array
                  items:
                    type: string
                    enum:
                      - InternalIP
                      - ExternalIP
                  x-kubernetes-list-type: atomic
                hardwareVersion:
                  description: Hardware version to upgrade the VM to, such as vmx-19.
                  type: string
                  minLength: 1
                  maxLength: 128
                nestedHV:
                  description: Let the guest run a hypervisor.
                  type: boolean
                ftEncryptionMode:
                  description: Whether Fault Tolerance traffic is encrypted.
                  type: string
                  enum:
                    - ftEncryptionDisabled
                    - ftEncryptionOpportunistic
                    - ftEncryptionRequired
                migrateEncryption:
                  description: Whether vMotion traffic is encrypted.
                  type: string
                  enum:
                    - disabled
                    - opportunistic
                    - required
                cryptoKeyID:
                  description: Key provider that encrypts the VM.
                  type: string
                  minLength: 1
                  maxLength: 128
                cryptoProfile:
                  description: Storage policy that encrypts the VM. With storagePolicyName too, it is that of the VM's home alone.
                  type: string
                  minLength: 1
                  maxLength: 128
                powerOffMode:
                  description: "How the VM stops before deletion: hard (the default) cuts the power, soft waits for the guest to shut down, trySoft waits until a timeout."
                  type: string
                  enum:
                    - hard
                    - soft
                    - trySoft
                guestSoftPowerOffTimeoutSeconds:
                  description: "How long trySoft waits. Default: 300."
                  type: integer
                  minimum: 1
                  format: int32
                bootstrapDataPolicy:
                  description: "What becomes of the bootstrap data, with its keys and tokens, in the settings of the VM: BlankAfterJoin removes it once the node has joined, Keep leaves it. Default: BlankAfterJoin on a VM that this provider made, Keep on one that it took over."
                  type: string
                  enum:
                    - Keep
                    - BlankAfterJoin
                snapshotPolicy:
                  description: "What deletion does about a snapshot that refers to a disk that is not the VM's own: Hold (the default) waits until someone removes the snapshot, Remove removes it."
                  type: string
                  enum:
                    - Hold
                    - Remove
                bootstrapRef:
                  description: Secret with the cloud-init or Ignition data.
                  type: object
                  properties:
                    name:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: Name of the Secret, in this namespace.
                  required:
                    - name
                biosUUID:
                  description: BIOS UUID of the VM. The provider sets it after the clone.
                  type: string
                  minLength: 1
                  maxLength: 1024
                failureDomain:
                  description: VSphereDeploymentZone that the other fields were resolved from.
                  type: string
                  minLength: 1
                  maxLength: 253
                identityName:
                  description: "VSphereClusterIdentity to log in with. Default: the VSphereCluster's identityRef."
                  type: string
                  minLength: 1
                  maxLength: 253
                hostGroup:
                  description: DRS group of the hosts that the VM is cloned onto.
                  type: string
                  minLength: 1
                  maxLength: 2048
              required:
                - template
                - network
              description: The VM that is wanted.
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
                  description: True once the VM is on and has an address.
                  type: boolean
                addresses:
                  description: IP addresses of the VM.
                  maxItems: 128
                  type: array
                  items:
                    type: string
                    minLength: 1
                    maxLength: 39
                  x-kubernetes-list-type: atomic
                network:
                  description: State of the VM's network adapters.
                  maxItems: 128
                  type: array
                  items:
                    type: object
                    properties:
                      macAddr:
                        type: string
                        minLength: 1
                        maxLength: 17
                        description: MAC address of the adapter.
                      connected:
                        description: Whether the adapter is connected.
                        type: boolean
                      ipAddrs:
                        description: Addresses that the guest reports.
                        maxItems: 128
                        type: array
                        items:
                          type: string
                          minLength: 1
                          maxLength: 39
                        x-kubernetes-list-type: atomic
                      networkName:
                        description: Network that the adapter is on.
                        type: string
                        minLength: 1
                        maxLength: 1024
                    required:
                      - macAddr
                  x-kubernetes-list-type: atomic
                virtualMachine:
                  description: The VM as vCenter last showed it. Absent until the VM is first ready, and once it is gone.
                  type: object
                  properties:
                    name:
                      description: Name of the VM in vCenter.
                      type: string
                    template:
                      description: VM template or library item that the VM was made from.
                      type: string
                    numCPUs:
                      description: Number of virtual CPUs that the VM has.
                      type: integer
                      format: int32
                    memoryMiB:
                      description: Memory that the VM has, in MiB.
                      type: integer
                      format: int64
                    biosUUID:
                      description: BIOS UUID that the VM has.
                      type: string
                host:
                  description: ESXi host that runs the VM.
                  type: string
                  minLength: 1
                  maxLength: 1024
                vmRef:
                  description: Managed object reference of the VM.
                  type: string
                  minLength: 1
                  maxLength: 2048
                cloneMode:
                  description: How the VM was cloned.
                  type: string
                  enum:
                    - fullClone
                    - linkedClone
                snapshot:
                  description: Snapshot that the linked clone started from.
                  type: string
                  minLength: 1
                  maxLength: 1024
                taskRef:
                  description: A vCenter task that Go CAPV started. This provider does not set it.
                  type: string
                  minLength: 1
                  maxLength: 2048
                retryAfter:
                  description: When Go CAPV may try a failed task again. This provider does not set it.
                  type: string
                  format: date-time
                moduleUUID:
                  description: Cluster module that holds the VM.
                  type: string
                  maxLength: 2048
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
                        failureReason:
                          description: A terminal failure that Go CAPV found, as one word.
                          type: string
                        failureMessage:
                          description: A terminal failure that Go CAPV found, for people.
                          type: string
                          minLength: 1
                          maxLength: 10240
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
          jsonPath: .status.v1beta2.conditions[?(@.type=="VirtualMachineProvisioned")].reason
        - name: Address
          type: string
          jsonPath: .status.addresses[0]
        - name: Host
          type: string
          jsonPath: .status.host
        - name: Drift
          type: string
          priority: 1
          jsonPath: .status.v1beta2.conditions[?(@.type=="VirtualMachineUnchanged")].reason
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
          description: One virtual machine in vCenter. The provider makes one for each VSphereMachine.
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
                template:
                  type: string
                  minLength: 1
                  description: "Template or VM to clone: name, inventory path, managed object id or instance UUID."
                cloneMode:
                  type: string
                  description: "Default: linkedClone if the template has a snapshot, else fullClone. Only a full clone can grow disks."
                snapshot:
                  type: string
                  description: "Snapshot that a linked clone starts from. Default: the template's current one."
                server:
                  type: string
                  description: "Address of vCenter. Default: the VSphereCluster's."
                thumbprint:
                  type: string
                  description: SHA-1 or SHA-256 fingerprint of vCenter's certificate, in hex. The VSphereCluster's is tried first.
                datacenter:
                  type: string
                  description: 'Datacenter: name, inventory path or managed object id. Default: "*", the only one.'
                folder:
                  type: string
                  description: "VM folder: name, inventory path or managed object id. Default: the datacenter's."
                datastore:
                  type: string
                  description: "Datastore or datastore cluster: name, inventory path or managed object id. Default: one that fits storagePolicyName, else the only one."
                storagePolicyName:
                  type: string
                  description: Storage policy of the VM's home and its own disks.
                resourcePool:
                  type: string
                  description: "Resource pool: name, inventory path or managed object id. Default: the only one."
                network:
                  type: object
                  properties:
                    devices:
                      type: array
                      items:
                        type: object
                        properties:
                          networkName:
                            type: string
                            description: "Network or port group: name, inventory path or managed object id."
                          dhcp4:
                            type: boolean
                            description: Get an IPv4 address by DHCP.
                          dhcp6:
                            type: boolean
                            description: Get an IPv6 address by DHCP, and accept router advertisements.
                          dhcp4Overrides:
                            type: object
                            properties:
                              hostname:
                                type: string
                                description: Name to send to the DHCP server instead of the guest's own.
                              routeMetric:
                                type: integer
                                description: Metric of the routes that DHCP gives.
                              sendHostname:
                                type: boolean
                                description: Whether to send a host name to the DHCP server.
                              useDNS:
                                type: boolean
                                description: Whether to take DNS servers from DHCP.
                              useDomains:
                                type: string
                                description: 'Whether to take the domain from DHCP: "true", "false", or "route" for query routing only.'
                              useHostname:
                                type: boolean
                                description: Whether to take the host name from DHCP.
                              useMTU:
                                type: boolean
                                description: Whether to take the MTU from DHCP.
                              useNTP:
                                type: boolean
                                description: Whether to take time servers from DHCP.
                              useRoutes:
                                type: string
                                description: 'Whether to take routes from DHCP: "true" or "false".'
                            description: What to send to and take from the IPv4 DHCP server.
                          dhcp6Overrides:
                            type: object
                            properties:
                              hostname:
                                type: string
                                description: Name to send to the DHCP server instead of the guest's own.
                              routeMetric:
                                type: integer
                                description: Metric of the routes that DHCP gives.
                              sendHostname:
                                type: boolean
                                description: Whether to send a host name to the DHCP server.
                              useDNS:
                                type: boolean
                                description: Whether to take DNS servers from DHCP.
                              useDomains:
                                type: string
                                description: 'Whether to take the domain from DHCP: "true", "false", or "route" for query routing only.'
                              useHostname:
                                type: boolean
                                description: Whether to take the host name from DHCP.
                              useMTU:
                                type: boolean
                                description: Whether to take the MTU from DHCP.
                              useNTP:
                                type: boolean
                                description: Whether to take time servers from DHCP.
                              useRoutes:
                                type: string
                                description: 'Whether to take routes from DHCP: "true" or "false".'
                            description: What to send to and take from the IPv6 DHCP server.
                          nameservers:
                            type: array
                            items:
                              type: string
                            description: Addresses of DNS servers.
                          searchDomains:
                            type: array
                            items:
                              type: string
                            description: DNS search domains.
                          addressesFromPools:
                            type: array
                            items:
                              type: object
                              properties:
                                apiGroup:
                                  type: string
                                  description: API group of the pool.
                                kind:
                                  type: string
                                  description: Kind of the pool.
                                name:
                                  type: string
                                  description: Name of the pool.
                              required:
                                - kind
                                - name
                              x-kubernetes-map-type: atomic
                            description: IPAM pools to claim one address each from.
                          deviceName:
                            type: string
                            description: "Name of the interface in the guest. Default: eth0, eth1 and so on."
                          ipAddrs:
                            type: array
                            items:
                              type: string
                            description: Static addresses with prefix length, such as 192.0.2.10/24.
                          gateway4:
                            type: string
                            description: IPv4 default gateway.
                          gateway6:
                            type: string
                            description: IPv6 default gateway.
                          mtu:
                            type: integer
                            format: int64
                            description: Largest packet, in bytes.
                          macAddr:
                            type: string
                            description: "MAC address. Default: vCenter picks one."
                          routes:
                            type: array
                            items:
                              type: object
                              properties:
                                to:
                                  type: string
                                  description: 'Destination: a CIDR, an address, or "default".'
                                via:
                                  type: string
                                  description: Address of the next hop.
                                metric:
                                  type: integer
                                  format: int32
                                  description: Cost of the route; the lowest wins.
                              required:
                                - to
                                - via
                                - metric
                            description: Static routes of this interface.
                          skipIPAllocation:
                            type: boolean
                            description: The interface needs no address, so do not wait for one.
                        required:
                          - networkName
                      description: The VM's network adapters, in order. They replace the template's.
                    routes:
                      type: array
                      items:
                        type: object
                        properties:
                          to:
                            type: string
                            description: 'Destination: a CIDR, an address, or "default".'
                          via:
                            type: string
                            description: Address of the next hop.
                          metric:
                            type: integer
                            format: int32
                            description: Cost of the route; the lowest wins.
                        required:
                          - to
                          - via
                          - metric
                      description: Static routes that are added to every interface.
                    preferredAPIServerCidr:
                      description: "Accepted and dropped: v1beta2 has no such field."
                      type: string
                  required:
                    - devices
                  description: Network adapters and their settings in the guest.
                numCPUs:
                  type: integer
                  format: int32
                  description: "Number of virtual CPUs. Default: 2, or the template's with guestProfile RHCOS."
                numCoresPerSocket:
                  type: integer
                  format: int32
                  description: "Virtual CPUs in each socket. Default: the template's. A number that does not divide numCPUs is lowered until it does."
                memoryMiB:
                  type: integer
                  format: int64
                  description: "Memory in MiB. Default: 2048, or the template's with guestProfile RHCOS."
                resources:
                  type: object
                  properties:
                    requests:
                      type: object
                      properties:
                        cpu:
                          anyOf:
                            - type: integer
                            - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                          description: Hertz, such as 2G; rounded up to MHz.
                        memory:
                          anyOf:
                            - type: integer
                            - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                          description: Bytes, such as 4Gi; rounded up to MiB.
                      minProperties: 1
                      description: What vSphere reserves for the VM.
                    limits:
                      type: object
                      properties:
                        cpu:
                          anyOf:
                            - type: integer
                            - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                          description: Hertz, such as 2G; rounded up to MHz.
                        memory:
                          anyOf:
                            - type: integer
                            - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                          description: Bytes, such as 4Gi; rounded up to MiB.
                      minProperties: 1
                      description: The most that the VM may use.
                    shares:
                      type: object
                      properties:
                        cpu:
                          type: integer
                          minimum: 1
                          format: int32
                          description: CPU shares.
                        memory:
                          type: integer
                          minimum: 1
                          format: int32
                          description: Memory shares.
                      minProperties: 1
                      description: The VM's weight when resources are short.
                  minProperties: 1
                  description: Reservations, limits and shares.
                diskGiB:
                  type: integer
                  format: int32
                  description: Size in GiB to grow the template's first disk to, in a full clone.
                additionalDisksGiB:
                  type: array
                  items:
                    type: integer
                    format: int32
                  description: Sizes in GiB to grow the template's other disks to, in order, in a full clone. 0 keeps a disk's size.
                dataDisks:
                  maxItems: 29
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        description: Tells the disk from the others in this list.
                      sizeGiB:
                        type: integer
                        format: int32
                        description: Size in GiB.
                      provisioningMode:
                        type: string
                        enum:
                          - Thin
                          - Thick
                          - EagerlyZeroed
                        description: "How space is allocated. Default: the datastore's choice."
                    required:
                      - name
                      - sizeGiB
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                  description: Empty disks to add. They are deleted with the VM.
                customVMXKeys:
                  type: object
                  additionalProperties:
                    type: string
                  description: Extra entries for the VM's advanced configuration.
                tagIDs:
                  type: array
                  items:
                    type: string
                  description: Ids (URNs) of vSphere tags to attach to the VM.
                pciDevices:
                  type: array
                  items:
                    type: object
                    properties:
                      deviceId:
                        type: integer
                        format: int32
                        description: PCI device id, in decimal; goes with vendorId.
                      vendorId:
                        type: integer
                        format: int32
                        description: PCI vendor id, in decimal; goes with deviceId.
                      vGPUProfile:
                        type: string
                        description: A vGPU profile, instead of the two ids.
                      customLabel:
                        type: string
                        description: Hardware label that the device must have.
                  description: PCI or vGPU devices to pass through.
                os:
                  type: string
                  description: Linux (the default) or Windows, whose names are shortened to 15 characters.
                hardwareVersion:
                  type: string
                  description: Hardware version to upgrade the VM to, such as vmx-19.
                nestedHV:
                  type: boolean
                  description: Let the guest run a hypervisor.
                ftEncryptionMode:
                  type: string
                  enum:
                    - ftEncryptionDisabled
                    - ftEncryptionOpportunistic
                    - ftEncryptionRequired
                  description: Whether Fault Tolerance traffic is encrypted.
                migrateEncryption:
                  type: string
                  enum:
                    - disabled
                    - opportunistic
                    - required
                  description: Whether vMotion traffic is encrypted.
                cryptoKeyID:
                  type: string
                  minLength: 1
                  maxLength: 128
                  description: Key provider that encrypts the VM.
                cryptoProfile:
                  type: string
                  minLength: 1
                  maxLength: 128
                  description: Storage policy that encrypts the VM. With storagePolicyName too, it is that of the VM's home alone.
                powerOffMode:
                  type: string
                  enum:
                    - hard
                    - soft
                    - trySoft
                  default: hard
                  description: "How the VM stops before deletion: hard (the default) cuts the power, soft waits for the guest to shut down, trySoft waits until a timeout."
                guestSoftPowerOffTimeout:
                  description: "How long trySoft waits, such as 90s or 5m; cut to whole seconds. Default: 5m."
                  type: string
                bootstrapRef:
                  type: object
                  properties:
                    name:
                      type: string
                      description: Name of the Secret, in this namespace.
                    apiVersion:
                      description: Always reads as v1.
                      type: string
                    kind:
                      description: Always reads as Secret.
                      type: string
                    namespace:
                      description: Always reads as the VSphereVM's.
                      type: string
                    fieldPath:
                      description: "Accepted and dropped: v1beta2 has no such field."
                      type: string
                    resourceVersion:
                      description: "Accepted and dropped: v1beta2 has no such field."
                      type: string
                    uid:
                      description: "Accepted and dropped: v1beta2 has no such field."
                      type: string
                  x-kubernetes-map-type: atomic
                  description: Secret with the cloud-init or Ignition data.
                biosUUID:
                  type: string
                  description: BIOS UUID of the VM. The provider sets it after the clone.
              required:
                - template
                - network
              description: The VM that is wanted.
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
                failureReason:
                  description: A terminal failure, as one word.
                  type: string
                failureMessage:
                  description: A terminal failure, for people.
                  type: string
                addresses:
                  type: array
                  items:
                    type: string
                  description: IP addresses of the VM.
                network:
                  type: array
                  items:
                    type: object
                    properties:
                      macAddr:
                        type: string
                        description: MAC address of the adapter.
                      connected:
                        type: boolean
                        description: Whether the adapter is connected.
                      ipAddrs:
                        type: array
                        items:
                          type: string
                        description: Addresses that the guest reports.
                      networkName:
                        type: string
                        description: Network that the adapter is on.
                    required:
                      - macAddr
                  description: State of the VM's network adapters.
                host:
                  type: string
                  description: ESXi host that runs the VM.
                vmRef:
                  type: string
                  description: Managed object reference of the VM.
                cloneMode:
                  type: string
                  description: How the VM was cloned.
                snapshot:
                  type: string
                  description: Snapshot that the linked clone started from.
                taskRef:
                  type: string
                  description: A vCenter task that Go CAPV started. This provider does not set it.
                retryAfter:
                  type: string
                  format: date-time
                  description: When Go CAPV may try a failed task again. This provider does not set it.
                moduleUUID:
                  type: string
                  description: Cluster module that holds the VM.
              description: What the provider last saw.
