package vcenter

import (
	"cmp"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

func init() {
	onSOAP("Folder", (*VCenter).answerCreateFolder)
	onSOAP("Folder", (*VCenter).unregisterAndDestroy)
	onSOAP("ResourcePool", (*VCenter).answerCreatePool)
	onControl("createPool", func(v *VCenter, a struct{ Parent, Name string }) (any, error) {
		parent, err := find[*simulator.ResourcePool](v, a.Parent)
		if err != nil {
			return nil, err
		}
		pool, fault := v.addPool(parent, a.Name, types.DefaultResourceConfigSpec())
		return pool.Value, asError(fault)
	})
}

func (v *VCenter) CreateFolder(parentPath, name string) (string, error) {
	parent, err := find[*simulator.Folder](v, parentPath)
	if err != nil {
		return "", err
	}
	folder, fault := v.addFolder(parent, name)
	return folder.Value, asError(fault)
}

func (v *VCenter) answerCreateFolder(_ Call, request *types.CreateFolder) (any, *vim.Fault) {
	parent, fault := lookUp[*simulator.Folder](v, request.This)
	if fault := cmp.Or(fault, v.Require(request.This, "Folder.Create")); fault != nil {
		return nil, fault
	}
	return v.addFolder(parent, request.Name)
}

func (v *VCenter) addFolder(parent *simulator.Folder, name string) (vim.Ref, *vim.Fault) {
	folder := &simulator.Folder{}
	folder.Name, folder.ChildType = escapeName(name), parent.ChildType
	if fault := v.checkNameIsFree(placeInFolder{parent.Self, folder.Name}); fault != nil {
		return vim.Ref{}, fault
	}
	v.addToFolder(parent, folder)
	return folder.Self, nil
}

// unregisterAndDestroy refuses a folder with anything in it, which vCenter would take out of the inventory.
func (v *VCenter) unregisterAndDestroy(call Call, request *types.UnregisterAndDestroy_Task) (any, *vim.Fault) {
	folder, fault := lookUp[*simulator.Folder](v, request.This)
	if fault := cmp.Or(fault, v.Require(request.This, "Folder.Delete")); fault != nil {
		return nil, fault
	}
	return v.startTask(call, folder, job{descriptionID: "Folder.unregisterAndDestroy", effect: func() (any, *vim.Fault) {
		if len(folder.ChildEntity) > 0 || folder.Parent == nil || folder.Parent.Type != "Folder" {
			return nil, vim.Faultf(&types.NotSupported{}, "Only the removal of an empty folder within another is simulated.")
		}
		v.removeFromFolder(folder)
		v.unregister(folder.Self)
		v.rearranged(folder.Self)
		return nil, nil
	}}), nil
}

func (v *VCenter) answerCreatePool(_ Call, request *types.CreateResourcePool) (any, *vim.Fault) {
	parent, fault := lookUp[*simulator.ResourcePool](v, request.This)
	if fault := cmp.Or(fault, v.Require(request.This, "Resource.CreatePool")); fault != nil {
		return nil, fault
	}
	if cluster, ok := v.registry.Get(parent.Owner).(*computeCluster); ok && !hasDRS(cluster) {
		return nil, vim.Faultf(&types.NotSupported{}, "The operation is not supported on the object: a cluster needs DRS to have resource pools.")
	}
	return v.addPool(parent, request.Name, request.Spec)
}

func (v *VCenter) addPool(parent *simulator.ResourcePool, name string, spec types.ResourceConfigSpec) (vim.Ref, *vim.Fault) {
	pool := simulator.NewResourcePool(v.Service.Context)
	pool.Name, pool.Owner = escapeName(name), parent.Owner
	fault := cmp.Or(v.checkNameIsFree(placeInFolder{parent.Self, pool.Name}),
		checkComplete("spec.cpuAllocation", spec.CpuAllocation), checkComplete("spec.memoryAllocation", spec.MemoryAllocation))
	if fault != nil {
		return vim.Ref{}, fault
	}
	pool.Config, pool.Summary = spec, &types.ResourcePoolSummary{Name: pool.Name, Config: spec}
	v.registry.PutEntity(parent, v.registry.NewEntity(pool))
	setMember(&parent.ResourcePool.ResourcePool, pool.Self, true)
	v.changed(parent.Self)
	v.rearranged(pool.Self)
	return pool.Self, nil
}

func checkComplete(property string, allocation types.ResourceAllocationInfo) *vim.Fault {
	if allocation.Reservation == nil || allocation.ExpandableReservation == nil || allocation.Limit == nil || allocation.Shares == nil {
		return vim.InvalidArgument(property, "a new pool needs reservation, expandableReservation, limit and shares")
	}
	return nil
}
