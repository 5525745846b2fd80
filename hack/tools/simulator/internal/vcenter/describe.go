package vcenter

import (
	"cmp"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"
)

// Description is JSON for the control API; hack/sandbox/simulator.ts declares its shape.
type Description map[string]any

// with leaves out an optional field that is empty.
func (d Description) with(key, value string) Description {
	if value != "" {
		d[key] = value
	}
	return d
}

// DescribeVMs describes the VMs with this name, or all if it is empty.
func (v *VCenter) DescribeVMs(name string) []Description {
	descriptions := []Description{}
	for _, vm := range v.allVMs() {
		v.withStockLock(vm, func() {
			// Under -stock a VM is registered before it is complete, and may be gone by now.
			if (name == "" || vm.Name == name) && vm.Runtime.Host != nil && v.registry.Get(vm.Self) != nil {
				descriptions = append(descriptions, v.describe(vm))
			}
		})
	}
	return descriptions
}

func (v *VCenter) describe(vm *virtualMachine) Description {
	config := vm.Config
	nics, disks, snapshots, addresses := []Description{}, []Description{}, []string{}, []string{}
	for _, device := range config.Hardware.Device {
		switch typed := device.(type) {
		case *types.VirtualDisk:
			disks = append(disks, describeDisk(typed))
		case types.BaseVirtualEthernetCard:
			nic := typed.GetVirtualEthernetCard()
			reported := reportedAddresses(vm, nic)
			addresses = append(addresses, reported...)
			nics = append(nics, Description{
				"key": nic.Key, "type": object.VirtualDeviceList{}.TypeName(device),
				"network": v.networkName(vm, nic), "mac": nic.MacAddress, "addresses": reported,
			})
		}
	}
	for _, node := range snapshotNodes(vm) {
		snapshots = append(snapshots, node.Name)
	}
	description := Description{
		"moref": vm.Self.Value, "name": vm.Name, "path": v.pathOf(vm.Self), "host": v.NameOf(*vm.Runtime.Host),
		"cluster": v.NameOf(*v.hostOf(vm).Parent), "connectionState": vm.Runtime.ConnectionState,
		"powerState": vm.Runtime.PowerState, "template": config.Template, "version": config.Version,
		"notes": config.Annotation, "biosUuid": config.Uuid, "instanceUuid": config.InstanceUuid,
		"cpus": config.Hardware.NumCPU, "coresPerSocket": config.Hardware.NumCoresPerSocket, "memoryMiB": config.Hardware.MemoryMB,
		"cpuAllocation": describeAllocation(config.CpuAllocation), "memoryAllocation": describeAllocation(config.MemoryAllocation),
		"flags": Description{
			"diskUuidEnabled": vim.IsTrue(config.Flags.DiskUuidEnabled),
			"nestedHVEnabled": vim.IsTrue(config.NestedHVEnabled),
			"hasVAppConfig":   config.VAppConfig != nil,
			"secureBoot":      config.BootOptions != nil && vim.IsTrue(config.BootOptions.EfiSecureBootEnabled),
		}.with("ftEncryptionMode", config.FtEncryptionMode).with("migrateEncryption", config.MigrateEncryption),
		"extraConfig": extraConfigOf(config.ExtraConfig), "nics": nics, "disks": disks, "snapshots": snapshots,
		"toolsRunning": vm.Guest.ToolsRunningStatus == toolsRunning, "addresses": addresses, "tags": v.tagsOf(vm.Self),
		"pciDevices": passthroughsOf(config), "policies": v.describePolicies(vm),
		"memoryLocked": vim.IsTrue(config.MemoryReservationLockedToMax), "bootOrder": bootOrderOf(config), "attributes": v.attributesOf(vm),
	}.with("tpmSecret", tpmSecretOf(config))
	if run := v.guests[vm.Self]; run != nil {
		description["guest"] = Description{"id": run.id, "isAskedToStop": run.isAskedToStop}
	}
	if key := config.KeyId; key != nil {
		description["keyProvider"] = key.ProviderId.Id
	}
	if vm.ResourcePool != nil {
		description["pool"] = v.pathOf(*vm.ResourcePool)
	}
	return description
}

func reportedAddresses(vm *virtualMachine, nic *types.VirtualEthernetCard) []string {
	addresses := []string{}
	for _, info := range vm.Guest.Net {
		if info.DeviceConfigId == nic.Key {
			addresses = append(addresses, info.IpAddress...)
		}
	}
	return addresses
}

func describeDisk(disk *types.VirtualDisk) Description {
	backing := backingOf(disk)
	return Description{
		"key": disk.Key, "controllerKey": disk.ControllerKey, "unitNumber": disk.UnitNumber,
		"file": backing.FileName, "sizeGiB": float64(disk.CapacityInBytes) / gibibyte, "uuid": backing.Uuid,
		"thin": vim.IsTrue(backing.ThinProvisioned), "eagerlyScrub": vim.IsTrue(backing.EagerlyScrub),
	}.with("parent", cmp.Or(backing.Parent, &diskBacking{}).FileName).with("firstClassId", cmp.Or(disk.VDiskId, &types.ID{}).Id)
}

func describeAllocation(allocation *types.ResourceAllocationInfo) Description {
	description := Description{}
	if allocation.Reservation != nil {
		description["reservation"] = *allocation.Reservation
	}
	if allocation.Limit != nil {
		description["limit"] = *allocation.Limit
	}
	if allocation.Shares != nil {
		description["shares"], description["sharesLevel"] = allocation.Shares.Shares, allocation.Shares.Level
	}
	return description
}
