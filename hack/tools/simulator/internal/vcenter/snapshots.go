package vcenter

import (
	"context"
	"fmt"
	"strings"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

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

// RemoveSnapshots merges the deltas back, except into a file that linked clones stand on.
func (v *VCenter) RemoveSnapshots(vmName string) error {
	vm, err := find[*virtualMachine](v, vmName)
	if err != nil {
		return err
	}
	d := v.draftOf(vm)
	for _, disk := range disksOf(d.config) {
		for backing := backingOf(disk); backing.Parent != nil && !v.linkedBases[d.localPath(backing.Parent.FileName)]; {
			d.deletedFiles = append(d.deletedFiles, backing.FileName)
			*backing = *backing.Parent
		}
	}
	for _, snapshot := range v.snapshotsOf(vm) {
		v.unregister(snapshot.Self)
	}
	vm.Snapshot, vm.RootSnapshot = nil, nil
	return asError(d.commit(vm))
}
