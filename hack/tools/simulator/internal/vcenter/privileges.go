package vcenter

import (
	"slices"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/vmware/govmomi/vim25/types"
)

// Deny replaces the list of privileges that the user lacks, on every object.
func (v *VCenter) Deny(privileges []string) { v.denied = privileges }

func (v *VCenter) Require(object vim.Ref, privilege string) *vim.Fault {
	if !slices.Contains(v.denied, privilege) {
		return nil
	}
	return vim.Faultf(&types.NoPermission{Object: &object, PrivilegeId: privilege}, "Permission to perform this operation was denied.")
}

func (v *VCenter) requireForConfig(object vim.Ref, datacenter vim.Ref, spec *types.VirtualMachineConfigSpec) *vim.Fault {
	type need struct {
		when      bool
		privilege string
	}
	needs := []need{
		{len(spec.ExtraConfig) > 0, "AdvancedConfig"},
		{spec.NumCPUs != 0 || spec.NumCoresPerSocket != nil, "CPUCount"},
		{spec.MemoryMB != 0, "Memory"},
		{spec.CpuAllocation != nil || spec.MemoryAllocation != nil, "Resource"},
		{spec.Flags != nil || spec.InstanceUuid != "" || spec.Uuid != "" || spec.NestedHVEnabled != nil, "Settings"},
	}
	for _, item := range spec.DeviceChange {
		change := item.GetVirtualDeviceConfigSpec()
		_, isDisk := change.Device.(*types.VirtualDisk)
		adds, edits, removes := change.Operation == opAdd, change.Operation == opEdit, change.Operation == opRemove
		needs = append(needs,
			need{isDisk && adds && change.FileOperation != "", "AddNewDisk"},
			need{isDisk && adds && change.FileOperation == "", "AddExistingDisk"},
			need{isDisk && edits, "DiskExtend"},
			need{isDisk && removes, "RemoveDisk"},
			need{!isDisk && edits, "EditDevice"},
			need{!isDisk && !edits, "AddRemoveDevice"},
		)
		if network, ok := v.networkOf(datacenter, change.Device.GetVirtualDevice().Backing); ok && !removes {
			if fault := v.Require(network, "Network.Assign"); fault != nil {
				return fault
			}
		}
	}
	for _, need := range needs {
		if fault := v.Require(object, "VirtualMachine.Config."+need.privilege); need.when && fault != nil {
			return fault
		}
	}
	return nil
}
