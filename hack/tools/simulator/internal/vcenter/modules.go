package vcenter

import (
	"cmp"
	"slices"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/google/uuid"
)

// clusterModule asks DRS to keep its VMs apart where it can.
type clusterModule struct {
	id      string
	cluster *computeCluster
	vms     []vim.Ref
}

type clusterModules struct {
	all []*clusterModule
	// denied stands for the privilege, whose name is not documented.
	denied bool
}

func init() {
	const path = "/rest/vcenter/cluster/modules"
	onREST("GET "+path, ifModulesAllowed(func(v *VCenter, _ RESTCall) (any, *RESTError) {
		return Description{"summaries": mapped(stateOf[clusterModules](v).all, func(module *clusterModule) Description {
			return Description{"cluster": module.cluster.Self.Value, "module": module.id}
		})}, nil
	}))
	onREST("POST "+path, ifModulesAllowed((*VCenter).createModule))
	onREST("DELETE "+path+"/{id}", onModule(func(v *VCenter, _ RESTCall, module *clusterModule) (any, *RESTError) {
		v.deleteModule(module.id)
		return nil, nil
	}))
	onREST("GET "+path+"/vm/{id}/members", onModule(func(_ *VCenter, _ RESTCall, module *clusterModule) (any, *RESTError) {
		return Description{"vms": mapped(module.vms, func(vm vim.Ref) string { return vm.Value })}, nil
	}))
	onREST("POST "+path+"/vm/{id}/members?action=add", onModule(setModuleMembers(true)))
	onREST("POST "+path+"/vm/{id}/members?action=remove", onModule(setModuleMembers(false)))

	onControl("clusterModules", func(v *VCenter, _ struct{}) (any, error) {
		return mapped(stateOf[clusterModules](v).all, func(module *clusterModule) Description {
			return Description{"id": module.id, "cluster": module.cluster.Name, "vms": v.sortedNames(module.vms)}
		}), nil
	})
	onControl("createClusterModule", func(v *VCenter, a struct {
		Cluster string
		VMs     []string
	}) (any, error) {
		cluster, noCluster := find[*computeCluster](v, a.Cluster)
		vms, noVM := findAll[*virtualMachine](v, a.VMs)
		if err := cmp.Or(noCluster, noVM); err != nil {
			return nil, err
		}
		return v.addModule(cluster, vms), nil
	})
	onCommand("deleteClusterModule", func(v *VCenter, a struct{ ID string }) error {
		_, failure := v.moduleWithID(a.ID)
		v.deleteModule(a.ID)
		return asError(failure)
	})
	onCommand("denyClusterModules", func(v *VCenter, a struct{ Denied bool }) error {
		stateOf[clusterModules](v).denied = a.Denied
		return nil
	})
	onRemoval(func(v *VCenter, ref vim.Ref) {
		for _, module := range stateOf[clusterModules](v).all {
			setMember(&module.vms, ref, false)
		}
	})
}

func ifModulesAllowed(answer RESTHandler) RESTHandler {
	return func(v *VCenter, c RESTCall) (any, *RESTError) {
		if stateOf[clusterModules](v).denied {
			return nil, restErrorf("unauthorized", "Permission to perform this operation was denied.")
		}
		return answer(v, c)
	}
}

type moduleHandler func(*VCenter, RESTCall, *clusterModule) (any, *RESTError)

func onModule(answer moduleHandler) RESTHandler {
	return ifModulesAllowed(func(v *VCenter, c RESTCall) (any, *RESTError) {
		module, failure := v.moduleWithID(c.ID)
		if failure != nil {
			return nil, failure
		}
		return answer(v, c, module)
	})
}

func (v *VCenter) moduleWithID(id string) (*clusterModule, *RESTError) {
	if module := firstOf(stateOf[clusterModules](v).all, func(module *clusterModule) bool { return module.id == id }); module != nil {
		return module, nil
	}
	return nil, restErrorf("not_found", "The cluster module %s was not found.", id)
}

func (v *VCenter) createModule(c RESTCall) (any, *RESTError) {
	var body struct{ Spec struct{ Cluster string } }
	if failure := c.decode(&body); failure != nil {
		return nil, failure
	}
	cluster, fault := lookUp[*computeCluster](v, vim.Ref{Type: "ClusterComputeResource", Value: body.Spec.Cluster})
	if fault != nil {
		return nil, restErrorf("invalid_argument", "%q is not a cluster.", body.Spec.Cluster)
	}
	return v.addModule(cluster, nil), nil
}

func (v *VCenter) addModule(cluster *computeCluster, vms []vim.Ref) string {
	state, module := stateOf[clusterModules](v), &clusterModule{id: uuid.NewString(), cluster: cluster, vms: vms}
	state.all = append(state.all, module)
	return module.id
}

func (v *VCenter) deleteModule(id string) {
	state := stateOf[clusterModules](v)
	state.all = filtered(state.all, func(module *clusterModule) bool { return module.id != id })
}

// setModuleMembers changes what it can. It is no success if a VM is in another cluster, or needed no change.
func setModuleMembers(member bool) moduleHandler {
	return func(v *VCenter, c RESTCall, module *clusterModule) (any, *RESTError) {
		var body struct{ VMs []string }
		failure := c.decode(&body)
		if failure != nil || body.VMs == nil {
			return nil, cmp.Or(failure, restErrorf("invalid_argument", "vms is missing."))
		}
		success := true
		for _, id := range body.VMs {
			vm := vim.Ref{Type: "VirtualMachine", Value: id}
			if v.isIn(module.cluster, vm) && slices.Contains(module.vms, vm) != member {
				setMember(&module.vms, vm, member)
			} else {
				success = false
			}
		}
		v.settle(module.cluster)
		return Description{"success": success}, nil
	}
}

func (v *VCenter) modulePeersOn(host *hostSystem, vm *virtualMachine) (peers int) {
	for _, module := range stateOf[clusterModules](v).all {
		here, _ := v.peersOn(host, vm, module.vms)
		peers += here
	}
	return peers
}
