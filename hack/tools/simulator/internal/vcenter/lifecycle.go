package vcenter

import (
	"cmp"
	"fmt"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

const (
	newestHardware = types.VMX21
	poweredOn      = types.VirtualMachinePowerStatePoweredOn
	poweredOff     = types.VirtualMachinePowerStatePoweredOff
)

func init() {
	onSOAP("VirtualMachine", (*VCenter).Reconfigure)
	onSOAP("VirtualMachine", (*VCenter).Upgrade)
	onSOAP("VirtualMachine", (*VCenter).PowerOn)
	onSOAP("VirtualMachine", (*VCenter).PowerOff)
	onSOAP("VirtualMachine", (*VCenter).ShutdownGuest)
	onSOAP("VirtualMachine", (*VCenter).Destroy)
}

func isOn(vm *virtualMachine) bool { return vm.Runtime.PowerState == poweredOn }

func requirePower(vm *virtualMachine, state types.VirtualMachinePowerState) *vim.Fault {
	if vm.Runtime.PowerState == state {
		return nil
	}
	return vim.Faultf(&types.InvalidPowerState{RequestedState: state, ExistingState: vm.Runtime.PowerState},
		"The attempted operation cannot be performed in the current state (%s).", vm.Runtime.PowerState)
}

func refuseTemplate(vm *virtualMachine) *vim.Fault {
	if !vm.Config.Template {
		return nil
	}
	return vim.Faultf(&types.NotSupported{}, "The operation is not supported on a template.")
}

func (v *VCenter) Reconfigure(call Call, request *types.ReconfigVM_Task) (any, *vim.Fault) {
	spec := &request.Spec
	vm, fault := lookUp[*virtualMachine](v, request.This)
	if fault != nil {
		return nil, fault
	}
	if fault := cmp.Or(v.requireForConfig(vm.Self, v.datacenterOf(vm.Self).Self, spec), v.requireToEncrypt(vm.Self, vm.ResourcePool, spec)); fault != nil {
		return nil, fault
	}
	return v.startTask(call, vm, job{
		descriptionID: "VirtualMachine.reconfigure",
		effect:        func() (any, *vim.Fault) { return nil, v.reconfigure(vm, spec) },
	}), nil
}

func (v *VCenter) reconfigure(vm *virtualMachine, spec *types.VirtualMachineConfigSpec) *vim.Fault {
	if spec.ChangeVersion != "" && spec.ChangeVersion != vm.Config.ChangeVersion {
		return vim.Faultf(&types.ConcurrentAccess{}, "Cannot complete operation due to concurrent modification by another operation.")
	}
	d := v.draftOf(vm)
	if fault := cmp.Or(refuseTemplate(vm), d.apply(spec)); fault != nil {
		return fault
	}
	return d.commit(vm)
}

func (v *VCenter) Upgrade(call Call, request *types.UpgradeVM_Task) (any, *vim.Fault) {
	return v.startVMTask(call, request.This, "VirtualMachine.upgradeVirtualHardware", "VirtualMachine.Config.UpgradeVirtualHardware",
		func(vm *virtualMachine) *vim.Fault {
			if fault := cmp.Or(refuseTemplate(vm), requirePower(vm, poweredOff)); fault != nil {
				return fault
			}
			wanted, err := types.ParseHardwareVersion(cmp.Or(request.Version, newestHardware.String()))
			if err != nil || wanted > newestHardware {
				return vim.InvalidArgument("version", fmt.Sprintf("the host supports up to %s", newestHardware))
			}
			if current, _ := types.ParseHardwareVersion(vm.Config.Version); wanted <= current {
				return vim.Faultf(&types.AlreadyUpgraded{}, "Virtual machine compatibility is already up-to-date.")
			}
			d := v.draftOf(vm)
			d.config.Version = wanted.String()
			return d.commit(vm)
		})
}

func (v *VCenter) PowerOn(call Call, request *types.PowerOnVM_Task) (any, *vim.Fault) {
	return v.startVMTask(call, request.This, "VirtualMachine.powerOn", "VirtualMachine.Interact.PowerOn",
		func(vm *virtualMachine) *vim.Fault { return v.powerOnAt(vm, request.Host) })
}

func (v *VCenter) powerOn(vm *virtualMachine) *vim.Fault { return v.powerOnAt(vm, nil) }

func (v *VCenter) powerOnAt(vm *virtualMachine, host *vim.Ref) *vim.Fault {
	if fault := cmp.Or(refuseTemplate(vm), requirePower(vm, poweredOff), requireReservedMemory(vm.Config)); fault != nil {
		return fault
	}
	if fault := v.checkAdmitted(vm); fault != nil {
		return fault
	}
	if fault := v.placeForPowerOn(vm, host); fault != nil {
		return fault
	}
	v.start(vm)
	return nil
}

func (v *VCenter) start(vm *virtualMachine) {
	v.dropVictim(vm.Self)
	vm.Runtime.BootTime = new(v.Now())
	v.setPower(vm, poweredOn)
	v.noteBoot(vm)
	publishGuestDetails(vm)
	v.bootGuest(vm)
}

func (v *VCenter) PowerOff(call Call, request *types.PowerOffVM_Task) (any, *vim.Fault) {
	return v.startVMTask(call, request.This, "VirtualMachine.powerOff", "VirtualMachine.Interact.PowerOff", v.powerOff)
}

func (v *VCenter) powerOff(vm *virtualMachine) *vim.Fault {
	if fault := requirePower(vm, poweredOn); fault != nil {
		return fault
	}
	v.halt(vm)
	v.settle(v.clusterOf(v.hostOf(vm)))
	return nil
}

func (v *VCenter) halt(vm *virtualMachine) {
	delete(v.guests, vm.Self)
	vm.Guest, vm.Runtime.BootTime = silentGuest(), nil
	v.setPower(vm, poweredOff)
}

func (v *VCenter) setPower(vm *virtualMachine, state types.VirtualMachinePowerState) {
	vm.Runtime.PowerState = state
	vm.Summary.Runtime = vm.Runtime
	for _, nic := range nicsOf(vm.Config) {
		if nic.Connectable != nil {
			nic.Connectable.Connected = state == poweredOn && nic.Connectable.StartConnected
		}
	}
	v.publishLoad(v.hostOf(vm))
	v.changed(vm.Self)
}

func (v *VCenter) Destroy(call Call, request *types.Destroy_Task) (any, *vim.Fault) {
	return v.startVMTask(call, request.This, "VirtualMachine.destroy", "VirtualMachine.Inventory.Delete", v.destroy)
}

func (v *VCenter) destroy(vm *virtualMachine) *vim.Fault {
	if fault := requirePower(vm, poweredOff); fault != nil {
		return fault
	}
	disks := disksOf(vm.Config)
	for _, snapshot := range v.snapshotsOf(vm) {
		disks = append(disks, disksOf(&snapshot.Config)...)
		v.unregister(snapshot.Self)
	}
	storage := v.storageOf(vm.Self)
	for _, disk := range disks {
		for _, file := range filesOf(disk) {
			storage.remove(file)
		}
	}
	storage.removeHome(homeOf(vm.Config))
	v.noteDestroyed(vm)
	v.removeFromInventory(vm)
	return nil
}

func (v *VCenter) removeFromInventory(vm *virtualMachine) {
	delete(v.hidden, vm.Self)
	v.setListed(vm, false)
	v.removeFromFolder(vm)
	v.unregister(vm.Self)
	v.rearranged(vm.Self)
}

func (v *VCenter) unregister(ref vim.Ref) {
	v.registry.Remove(&simulator.Context{Map: v.registry}, ref)
	v.changed(ref)
}
