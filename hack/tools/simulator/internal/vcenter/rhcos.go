package vcenter

import (
	"fmt"
	"net"
	"regexp"
	"strings"

	"github.com/vmware/govmomi/vim25/types"
)

// staticAddress matches dracut's ip=ADDRESS::GATEWAY:MASK:::none, in which IPv6 stands in brackets.
var staticAddress = regexp.MustCompile(`^ip=(?:\[([^\]]+)\]|([^:]+))::(\[[^\]]*\]|[^:]*):([^:]+):[^:]*:[^:]*:none$`)

// isRHCOS tells OpenShift's nodes, which ignore cloud-init's metadata, from other guests.
func isRHCOS(extraConfig map[string]string) bool {
	return extraConfig["guestinfo.hostname"] != "" && extraConfig["guestinfo.ignition.config.data"] != ""
}

// afterburnEthernets gives the kernel arguments' addresses to the first NIC, since they name none.
// Without any, every NIC uses DHCP.
func afterburnEthernets(extraConfig map[string]string, config *types.VirtualMachineConfigInfo) map[string]ethernet {
	var addresses []string
	for argument := range strings.FieldsSeq(extraConfig["guestinfo.afterburn.initrd.network-kargs"]) {
		if match := staticAddress.FindStringSubmatch(argument); match != nil {
			addresses = append(addresses, match[1]+match[2]+"/"+prefixLength(match[4]))
		}
	}
	byMAC := map[string]ethernet{}
	for index, nic := range nicsOf(config) {
		if len(addresses) == 0 {
			byMAC[nic.MacAddress] = ethernet{DHCP4: true}
		} else if index == 0 {
			byMAC[nic.MacAddress] = ethernet{Addresses: addresses}
		}
	}
	return byMAC
}

func prefixLength(mask string) string {
	if dotted := net.ParseIP(mask).To4(); dotted != nil {
		ones, _ := net.IPMask(dotted).Size()
		return fmt.Sprint(ones)
	}
	return mask
}
