package vcenter

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/google/uuid"
	cns "github.com/vmware/govmomi/cns/types"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
	vsan "github.com/vmware/govmomi/vsan/types"
)

var stretchedClusterSystem = vim.Ref{Type: "VimClusterVsanVcStretchedClusterSystem", Value: "vsan-stretched-cluster-system"}

type site struct {
	Name  string
	Hosts []string
}

type stretchedCluster struct {
	cluster              *computeCluster
	preferred, secondary site
	witness              vsan.VimClusterVSANWitnessHostInfo
}

type stretchedClusters []*stretchedCluster

func init() { onCommand("stretchCluster", (*VCenter).stretchCluster) }

func (v *VCenter) stretchCluster(a struct {
	Cluster, Datastore   string
	Preferred, Secondary site
}) error {
	cluster, err := find[*computeCluster](v, a.Cluster)
	if err != nil {
		return err
	}
	if v.stretchOf(cluster.Self) != nil {
		return errors.New(a.Cluster + " is stretched already")
	}
	var members []types.VsanHostConfigInfo
	clusterID := uuid.NewString()
	for _, each := range []site{a.Preferred, a.Secondary} {
		hosts, err := findAll[*hostSystem](v, each.Hosts)
		if err != nil {
			return err
		}
		for _, host := range hosts {
			if !v.isIn(cluster, host) {
				return fmt.Errorf("%s is not in %s", v.NameOf(host), a.Cluster)
			}
			members = append(members, types.VsanHostConfigInfo{
				Enabled: new(true), HostSystem: &host, FaultDomainInfo: &types.VsanHostFaultDomainInfo{Name: each.Name},
				ClusterInfo: &types.VsanHostConfigInfoClusterInfo{Uuid: clusterID, NodeUuid: uuid.NewString()},
			})
		}
	}
	datacenter := v.datacenterOf(cluster.Self)
	err = v.SetDatastore(DatastoreState{
		Name: cmp.Or(a.Datastore, "vsanDatastore"), Datacenter: datacenter.Name, Type: "vsan", MountedBy: []string{cluster.Self.Value},
	})
	if err != nil {
		return err
	}
	config := settingsOf(cluster)
	config.VsanHostConfig = members
	config.VsanConfigInfo = &types.VsanClusterConfigInfo{Enabled: new(true), DefaultConfig: &types.VsanClusterConfigInfoHostDefaultInfo{Uuid: clusterID}}
	v.changed(cluster.Self)
	all := stateOf[stretchedClusters](v)
	*all = append(*all, &stretchedCluster{cluster, a.Preferred, a.Secondary, vsan.VimClusterVSANWitnessHostInfo{
		NodeUuid: uuid.NewString(), FaultDomainName: "Witness", PreferredFdName: a.Preferred.Name, PreferredFdUuid: uuid.NewString(),
		UnicastAgentAddr: "192.0.2.250", Host: new(v.addWitness(datacenter, cluster.Name+"-witness")), MetadataMode: new(false),
	}})
	return nil
}

// addWitness makes a host that stands alone, in no cluster.
func (v *VCenter) addWitness(datacenter *simulator.Datacenter, name string) vim.Ref {
	owner, pool := &mo.ComputeResource{}, simulator.NewResourcePool(v.Service.Context)
	owner.Name = name
	v.registry.NewEntity(owner)
	v.registry.PutEntity(owner, v.registry.NewEntity(pool))
	host := v.addHost(owner, name, hostCapacity{Cores: new(int16(2)), MemoryMiB: new(int64(16 << 10))})
	owner.Host, owner.ResourcePool, pool.Owner = []vim.Ref{host.Self}, &pool.Self, owner.Self
	v.addToFolder(known[*simulator.Folder](v, datacenter.HostFolder), owner)
	return host.Self
}

// stretchOf is nil for a cluster that is not stretched.
func (v *VCenter) stretchOf(cluster vim.Ref) *stretchedCluster {
	return firstOf(*stateOf[stretchedClusters](v), func(each *stretchedCluster) bool { return each.cluster.Self == cluster })
}

// hostsOrSites takes a site, or a cluster, for all its hosts.
func (v *VCenter) hostsOrSites(names []string) ([]*hostSystem, error) {
	var expanded []string
	for _, name := range names {
		hosts := []string{name}
		for _, stretched := range *stateOf[stretchedClusters](v) {
			for _, each := range []site{stretched.preferred, stretched.secondary} {
				if each.Name == name {
					hosts = each.Hosts
				}
			}
		}
		expanded = append(expanded, hosts...)
	}
	return v.hostsNamed(expanded)
}

// lostItsData tells whether a storage policy keeps some of a VM on one site, all of which is down.
func (v *VCenter) lostItsData(vm *virtualMachine) bool {
	stretched := v.stretchOf(*v.hostOf(vm).Parent)
	if stretched == nil {
		return false
	}
	sites := map[string]site{"Preferred Fault Domain": stretched.preferred, "Secondary Fault Domain": stretched.secondary}
	for _, policy := range v.assigned[vm.Self] {
		if hosts, _ := v.hostsNamed(sites[policy.Locality].Hosts); hosts != nil && !slices.ContainsFunc(hosts, isConnected) {
			return true
		}
	}
	return false
}

// AnswerVSAN returns the whole response to a call on /vsanHealth.
func (v *VCenter) AnswerVSAN(call Call, this vim.Ref, request any) (any, *vim.Fault) {
	admit := func(cluster vim.Ref) *vim.Fault {
		if this != stretchedClusterSystem {
			return vim.NotFound(this)
		}
		_, fault := lookUp[*computeCluster](v, cluster)
		return cmp.Or(fault, v.Require(cluster, "System.Read"))
	}
	switch request := request.(type) {
	case *cns.CnsQueryVolume:
		return v.queryVolumes(request)
	case *cns.CnsDeleteVolume:
		return v.deleteVolume(call, request)
	case *vsan.VSANVcGetWitnessHosts:
		var response vsan.VSANVcGetWitnessHostsResponse
		if stretched := v.stretchOf(request.Cluster); stretched != nil {
			response.Returnval = append(response.Returnval, stretched.witness)
		}
		return response, admit(request.Cluster)
	case *vsan.VSANVcGetPreferredFaultDomain:
		var response vsan.VSANVcGetPreferredFaultDomainResponse
		if stretched := v.stretchOf(request.Cluster); stretched != nil {
			response.Returnval = &vsan.VimClusterVSANPreferredFaultDomainInfo{
				PreferredFaultDomainName: stretched.witness.PreferredFdName, PreferredFaultDomainId: stretched.witness.PreferredFdUuid,
			}
		}
		return response, admit(request.Cluster)
	}
	return nil, vim.Faultf(&types.NotSupported{}, "%T is not simulated", request)
}
