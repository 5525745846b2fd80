package vcenter

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"log"
	"net"
	"net/netip"
	"slices"
	"strings"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/vmware/govmomi/vim25/types"
	"gopkg.in/yaml.v3"
)

type GuestState string

const (
	responsive GuestState = "responsive"
	hung       GuestState = "hung"
	noTools    GuestState = "noTools"
	// crowded has so many pods that Tools list only their interfaces.
	crowded GuestState = "crowded"
)

const toolsRunning = string(types.VirtualMachineToolsRunningStatusGuestToolsRunning)

// guest is one run of a VM's operating system, from power-on to power-off.
type guest struct {
	id        int
	state     GuestState
	booted    bool
	ethernets map[string]ethernet
	// leases numbers the DHCP leases by MAC address.
	leases map[string]int
	// pods counts the pods that have been started.
	pods       int
	isChurning bool
	// isAskedToStop is set by ShutdownGuest.
	isAskedToStop bool
}

// ethernet is the part of cloud-init's network configuration that decides a NIC's addresses.
type ethernet struct {
	Match        struct{ MACAddress string }
	Addresses    []string
	DHCP4, DHCP6 bool
}

func silentGuest() *types.GuestInfo {
	return &types.GuestInfo{
		GuestState:         "notRunning",
		ToolsStatus:        types.VirtualMachineToolsStatusToolsNotRunning,
		ToolsRunningStatus: string(types.VirtualMachineToolsRunningStatusGuestToolsNotRunning),

		GuestStateChangeSupported: new(false),
	}
}

func (v *VCenter) bootGuest(vm *virtualMachine) {
	extraConfig := extraConfigOf(vm.Config.ExtraConfig)
	ethernets, err := ethernetsOf(extraConfig)
	if err != nil {
		log.Printf("%s boots without network settings: guestinfo.metadata: %v", vm.Name, err)
	}
	if isRHCOS(extraConfig) {
		ethernets = afterburnEthernets(extraConfig, vm.Config)
	}
	v.guestRuns++
	run := &guest{id: v.guestRuns, state: responsive, ethernets: ethernets, leases: map[string]int{}}
	if isTalos(extraConfig) {
		run.state = noTools
	}
	v.guests[vm.Self] = run
	v.after(v.GuestDelay, func() {
		if v.guests[vm.Self] == run {
			run.booted = true
			v.reportGuest(vm)
			v.churnPods(vm, run)
		}
	})
}

// isTalos knows a guest whose image has no VMware Tools by its machine configuration.
func isTalos(extraConfig map[string]string) bool {
	config, _ := base64.StdEncoding.DecodeString(extraConfig["guestinfo.userdata"])
	return strings.HasPrefix(string(config), "version: v1alpha1")
}

func ethernetsOf(extraConfig map[string]string) (map[string]ethernet, error) {
	text := []byte(extraConfig["guestinfo.metadata"])
	if extraConfig["guestinfo.metadata.encoding"] == "base64" {
		var err error
		if text, err = base64.StdEncoding.DecodeString(string(text)); err != nil {
			return nil, err
		}
	}
	var metadata struct {
		Network struct{ Ethernets map[string]ethernet }
	}
	if err := yaml.Unmarshal(text, &metadata); err != nil {
		return nil, err
	}
	byMAC := map[string]ethernet{}
	for _, ethernet := range metadata.Network.Ethernets {
		byMAC[strings.ToLower(ethernet.Match.MACAddress)] = ethernet
	}
	return byMAC, nil
}

func (v *VCenter) reportGuest(vm *virtualMachine) {
	defer v.changed(vm.Self)
	run := v.guests[vm.Self]
	if !run.booted || run.state == noTools {
		vm.Guest = silentGuest()
		return
	}
	vm.Guest = &types.GuestInfo{
		GuestState: "running", HostName: vm.Name,
		ToolsStatus: types.VirtualMachineToolsStatusToolsOk, ToolsRunningStatus: toolsRunning,
		GuestStateChangeSupported: new(true),
	}
	for _, nic := range nicsOf(vm.Config) {
		info := types.GuestNicInfo{
			Network: v.networkName(vm, nic), MacAddress: nic.MacAddress, DeviceConfigId: nic.Key,
			Connected: nic.Connectable != nil && nic.Connectable.Connected, IpConfig: &types.NetIpConfigInfo{},
		}
		for _, prefix := range v.addressesOf(run, nic.MacAddress, info.Connected) {
			address := prefix.Addr().String()
			info.IpAddress = append(info.IpAddress, address)
			info.IpConfig.IpAddress = append(info.IpConfig.IpAddress,
				types.NetIpConfigInfoIpAddress{IpAddress: address, PrefixLength: int32(prefix.Bits()), State: "preferred"})
			if prefix.Addr().IsGlobalUnicast() {
				vm.Guest.IpAddress = cmp.Or(vm.Guest.IpAddress, address)
			}
		}
		vm.Guest.Net = append(vm.Guest.Net, info)
	}
	vm.Guest.Net = append(vm.Guest.Net, podInterfaces(run.pods)...)
	if run.state == crowded {
		vm.Guest.Net = podInterfaces(maxPodInterfaces)
	}
}

func (v *VCenter) addressesOf(run *guest, mac string, connected bool) []netip.Prefix {
	addresses := []netip.Prefix{linkLocal(mac)}
	settings := run.ethernets[mac]
	for _, text := range settings.Addresses {
		if prefix, err := netip.ParsePrefix(text); err == nil {
			addresses = append(addresses, prefix)
		}
	}
	if run.leases[mac] == 0 && connected && !v.dhcpOff {
		run.leases[mac] = v.nextSerial()
	}
	// Both ranges are reserved for tests and documentation, so they are nobody's.
	lease := run.leases[mac]
	high, middle, low := byte(lease>>16), byte(lease>>8), byte(lease)
	if lease != 0 && settings.DHCP4 {
		addresses = append(addresses, netip.PrefixFrom(netip.AddrFrom4([4]byte{198, 18 + high, middle, low}), 15))
	}
	if lease != 0 && settings.DHCP6 {
		addresses = append(addresses, netip.PrefixFrom(netip.AddrFrom16([16]byte{0x20, 0x01, 0x0d, 0xb8, 13: high, middle, low}), 64))
	}
	return addresses
}

func linkLocal(mac string) netip.Prefix {
	m, _ := net.ParseMAC(mac) // checked when the NIC was added
	return netip.PrefixFrom(netip.AddrFrom16([16]byte{0xfe, 0x80, 8: m[0] ^ 2, m[1], m[2], 0xff, 0xfe, m[3], m[4], m[5]}), 64)
}

func (v *VCenter) ShutdownGuest(_ Call, request *types.ShutdownGuest) (any, *vim.Fault) {
	vm, fault := lookUp[*virtualMachine](v, request.This)
	if fault != nil {
		return nil, fault
	}
	if fault := cmp.Or(v.Require(vm.Self, "VirtualMachine.Interact.PowerOff"), v.checkUsable(vm), requirePower(vm, poweredOn)); fault != nil {
		return nil, fault
	}
	if vm.Guest.ToolsRunningStatus != toolsRunning {
		return nil, vim.Faultf(&types.ToolsUnavailable{}, "Cannot complete operation because VMware Tools is not running in this virtual machine.")
	}
	run := v.guests[vm.Self]
	run.isAskedToStop = true
	if run.state != hung {
		v.after(v.GuestDelay, func() {
			if v.guests[vm.Self] == run {
				_ = v.powerOff(vm) // cannot fail: a VM with a guest is on
			}
		})
	}
	return nil, nil
}

// SetGuest lasts until the VM is powered off.
func (v *VCenter) SetGuest(name string, state GuestState) error {
	if !slices.Contains([]GuestState{responsive, hung, noTools, crowded}, state) {
		return fmt.Errorf("state must be %s, %s, %s or %s, not %q", responsive, hung, noTools, crowded, state)
	}
	return v.changeGuest(name, func(run *guest) { run.state = state })
}

func (v *VCenter) changeGuest(name string, change func(*guest)) error {
	vm, err := find[*virtualMachine](v, name)
	if err != nil {
		return err
	}
	if v.guests[vm.Self] == nil {
		return fmt.Errorf("%s is not powered on", vm.Name)
	}
	change(v.guests[vm.Self])
	v.reportGuest(vm)
	return nil
}

// SetDHCP lets guests keep the leases they have; those without one get it once DHCP is back.
func (v *VCenter) SetDHCP(enabled bool) {
	v.dhcpOff = !enabled
	for _, vm := range v.allVMs() {
		if v.guests[vm.Self] != nil {
			v.reportGuest(vm)
		}
	}
}
