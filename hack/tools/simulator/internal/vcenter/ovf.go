package vcenter

import (
	"cmp"
	"slices"
	"strings"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/vmware/govmomi/ovf"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/simulator/esx"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

const cimDiskDrive = 17

func init() {
	onSOAP("OvfManager", (*VCenter).createImportSpec)
	onSOAP("ResourcePool", (*VCenter).importVApp)
	onSOAP("VirtualMachine", (*VCenter).markAsTemplate)
}

func (v *VCenter) checkExist(refs ...*vim.Ref) *vim.Fault {
	for _, ref := range refs {
		if ref != nil && v.registry.Get(*ref) == nil {
			return vim.NotFound(*ref)
		}
	}
	return nil
}

// createImportSpec adds to govmomi's the firmware, the disk type and the checks. A bad descriptor is an error in the result.
func (v *VCenter) createImportSpec(_ Call, request *types.CreateImportSpec) (any, *vim.Fault) {
	parameters := request.Cisp.GetOvfCreateImportSpecParams()
	_, noDatastore := lookUp[*simulator.Datastore](v, request.Datastore)
	if fault := cmp.Or(noDatastore, v.checkExist(&request.ResourcePool, parameters.HostSystem)); fault != nil {
		return nil, fault
	}
	invalid := func(message string) (any, *vim.Fault) {
		return types.OvfCreateImportSpecResult{Error: []types.LocalizedMethodFault{{Fault: &types.OvfInvalidPackage{}, LocalizedMessage: message}}}, nil
	}
	envelope, err := ovf.Unmarshal(strings.NewReader(request.OvfDescriptor))
	if err != nil || envelope.VirtualSystem == nil || len(envelope.VirtualSystem.VirtualHardware) == 0 {
		return invalid("The OVF descriptor describes no virtual machine.")
	}
	for _, mapping := range parameters.NetworkMapping {
		isMapped := func(network ovf.Network) bool { return network.Name == mapping.Name }
		if envelope.Network == nil || !slices.ContainsFunc(envelope.Network.Networks, isMapped) || v.checkExist(&mapping.Network) != nil {
			return invalid("Invalid mapping of the network " + mapping.Name)
		}
	}
	reply := new(simulator.OvfManager).CreateImportSpec(&simulator.Context{Map: v.registry}, request)
	result := reply.(*methods.CreateImportSpecBody).Res.Returnval
	config := &result.ImportSpec.(*types.VirtualMachineImportSpec).ConfigSpec
	for _, setting := range envelope.VirtualSystem.VirtualHardware[0].Config {
		switch setting.Key {
		case "firmware":
			config.Firmware = setting.Value
		case "bootOptions.efiSecureBootEnabled":
			config.BootOptions = &types.VirtualMachineBootOptions{EfiSecureBootEnabled: new(setting.Value == "true")}
		}
	}
	for _, change := range config.DeviceChange {
		if disk, ok := change.GetVirtualDeviceConfigSpec().Device.(*types.VirtualDisk); ok {
			disk.Backing = &diskBacking{
				DiskMode: "persistent", ThinProvisioned: new(parameters.DiskProvisioning == "thin"),
				EagerlyScrub: new(parameters.DiskProvisioning == "eagerZeroedThick"),
			}
		}
	}
	for i := range result.FileItem {
		result.FileItem[i].Create = result.FileItem[i].CimType != cimDiskDrive
	}
	return result, nil
}

// importVApp fails the call for what is missing or denied, and the lease for all else.
func (v *VCenter) importVApp(call Call, request *types.ImportVApp) (any, *vim.Fault) {
	spec, isVM := request.Spec.(*types.VirtualMachineImportSpec)
	if !isVM || request.Folder == nil {
		return nil, vim.InvalidArgument("spec", "expected one VM, and a folder")
	}
	if fault := v.checkExist(&request.This, request.Folder, request.Host); fault != nil {
		return nil, fault
	}
	datastore, _ := v.storageOf(*request.Folder).locate(cmp.Or(spec.ConfigSpec.Files, &types.VirtualMachineFileInfo{}).VmPathName)
	if datastore == nil {
		return nil, vim.InvalidArgument("spec.configSpec.files", "it names no datastore")
	}
	fault := cmp.Or(v.Require(request.This, "VApp.Import"), v.Require(*request.Folder, "VApp.Import"),
		v.Require(datastore.Self, "Datastore.AllocateSpace"), v.requireForConfig(*request.Folder, v.datacenterOf(*request.Folder).Self, &spec.ConfigSpec))
	if fault != nil {
		return nil, fault
	}
	location := types.VirtualMachineRelocateSpec{Folder: request.Folder, Pool: &request.This, Host: request.Host, Datastore: &datastore.Self}
	return v.openLease(call, known[mo.Entity](v, request.This), func() (*virtualMachine, *vim.Fault) {
		return v.createImported(&spec.ConfigSpec, location)
	}), nil
}

func (v *VCenter) createImported(spec *types.VirtualMachineConfigSpec, location types.VirtualMachineRelocateSpec) (*virtualMachine, *vim.Fault) {
	folder, fault := lookUp[*simulator.Folder](v, *location.Folder)
	if fault != nil {
		return nil, fault
	}
	allocation := types.DefaultResourceConfigSpec()
	d := newDraft(v.storageOf(folder.Self), &types.VirtualMachineConfigInfo{
		Version: spec.Version, BootOptions: spec.BootOptions, VAppConfig: &types.VmConfigInfo{},
		CpuAllocation: &allocation.CpuAllocation, MemoryAllocation: &allocation.MemoryAllocation,
		Hardware: types.VirtualHardware{NumCoresPerSocket: new(int32(1)), Device: esx.VirtualDevice},
	})
	name := escapeName(spec.Name)
	host, noHost := v.pickHost(d.datacenter, location)
	if fault := cmp.Or(v.checkNameIsFree(placeInFolder{folder.Self, name}), noHost); fault != nil {
		return nil, fault
	}
	d.takeNewIdentity(name, *location.Datastore)
	if fault := d.apply(spec); fault != nil {
		return nil, fault
	}
	if fault := d.writeFiles(); fault != nil {
		return nil, fault
	}
	vm := blankVM(&virtualMachine{}, host)
	vm.ResourcePool = location.Pool
	v.addToFolder(folder, vm)
	d.install(vm)
	return vm, nil
}

func (v *VCenter) markAsTemplate(_ Call, request *types.MarkAsTemplate) (any, *vim.Fault) {
	vm, fault := lookUp[*virtualMachine](v, request.This)
	if fault != nil {
		return nil, fault
	}
	fault = cmp.Or(v.Require(vm.Self, "VirtualMachine.Provisioning.MarkAsTemplate"), v.checkUsable(vm), refuseTemplate(vm), requirePower(vm, poweredOff))
	if fault == nil {
		v.makeTemplate(vm)
	}
	return nil, fault
}

func (v *VCenter) makeTemplate(vm *virtualMachine) {
	v.setListed(vm, false)
	vm.Config.Template, vm.Summary.Config.Template, vm.ResourcePool = true, true, nil
	v.setListed(vm, true)
	v.changed(vm.Self)
}
