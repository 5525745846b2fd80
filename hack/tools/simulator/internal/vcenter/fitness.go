package vcenter

import (
	"cmp"
	"slices"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/vmware/govmomi/vim25/types"
)

// What speaks against running a VM on a host.

func (v *VCenter) checkHostIsUp(host *hostSystem) *vim.Fault {
	switch {
	case !isConnected(host):
		return vim.Faultf(&types.HostNotConnected{}, "Unable to communicate with the remote host %s, since it is disconnected.", host.Name)
	case host.Runtime.InMaintenanceMode || v.maintenanceTaskOf(host) != nil:
		return vim.Faultf(&types.InvalidHostState{Host: &host.Self},
			"The operation is not allowed in the current state of the host: %s is in or entering maintenance mode.", host.Name)
	}
	return nil
}

// checkHostCanRun leaves rules aside.
func (v *VCenter) checkHostCanRun(vm *virtualMachine, host *hostSystem) *vim.Fault {
	if fault := v.checkHostIsUp(host); fault != nil {
		return fault
	}
	for _, datastore := range vm.Datastore {
		if !slices.Contains(host.Datastore, datastore) {
			return vim.Faultf(&types.InvalidDatastore{Datastore: &datastore}, "%s cannot reach the datastore %s.", host.Name, v.NameOf(datastore))
		}
	}
	for _, network := range vm.Network {
		if !slices.Contains(host.Network, network) {
			return vim.Faultf(&types.CannotAccessNetwork{Network: &network}, "The network %s is not accessible on %s.", v.NameOf(network), host.Name)
		}
	}
	if isOn(vm) && *vm.Runtime.Host == host.Self {
		return nil
	}
	return checkRoom(vm.Config.Hardware, host)
}

// checkRoom lets CPUs be overcommitted, but not memory.
func checkRoom(wanted types.VirtualHardware, host *hostSystem) *vim.Fault {
	hardware := host.Summary.Hardware
	free, requested := hardware.MemorySize-int64(host.Summary.QuickStats.OverallMemoryUsage)*mebibyte, int64(wanted.MemoryMB)*mebibyte
	switch {
	case wanted.NumCPU > int32(hardware.NumCpuThreads):
		return vim.Faultf(&types.NotEnoughLogicalCpus{NotEnoughCpus: types.NotEnoughCpus{NumCpuDest: int32(hardware.NumCpuThreads), NumCpuVm: wanted.NumCPU}},
			"The virtual machine has %d virtual CPUs, but %s only has %d.", wanted.NumCPU, host.Name, hardware.NumCpuThreads)
	case requested > free:
		return vim.Faultf(&types.InsufficientMemoryResourcesFault{Unreserved: max(free, 0), Requested: requested},
			"The host %s does not have sufficient memory resources to satisfy the reservation.", host.Name)
	}
	return nil
}

// peersOn counts the other running VMs of a set that includes this one, on a host and elsewhere.
func (v *VCenter) peersOn(host *hostSystem, vm *virtualMachine, set []vim.Ref) (here, elsewhere int) {
	if !slices.Contains(set, vm.Self) {
		return 0, 0
	}
	for _, ref := range set {
		switch peer, ok := v.registry.Get(ref).(*virtualMachine); {
		case !ok || peer == vm || !isOn(peer) || isDisconnected(peer):
		case *peer.Runtime.Host == host.Self:
			here++
		default:
			elsewhere++
		}
	}
	return here, elsewhere
}

func (v *VCenter) wouldBreak(config *types.ClusterConfigInfoEx, rule types.BaseClusterRuleInfo, vm *virtualMachine, host *hostSystem) bool {
	if !vim.IsTrue(rule.GetClusterRuleInfo().Enabled) {
		return false
	}
	switch rule := rule.(type) {
	case *types.ClusterAntiAffinityRuleSpec:
		here, _ := v.peersOn(host, vm, rule.Vm)
		return here > 0
	case *types.ClusterAffinityRuleSpec:
		here, elsewhere := v.peersOn(host, vm, rule.Vm)
		return here == 0 && elsewhere > 0
	case *types.ClusterVmHostRuleInfo:
		has := func(group string, member vim.Ref) bool {
			return slices.Contains(*membersOfGroup(groupNamed(config, group)), member)
		}
		return has(rule.VmGroupName, vm.Self) &&
			has(cmp.Or(rule.AffineHostGroupName, rule.AntiAffineHostGroupName), host.Self) != (rule.AffineHostGroupName != "")
	}
	return false
}

// verdict is what a cluster's rules say to a VM on a host.
type verdict struct {
	// must is a mandatory VM-host rule that forbids it, which holds even without DRS.
	must *vim.Fault
	// peers is a VM-VM rule that forbids it.
	peers *vim.Fault
	// dislikes counts the "should" rules, modules and compute policies that it goes against.
	dislikes int
}

func (v *VCenter) judge(vm *virtualMachine, host *hostSystem) (result verdict) {
	cluster := v.clusterOf(host)
	config := settingsOf(cluster)
	for _, rule := range config.Rule {
		switch info := rule.GetClusterRuleInfo(); {
		case !v.wouldBreak(config, rule, vm, host):
		case vmsOfRule(rule) != nil:
			if hasDRS(cluster) {
				result.peers = vim.Faultf(&types.RuleViolation{Host: &host.Self, Rule: vim.Copy(rule)},
					"This operation would violate a virtual machine affinity/anti-affinity rule: %s.", info.Name)
			}
		case vim.IsTrue(info.Mandatory):
			result.must = vim.Faultf(&types.VmHostAffinityRuleViolation{VmName: vm.Name, HostName: host.Name},
				"Virtual machine '%s' on host '%s' would violate a virtual machine - host affinity rule.", vm.Name, host.Name)
		default:
			result.dislikes++
		}
	}
	result.dislikes += v.modulePeersOn(host, vm) + v.policyDislikes(vm, host)
	return result
}
