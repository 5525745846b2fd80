package vcenter

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/google/uuid"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

const gibibyte = 1 << 30

// folderFor finds a folder that takes this type of entity and has none of this name.
func (v *VCenter) folderFor(path, childType, name string) (*simulator.Folder, error) {
	folder, err := find[*simulator.Folder](v, path)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(folder.ChildType, childType) {
		return nil, fmt.Errorf("%s cannot hold a %s", path, childType)
	}
	return folder, asError(v.checkNameIsFree(placeInFolder{folder.Self, escapeName(name)}))
}

func (v *VCenter) CreateFolder(parentPath, name string) (string, error) {
	parent, err := v.folderFor(parentPath, "Folder", name)
	if err != nil {
		return "", err
	}
	folder := &simulator.Folder{}
	folder.Name, folder.ChildType = escapeName(name), parent.ChildType
	v.addToFolder(parent, folder)
	return folder.Self.Value, nil
}

type NewNetwork struct{ Name, Kind, Folder string }

func (v *VCenter) CreateNetwork(spec NewNetwork) (string, error) {
	// vCenter lets networks share a name, so the name check gets one that is never taken.
	folder, err := v.folderFor(cmp.Or(spec.Folder, "/DC0/network"), "Network", uuid.NewString())
	if err != nil {
		return "", err
	}
	datacenter := v.datacenterOf(folder.Self)
	summary := types.NetworkSummary{Name: escapeName(spec.Name), Accessible: true}
	var entity mo.Entity
	var network *mo.Network
	switch spec.Kind {
	case "", "standard":
		network = &mo.Network{Summary: &summary}
		entity = network
	case "opaque":
		opaque := &mo.OpaqueNetwork{}
		opaque.Summary = &types.OpaqueNetworkSummary{
			NetworkSummary: summary, OpaqueNetworkId: uuid.NewString(), OpaqueNetworkType: "nsx.LogicalSwitch",
		}
		entity, network = opaque, &opaque.Network
	case "distributed":
		sibling, err := find[*simulator.DistributedVirtualPortgroup](v, v.pathOf(datacenter.NetworkFolder)+"/"+InventoryOf(datacenter.Name).PortGroup)
		if err != nil {
			return "", err
		}
		group := &simulator.DistributedVirtualPortgroup{}
		v.registry.NewEntity(group)
		group.Key, group.Summary, group.Config = group.Self.Value, &summary, vim.Copy(sibling.Config)
		group.Config.Key, group.Config.Name = group.Key, summary.Name
		entity, network = group, &group.Network
	default:
		return "", fmt.Errorf("kind must be standard, distributed or opaque, not %q", spec.Kind)
	}
	network.Name, network.Entity().Name = summary.Name, summary.Name
	network.Summary.GetNetworkSummary().Network = &network.Self
	v.addToFolder(folder, entity)
	datacenter.Network = append(datacenter.Network, network.Self)
	v.changed(datacenter.Self)
	return network.Self.Value, nil
}

type NewVM struct {
	Name, Folder, Version  string
	InstanceUUID, BIOSUUID string
	DiskGiB                int64
	ExtraConfig            map[string]string
	Template, PoweredOn    bool
	Snapshot               string
}

// CreateVM goes through govmomi, so that the stock simulator can clone the result too.
func (v *VCenter) CreateVM(spec NewVM) (string, error) {
	folder, err := v.folderFor(cmp.Or(spec.Folder, "/DC0/vm"), "VirtualMachine", spec.Name)
	if err != nil {
		return "", err
	}
	names := InventoryOf(v.datacenterOf(folder.Self).Name)
	cluster, err := find[*simulator.ClusterComputeResource](v, "/"+names.Datacenter+"/host/"+names.Cluster)
	if err != nil {
		return "", err
	}
	ref, err := v.stockTask(folder.Self, func(ctx context.Context) (*object.Task, error) {
		return object.NewFolder(v.client, folder.Self).CreateVM(ctx, v.configOf(spec, names),
			object.NewResourcePool(v.client, *cluster.ResourcePool), object.NewHostSystem(v.client, cluster.Host[0]))
	})
	if err != nil {
		return "", err
	}
	vm := known[*virtualMachine](v, ref)
	if !v.Stock {
		vm.Guest = silentGuest()
		v.draftOf(vm).install(vm)
	}
	if spec.Snapshot != "" {
		if _, err := v.TakeSnapshot(ref.Value, spec.Snapshot); err != nil {
			return "", err
		}
	}
	switch {
	case spec.Template:
		v.setListed(vm, false)
		vm.Config.Template, vm.Summary.Config.Template, vm.ResourcePool = true, true, nil
		v.setListed(vm, true)
	case spec.PoweredOn && v.Stock:
		_, err = v.stockTask(ref, object.NewVirtualMachine(v.client, ref).PowerOn)
	case spec.PoweredOn:
		err = asError(v.powerOn(vm))
	}
	return ref.Value, err
}

func (v *VCenter) configOf(spec NewVM, names Inventory) types.VirtualMachineConfigSpec {
	controller := &types.ParaVirtualSCSIController{}
	controller.Key, controller.ScsiCtlrUnitNumber, controller.SharedBus = 1000, scsiControllerUnit, types.VirtualSCSISharingNoSharing

	disk := &types.VirtualDisk{VirtualDevice: types.VirtualDevice{
		Key: firstDiskKey, ControllerKey: controller.Key, UnitNumber: new(int32(0)),
		Backing: &diskBacking{DiskMode: "persistent", ThinProvisioned: new(true)},
	}}
	setCapacity(disk, cmp.Or(spec.DiskGiB, 20)*gibibyte)

	backing := &types.VirtualEthernetCardNetworkBackingInfo{}
	backing.DeviceName = names.Network
	nic := &types.VirtualVmxnet3{}
	nic.Key, nic.ControllerKey, nic.UnitNumber = firstNICKey, pciControllerKey, new(int32(firstNICUnit))
	nic.Backing, nic.Connectable = backing, &types.VirtualDeviceConnectInfo{StartConnected: true}
	nic.AddressType, nic.MacAddress = "assigned", v.newMAC()

	config := types.VirtualMachineConfigSpec{
		Name: spec.Name, GuestId: "ubuntu64Guest", Version: cmp.Or(spec.Version, "vmx-15"), NumCPUs: 2, MemoryMB: 2048,
		Uuid: cmp.Or(spec.BIOSUUID, uuid.NewString()), InstanceUuid: cmp.Or(spec.InstanceUUID, uuid.NewString()),
		Files:      &types.VirtualMachineFileInfo{VmPathName: "[" + names.Datastore + "]"},
		VAppConfig: &types.VmConfigSpec{OvfEnvironmentTransport: []string{"com.vmware.guestInfo"}},
		DeviceChange: []types.BaseVirtualDeviceConfigSpec{
			&types.VirtualDeviceConfigSpec{Operation: opAdd, Device: controller},
			&types.VirtualDeviceConfigSpec{Operation: opAdd, Device: disk, FileOperation: types.VirtualDeviceConfigSpecFileOperationCreate},
			&types.VirtualDeviceConfigSpec{Operation: opAdd, Device: nic},
		},
	}
	for key, value := range spec.ExtraConfig {
		config.ExtraConfig = append(config.ExtraConfig, &types.OptionValue{Key: key, Value: value})
	}
	return config
}
