package vcenter

import (
	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

func init() { onSOAP("Datacenter", (*VCenter).PowerOnMany) }

// PowerOnMany is how Machine API starts a VM. Its task succeeds whatever becomes of each VM's own.
func (v *VCenter) PowerOnMany(call Call, request *types.PowerOnMultiVM_Task) (any, *vim.Fault) {
	datacenter, fault := lookUp[*simulator.Datacenter](v, request.This)
	if fault != nil {
		return nil, fault
	}
	var result types.ClusterPowerOnVmResult
	for _, vm := range request.Vm {
		task, fault := v.PowerOn(call, &types.PowerOnVM_Task{This: vm})
		if fault != nil {
			return nil, fault
		}
		result.Attempted = append(result.Attempted, types.ClusterAttemptedVmInfo{Vm: vm, Task: new(task.(vim.Ref))})
	}
	return v.startTask(call, datacenter, job{
		descriptionID: "Datacenter.powerOnVm",
		effect:        func() (any, *vim.Fault) { return result, nil },
	}), nil
}
