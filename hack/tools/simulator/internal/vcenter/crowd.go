package vcenter

import (
	"cmp"
	"fmt"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

// A check for a free name reads the whole folder.
const vmsPerFolder = 100

type crowd struct {
	Prefix, Pool string
	Count        int
}

func init() { onCommand("createVms", (*VCenter).createCrowd) }

// createCrowd clones stopped VMs without tasks, which is far cheaper than CreateVM.
func (v *VCenter) createCrowd(spec crowd) error {
	names := InventoryOf("DC0")
	source, noSource := find[*virtualMachine](v, "/DC0/vm/"+names.Template)
	pool, noPool := find[*simulator.ResourcePool](v, cmp.Or(spec.Pool, names.ResourcePool))
	if err := cmp.Or(noSource, noPool); err != nil {
		return err
	}
	for first := 0; first < spec.Count; first += vmsPerFolder {
		id, err := v.CreateFolder("/DC0/vm", fmt.Sprintf("%s-from-%d", spec.Prefix, first))
		if err != nil {
			return err
		}
		for i := first; i < min(first+vmsPerFolder, spec.Count); i++ {
			place := placeInFolder{types.ManagedObjectReference{Type: "Folder", Value: id}, fmt.Sprintf("%s-%d", spec.Prefix, i)}
			clone := &types.VirtualMachineCloneSpec{Config: &types.VirtualMachineConfigSpec{}}
			clone.Location.Pool = &pool.Self
			// A 64 TiB datastore has no room for thousands of whole disks.
			clone.Snapshot = source.Snapshot.CurrentSnapshot
			clone.Location.DiskMoveType = string(types.VirtualMachineRelocateDiskMoveOptionsCreateNewChildDiskBacking)
			if _, fault := v.clone(source, place, clone); fault != nil {
				return fault
			}
		}
	}
	return nil
}
