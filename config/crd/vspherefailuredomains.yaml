# Generated from api/ by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vspherefailuredomains.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
    cluster.x-k8s.io/v1beta1: v1beta1
    cluster.x-k8s.io/v1beta2: v1beta2
  annotations:
    cert-manager.io/inject-ca-from: capv-system/capv-serving-cert
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    kind: VSphereFailureDomain
    listKind: VSphereFailureDomainList
    plural: vspherefailuredomains
    singular: vspherefailuredomain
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
      additionalPrinterColumns:
        - name: Region
          type: string
          jsonPath: .spec.region.name
        - name: Zone
          type: string
          jsonPath: .spec.zone.name
        - name: Datacenter
          type: string
          jsonPath: .spec.topology.datacenter
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: A part of vSphere that can fail on its own.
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
                region:
                  type: object
                  properties:
                    name:
                      type: string
                      minLength: 1
                      maxLength: 1024
                      description: Name of the vSphere tag.
                    tagCategory:
                      type: string
                      minLength: 1
                      maxLength: 1024
                      description: Category of the tag.
                    type:
                      type: string
                      enum:
                        - Datacenter
                        - ComputeCluster
                        - HostGroup
                      description: What carries the tag.
                    autoConfigure:
                      description: Make and attach this tag if it is missing, as a zone's createMissing.tags does for both.
                      type: boolean
                  required:
                    - name
                    - tagCategory
                    - type
                  description: The tag that marks the region.
                zone:
                  type: object
                  properties:
                    name:
                      type: string
                      minLength: 1
                      maxLength: 1024
                      description: Name of the vSphere tag.
                    tagCategory:
                      type: string
                      minLength: 1
                      maxLength: 1024
                      description: Category of the tag.
                    type:
                      type: string
                      enum:
                        - Datacenter
                        - ComputeCluster
                        - HostGroup
                      description: What carries the tag.
                    autoConfigure:
                      description: Make and attach this tag if it is missing, as a zone's createMissing.tags does for both.
                      type: boolean
                  required:
                    - name
                    - tagCategory
                    - type
                  description: The tag that marks the zone.
                topology:
                  type: object
                  properties:
                    datacenter:
                      type: string
                      minLength: 1
                      maxLength: 2048
                      description: "Datacenter: name, inventory path or managed object id."
                    computeCluster:
                      description: "Compute cluster: name, inventory path or managed object id."
                      type: string
                      minLength: 1
                      maxLength: 2048
                    hosts:
                      description: Narrows the domain to some hosts of the compute cluster.
                      type: object
                      properties:
                        vmGroupName:
                          type: string
                          minLength: 1
                          maxLength: 2048
                          description: DRS group that the VMs join.
                        hostGroupName:
                          type: string
                          minLength: 1
                          maxLength: 2048
                          description: DRS group of the hosts.
                      required:
                        - vmGroupName
                        - hostGroupName
                    datastore:
                      description: "Datastore: name, inventory path or managed object id."
                      type: string
                      minLength: 1
                      maxLength: 2048
                    networks:
                      description: Networks for a machine's adapters, in order.
                      maxItems: 128
                      type: array
                      items:
                        type: string
                        minLength: 1
                        maxLength: 2048
                      x-kubernetes-list-type: atomic
                    networkConfigurations:
                      description: Like networks, with settings for the guest. Set only one of the two.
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
                        required:
                          - networkName
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys:
                        - networkName
                  required:
                    - datacenter
                  description: The vSphere objects that make up the domain.
              required:
                - region
                - zone
                - topology
              description: The domain and its tags.
          required:
            - spec
    - name: v1beta1
      served: true
      storage: false
      deprecated: true
      additionalPrinterColumns:
        - name: Region
          type: string
          jsonPath: .spec.region.name
        - name: Zone
          type: string
          jsonPath: .spec.zone.name
        - name: Datacenter
          type: string
          jsonPath: .spec.topology.datacenter
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: A part of vSphere that can fail on its own.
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
                region:
                  type: object
                  properties:
                    name:
                      type: string
                      description: Name of the vSphere tag.
                    tagCategory:
                      type: string
                      description: Category of the tag.
                    type:
                      type: string
                      enum:
                        - Datacenter
                        - ComputeCluster
                        - HostGroup
                      description: What carries the tag.
                    autoConfigure:
                      type: boolean
                      description: Make and attach this tag if it is missing, as a zone's createMissing.tags does for both.
                  required:
                    - name
                    - tagCategory
                    - type
                  description: The tag that marks the region.
                zone:
                  type: object
                  properties:
                    name:
                      type: string
                      description: Name of the vSphere tag.
                    tagCategory:
                      type: string
                      description: Category of the tag.
                    type:
                      type: string
                      enum:
                        - Datacenter
                        - ComputeCluster
                        - HostGroup
                      description: What carries the tag.
                    autoConfigure:
                      type: boolean
                      description: Make and attach this tag if it is missing, as a zone's createMissing.tags does for both.
                  required:
                    - name
                    - tagCategory
                    - type
                  description: The tag that marks the zone.
                topology:
                  type: object
                  properties:
                    datacenter:
                      type: string
                      description: "Datacenter: name, inventory path or managed object id."
                    computeCluster:
                      type: string
                      description: "Compute cluster: name, inventory path or managed object id."
                    hosts:
                      type: object
                      properties:
                        vmGroupName:
                          type: string
                          description: DRS group that the VMs join.
                        hostGroupName:
                          type: string
                          description: DRS group of the hosts.
                      required:
                        - vmGroupName
                        - hostGroupName
                      description: Narrows the domain to some hosts of the compute cluster.
                    datastore:
                      type: string
                      description: "Datastore: name, inventory path or managed object id."
                    networks:
                      type: array
                      items:
                        type: string
                      description: Networks for a machine's adapters, in order.
                    networkConfigurations:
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
                        required:
                          - networkName
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys:
                        - networkName
                      description: Like networks, with settings for the guest. Set only one of the two.
                  required:
                    - datacenter
                  description: The vSphere objects that make up the domain.
              required:
                - region
                - zone
                - topology
              description: The domain and its tags.
