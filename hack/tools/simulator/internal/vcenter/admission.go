package vcenter

import (
	"cmp"
	"slices"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

// Resource pools and HA admit a VM by its reservations and its overhead. A limit stops a VM only
// if those do not fit below it.

// amounts holds MHz and MiB.
type amounts [2]int64

const (
	cpu = iota
	memory
	// HA counts this for a VM without a CPU reservation.
	leastFailoverMHz = 32
)

type allocation struct {
	Reservation, Limit *int64
	Expandable         *bool
}

func init() {
	onSOAP("ClusterComputeResource", (*VCenter).answerSlots)
	onCommand("setPool", func(v *VCenter, a struct {
		Name        string
		CPU, Memory allocation
	}) error {
		pool, err := find[*simulator.ResourcePool](v, a.Name)
		if err != nil {
			return err
		}
		for resource, next := range []allocation{a.CPU, a.Memory} {
			last := allocationsOf(pool)[resource]
			last.Reservation, last.Limit = cmp.Or(next.Reservation, last.Reservation), cmp.Or(next.Limit, last.Limit)
			last.ExpandableReservation = cmp.Or(next.Expandable, last.ExpandableReservation)
		}
		return nil
	})
}

func allocationsOf(pool *simulator.ResourcePool) [2]*types.ResourceAllocationInfo {
	return [2]*types.ResourceAllocationInfo{&pool.Config.CpuAllocation, &pool.Config.MemoryAllocation}
}

func valueOf(number *int64, unset int64) int64 { return *cmp.Or(number, &unset) }

// reservedBy follows the samples of overhead in VMware's guide to resource management.
func reservedBy(vm *virtualMachine) (reserved amounts) {
	config := vm.Config
	size := int64(config.Hardware.MemoryMB)
	if config.CpuAllocation != nil {
		reserved[cpu] = valueOf(config.CpuAllocation.Reservation, 0)
	}
	if vim.IsTrue(config.MemoryReservationLockedToMax) {
		reserved[memory] = size
	} else if config.MemoryAllocation != nil {
		reserved[memory] = valueOf(config.MemoryAllocation.Reservation, 0)
	}
	reserved[memory] += 15 + 4*int64(config.Hardware.NumCPU) + size*15/2048
	return reserved
}

func failoverNeedOf(vm *virtualMachine) amounts {
	reserved := reservedBy(vm)
	return amounts{cmp.Or(reserved[cpu], leastFailoverMHz), reserved[memory]}
}

func effectiveOf(cluster *computeCluster) amounts {
	summary := cluster.Summary.GetComputeResourceSummary()
	return amounts{int64(summary.EffectiveCpu), summary.EffectiveMemory}
}

func (v *VCenter) runningIn(cluster *computeCluster) (vms []*virtualMachine) {
	for _, host := range v.hostsOf(cluster) {
		if isConnected(host) {
			vms = append(vms, v.runningOn(host)...)
		}
	}
	return vms
}

type poolUsage struct {
	// byVMs is what the running VMs below the pool reserve. used counts a child pool's reservation too.
	byVMs, used, unreserved, most amounts
	consumedMiB                   int64
}

func (v *VCenter) usageOfPools(cluster *computeCluster) map[vim.Ref]*poolUsage {
	usages, own := map[vim.Ref]*poolUsage{}, map[vim.Ref][]*virtualMachine{}
	for _, vm := range v.runningIn(cluster) {
		own[*vm.ResourcePool] = append(own[*vm.ResourcePool], vm)
	}
	childrenOf := func(pool *simulator.ResourcePool) (children []*simulator.ResourcePool) {
		for _, ref := range pool.ResourcePool.ResourcePool {
			if child, ok := v.registry.Get(ref).(*simulator.ResourcePool); ok {
				children = append(children, child)
			}
		}
		return children
	}
	var addUp func(*simulator.ResourcePool) *poolUsage
	addUp = func(pool *simulator.ResourcePool) *poolUsage {
		usage := &poolUsage{}
		usages[pool.Self] = usage
		for _, vm := range own[pool.Self] {
			usage.consumedMiB += int64(vm.Config.Hardware.MemoryMB)
			for r, amount := range reservedBy(vm) {
				usage.byVMs[r] += amount
				usage.used[r] += amount
			}
		}
		for _, child := range childrenOf(pool) {
			below := addUp(child)
			usage.consumedMiB += below.consumedMiB
			for r, set := range allocationsOf(child) {
				usage.byVMs[r] += below.byVMs[r]
				usage.used[r] += max(below.used[r], valueOf(set.Reservation, 0))
			}
		}
		return usage
	}
	var handDown func(*simulator.ResourcePool)
	handDown = func(parent *simulator.ResourcePool) {
		above := usages[parent.Self]
		for _, pool := range childrenOf(parent) {
			usage := usages[pool.Self]
			for r, set := range allocationsOf(pool) {
				usage.most[r] = above.most[r]
				if limit := valueOf(set.Limit, -1); limit >= 0 {
					usage.most[r] = min(limit, above.most[r])
				}
				left := max(valueOf(set.Reservation, 0)-usage.used[r], 0)
				if vim.IsTrue(set.ExpandableReservation) {
					left += above.unreserved[r]
				}
				usage.unreserved[r] = max(min(left, usage.most[r]-usage.used[r]), 0)
			}
			usage.consumedMiB = min(usage.consumedMiB, usage.most[memory])
			handDown(pool)
		}
	}
	root := known[*simulator.ResourcePool](v, *cluster.ResourcePool)
	usage := addUp(root)
	usage.most = effectiveOf(cluster)
	for r, most := range usage.most {
		usage.unreserved[r] = max(most-usage.used[r], 0)
	}
	handDown(root)
	return usages
}

// RefreshUsage renews the figures of pools and of HA, of which vCenter tells no watch.
func (v *VCenter) RefreshUsage() {
	for _, cluster := range v.clustersIn(v.Content.RootFolder) {
		for ref, usage := range v.usageOfPools(cluster) {
			of := func(r int, unit int64) types.ResourcePoolResourceUsage {
				return types.ResourcePoolResourceUsage{
					ReservationUsed: usage.used[r] * unit, ReservationUsedForVm: usage.byVMs[r] * unit, MaxUsage: usage.most[r] * unit,
					UnreservedForPool: usage.unreserved[r] * unit, UnreservedForVm: usage.unreserved[r] * unit,
				}
			}
			pool := known[*simulator.ResourcePool](v, ref)
			pool.Runtime.Cpu, pool.Runtime.Memory = of(cpu, 1), of(memory, mebibyte)
			pool.Summary = &types.ResourcePoolSummary{
				Name: pool.Name, Config: pool.Config, Runtime: pool.Runtime,
				QuickStats: &types.ResourcePoolQuickStats{HostMemoryUsage: usage.consumedMiB},
			}
		}
		if _, ok := settingsOf(cluster).DasConfig.AdmissionControlPolicy.(*types.ClusterFailoverResourcesAdmissionControlPolicy); ok {
			left := percentLeft(cluster, v.runningIn(cluster))
			cluster.Summary.(*types.ClusterComputeResourceSummary).AdmissionControlInfo = &types.ClusterFailoverResourcesAdmissionControlInfo{
				CurrentCpuFailoverResourcesPercent: int32(left[cpu]), CurrentMemoryFailoverResourcesPercent: int32(left[memory]),
			}
		}
	}
}

// percentLeft rounds down, as vCenter does.
func percentLeft(cluster *computeCluster, running []*virtualMachine) (percent amounts) {
	for r, total := range effectiveOf(cluster) {
		left := total
		for _, vm := range running {
			left -= failoverNeedOf(vm)[r]
		}
		percent[r] = 100 * max(left, 0) / max(total, 1)
	}
	return percent
}

// slotsOf also gives the unreserved slots before they are kept from going below zero.
func (v *VCenter) slotsOf(cluster *computeCluster, policy *types.ClusterFailoverLevelAdmissionControlPolicy, running []*virtualMachine) (*types.ClusterDasFailoverLevelAdvancedRuntimeInfo, int32) {
	slot := amounts{leastFailoverMHz, 1}
	for _, vm := range running {
		need := failoverNeedOf(vm)
		slot = amounts{max(slot[cpu], need[cpu]), max(slot[memory], need[memory])}
	}
	if fixed, ok := policy.SlotPolicy.(*types.ClusterFixedSizeSlotPolicy); ok {
		slot = amounts{int64(fixed.Cpu), int64(fixed.Memory)}
	}
	info := &types.ClusterDasFailoverLevelAdvancedRuntimeInfo{TotalVms: int32(len(running)), TotalHosts: int32(len(cluster.Host))}
	info.SlotInfo.CpuMHz, info.SlotInfo.MemoryMB = int32(slot[cpu]), int32(slot[memory])
	for _, vm := range running {
		need := failoverNeedOf(vm)
		info.UsedSlots += int32(max((need[cpu]-1)/slot[cpu], (need[memory]-1)/slot[memory]) + 1)
	}
	var counts []int32
	for _, host := range v.hostsOf(cluster) {
		if hardware := host.Summary.Hardware; isConnected(host) && !host.Runtime.InMaintenanceMode {
			count := int32(min(int64(hardware.CpuMhz)*int64(hardware.NumCpuCores)/slot[cpu], hardware.MemorySize/mebibyte/slot[memory]))
			counts = append(counts, count)
			info.HostSlots = append(info.HostSlots, types.ClusterDasFailoverLevelAdvancedRuntimeInfoHostSlots{Host: host.Self, Slots: count})
			info.TotalSlots += count
			info.TotalGoodHosts++
		}
	}
	slices.Sort(counts)
	left := -info.UsedSlots
	for _, count := range counts[:max(len(counts)-int(policy.FailoverLevel), 0)] {
		left += count
	}
	info.UnreservedSlots = max(left, 0)
	return info, left
}

func (v *VCenter) answerSlots(_ Call, request *types.RetrieveDasAdvancedRuntimeInfo) (any, *vim.Fault) {
	cluster, fault := lookUp[*computeCluster](v, request.This)
	if fault != nil {
		return nil, fault
	}
	policy, ok := settingsOf(cluster).DasConfig.AdmissionControlPolicy.(*types.ClusterFailoverLevelAdmissionControlPolicy)
	if !ok {
		return &types.ClusterDasAdvancedRuntimeInfo{}, nil
	}
	info, _ := v.slotsOf(cluster, policy, v.runningIn(cluster))
	return vim.Subtype{Value: *info}, nil
}

// checkAdmitted is for a power-on. HA's own restarts are not checked.
func (v *VCenter) checkAdmitted(vm *virtualMachine) *vim.Fault {
	cluster := v.clusterOf(v.hostOf(vm))
	return cmp.Or(v.checkPoolAdmits(cluster, vm), v.checkFailoverAdmits(cluster, vm))
}

func (v *VCenter) checkPoolAdmits(cluster *computeCluster, vm *virtualMachine) *vim.Fault {
	// Adding up the cluster for each of thousands of VMs is slow, and only a pool with bounds can refuse what a host takes.
	isBounded := false
	for pool, ok := v.registry.Get(*vm.ResourcePool).(*simulator.ResourcePool); ok && pool.Self != *cluster.ResourcePool; pool, ok = v.registry.Get(*pool.Parent).(*simulator.ResourcePool) {
		for _, set := range allocationsOf(pool) {
			isBounded = isBounded || valueOf(set.Limit, -1) >= 0 || !vim.IsTrue(set.ExpandableReservation)
		}
	}
	if !isBounded {
		return nil
	}
	left, need := v.usageOfPools(cluster)[*vm.ResourcePool].unreserved, reservedBy(vm)
	switch {
	case need[memory] > left[memory]:
		return vim.Faultf(&types.InsufficientMemoryResourcesFault{Unreserved: left[memory] * mebibyte, Requested: need[memory] * mebibyte},
			"The available Memory resources in the parent resource pool are insufficient for the operation.")
	case need[cpu] > left[cpu]:
		return vim.Faultf(&types.InsufficientCpuResourcesFault{Unreserved: left[cpu], Requested: need[cpu]},
			"The amount of CPU resource available in the parent resource pool is insufficient for the operation.")
	}
	return nil
}

func (v *VCenter) checkFailoverAdmits(cluster *computeCluster, vm *virtualMachine) *vim.Fault {
	ha := settingsOf(cluster).DasConfig
	if !vim.IsTrue(ha.Enabled) || !vim.IsTrue(ha.AdmissionControlEnabled) {
		return nil
	}
	running, isAdmitted := append(v.runningIn(cluster), vm), true
	switch policy := ha.AdmissionControlPolicy.(type) {
	case *types.ClusterFailoverResourcesAdmissionControlPolicy:
		left := percentLeft(cluster, running)
		isAdmitted = left[cpu] >= int64(policy.CpuFailoverResourcesPercent) && left[memory] >= int64(policy.MemoryFailoverResourcesPercent)
	case *types.ClusterFailoverLevelAdmissionControlPolicy:
		_, left := v.slotsOf(cluster, policy, running)
		isAdmitted = left >= 0
	}
	if isAdmitted {
		return nil
	}
	return vim.Faultf(&types.InsufficientFailoverResourcesFault{}, "Insufficient resources to satisfy configured failover level for vSphere HA.")
}
