package vcenter

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

const removeSnapshotPrivilege = "VirtualMachine.State.RemoveSnapshot"

func init() {
	onSOAP("VirtualMachine", func(v *VCenter, call Call, request *types.CreateSnapshot_Task) (any, *vim.Fault) {
		return v.startVMTask(call, request.This, "VirtualMachine.createSnapshot", "VirtualMachine.State.CreateSnapshot", func(vm *virtualMachine) *vim.Fault {
			if fault := refuseTemplate(vm); fault != nil {
				return fault
			}
			if _, err := v.TakeSnapshot(vm.Self.Value, request.Name); err != nil {
				return vim.Faultf(&types.SnapshotFault{}, "%v", err)
			}
			return nil
		})
	})
	onSOAP("VirtualMachineSnapshot", (*VCenter).removeOneSnapshot)
	onSOAP("VirtualMachine", func(v *VCenter, call Call, request *types.RemoveAllSnapshots_Task) (any, *vim.Fault) {
		return v.startVMTask(call, request.This, "VirtualMachine.removeAllSnapshots", removeSnapshotPrivilege, v.removeAllSnapshots)
	})
}

func snapshotNodes(vm *virtualMachine) (nodes []types.VirtualMachineSnapshotTree) {
	if vm.Snapshot != nil {
		nodes = append(nodes, vm.Snapshot.RootSnapshotList...)
	}
	for i := 0; i < len(nodes); i++ {
		nodes = append(nodes, nodes[i].ChildSnapshotList...)
	}
	return nodes
}

func (v *VCenter) snapshotsOf(vm *virtualMachine) (snapshots []*simulator.VirtualMachineSnapshot) {
	for _, node := range snapshotNodes(vm) {
		snapshots = append(snapshots, known[*simulator.VirtualMachineSnapshot](v, node.Snapshot))
	}
	return snapshots
}

// TakeSnapshot freezes the VM's disk files; the VM goes on with a delta of each.
func (v *VCenter) TakeSnapshot(vmName, name string) (string, error) {
	vm, err := find[*virtualMachine](v, vmName)
	if err != nil {
		return "", err
	}
	snapshot, err := v.stockTask(vm.Self, func(ctx context.Context) (*object.Task, error) {
		return object.NewVirtualMachine(v.client, vm.Self).CreateSnapshot(ctx, name, "", false, false)
	})
	if err != nil || v.Stock {
		return snapshot.Value, err
	}
	known[*simulator.VirtualMachineSnapshot](v, snapshot).Config = *vim.Copy(vm.Config)
	d := v.draftOf(vm)
	for _, disk := range disksOf(d.config) {
		backing := backingOf(disk)
		stem := fmt.Sprintf("%s-%06d", strings.TrimSuffix(backing.FileName, ".vmdk"), len(snapshotNodes(vm)))
		backing.Parent = vim.Copy(backing)
		backing.FileName = d.unused(stem, ".vmdk", d.newFiles)
		d.newFiles[backing.FileName] = true
	}
	return snapshot.Value, asError(d.commit(vm))
}

func (v *VCenter) RemoveSnapshots(vmName string) error {
	vm, err := find[*virtualMachine](v, vmName)
	if err != nil {
		return err
	}
	return asError(v.removeAllSnapshots(vm))
}

func (v *VCenter) removeAllSnapshots(vm *virtualMachine) *vim.Fault {
	return v.removeSnapshots(vm, v.snapshotsOf(vm))
}

func (v *VCenter) removeOneSnapshot(call Call, request *types.RemoveSnapshot_Task) (any, *vim.Fault) {
	snapshot, fault := lookUp[*simulator.VirtualMachineSnapshot](v, request.This)
	if fault != nil {
		return nil, fault
	}
	return v.startVMTask(call, snapshot.Vm, "vm.Snapshot.remove", removeSnapshotPrivilege, func(vm *virtualMachine) *vim.Fault {
		// Nothing reverts here, so the snapshots form a chain.
		chain := v.snapshotsOf(vm)
		index := slices.Index(chain, snapshot)
		if index < 0 {
			return vim.NotFound(request.This)
		}
		if request.RemoveChildren {
			return v.removeSnapshots(vm, chain[index:])
		}
		return v.removeSnapshots(vm, chain[index:index+1])
	})
}

// removeSnapshots merges each delta back into the file that was frozen, unless linked clones stand on that.
func (v *VCenter) removeSnapshots(vm *virtualMachine, doomed []*simulator.VirtualMachineSnapshot) *vim.Fault {
	d := v.draftOf(vm)
	disks, frozen := disksOf(d.config), map[string]bool{}
	var kept []types.VirtualMachineSnapshotTree
	for _, node := range slices.Backward(snapshotNodes(vm)) {
		snapshot := known[*simulator.VirtualMachineSnapshot](v, node.Snapshot)
		if !slices.Contains(doomed, snapshot) {
			disks = append(disks, disksOf(&snapshot.Config)...)
			node.ChildSnapshotList = kept
			kept = []types.VirtualMachineSnapshotTree{node}
			continue
		}
		for _, disk := range disksOf(&snapshot.Config) {
			file := backingOf(disk).FileName
			frozen[file] = !v.linkedBases[d.localPath(file)]
		}
		v.unregister(snapshot.Self)
	}
	for _, disk := range disks {
		for backing := backingOf(disk); backing.Parent != nil; {
			if frozen[backing.Parent.FileName] {
				d.deletedFiles = append(d.deletedFiles, backing.FileName)
				*backing = *backing.Parent
			} else {
				backing = backing.Parent
			}
		}
	}
	vm.Snapshot, vm.RootSnapshot = nil, nil
	if kept != nil {
		vm.Snapshot, vm.RootSnapshot = &types.VirtualMachineSnapshotInfo{RootSnapshotList: kept}, []vim.Ref{kept[0].Snapshot}
		nodes := snapshotNodes(vm)
		vm.Snapshot.CurrentSnapshot = &nodes[len(nodes)-1].Snapshot
	}
	return d.commit(vm)
}
