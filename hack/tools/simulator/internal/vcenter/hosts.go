package vcenter

import (
	"cmp"
	"errors"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/google/uuid"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/simulator/esx"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

type hostSystem = simulator.HostSystem

const (
	mebibyte = 1 << 20
	// A running vCPU keeps one part in this many of a core busy.
	vCPUsPerBusyCore = 4
)

// hostCapacity changes only what is set. What is used comes on top of the host's running VMs.
type hostCapacity struct {
	Cores                     *int16
	CoreMHz                   *int32
	MemoryMiB                 *int64
	UsedCPUMHz, UsedMemoryMiB *int32
}

// A host is so large at first that only a test that wants to runs out of room.
var defaultCapacity = hostCapacity{new(int16(512)), new(int32(2000)), new(int64(16 << 20)), new(int32(0)), new(int32(0))}

type hostLoads struct{ base map[vim.Ref]hostCapacity }

func init() {
	onCommand("setHost", func(v *VCenter, a struct {
		Name string
		hostCapacity
	}) error {
		host, err := v.clusterHost(a.Name)
		if err != nil {
			return err
		}
		v.setCapacity(host, a.hostCapacity)
		v.publishCluster(v.clusterOf(host))
		v.settle(v.clusterOf(host))
		return nil
	})
}

// clusterHost refuses a witness, which runs no VMs.
func (v *VCenter) clusterHost(name string) (*hostSystem, error) {
	host, err := find[*hostSystem](v, name)
	if err == nil && host.Parent.Type != "ClusterComputeResource" {
		return nil, errors.New(name + " is in no cluster")
	}
	return host, err
}

func isConnected(host *hostSystem) bool {
	return host.Runtime.ConnectionState == types.HostSystemConnectionStateConnected
}

func (v *VCenter) clusterOf(host *hostSystem) *computeCluster {
	return known[*computeCluster](v, *host.Parent)
}

func (v *VCenter) hostOf(vm *virtualMachine) *hostSystem {
	return known[*hostSystem](v, *vm.Runtime.Host)
}

func (v *VCenter) runningOn(host *hostSystem) (vms []*virtualMachine) {
	for _, ref := range host.Vm {
		if vm := known[*virtualMachine](v, ref); isOn(vm) {
			vms = append(vms, vm)
		}
	}
	return vms
}

// addHost leaves out the managers that govmomi gives a host, which makes a thousand hosts cheap.
func (v *VCenter) addHost(parent mo.Entity, name string, capacity hostCapacity) *hostSystem {
	host := &hostSystem{}
	host.Name, host.Summary, host.Hardware = name, vim.Copy(esx.HostSystem.Summary), &types.HostHardwareInfo{}
	host.Runtime = types.HostRuntimeInfo{ConnectionState: types.HostSystemConnectionStateConnected, PowerState: types.HostSystemPowerStatePoweredOn}
	v.registry.PutEntity(parent, host)
	host.Summary.Host, host.Summary.Runtime, host.Summary.Config.Name = &host.Self, &host.Runtime, name
	host.Summary.Hardware.Uuid = uuid.NewString()
	v.setCapacity(host, capacity)
	v.rearranged(host.Self)
	return host
}

func (v *VCenter) setCapacity(host *hostSystem, next hostCapacity) {
	loads := stateOf[hostLoads](v)
	if loads.base == nil {
		loads.base = map[vim.Ref]hostCapacity{}
	}
	last := cmp.Or(loads.base[host.Self], defaultCapacity)
	next = hostCapacity{
		cmp.Or(next.Cores, last.Cores), cmp.Or(next.CoreMHz, last.CoreMHz), cmp.Or(next.MemoryMiB, last.MemoryMiB),
		cmp.Or(next.UsedCPUMHz, last.UsedCPUMHz), cmp.Or(next.UsedMemoryMiB, last.UsedMemoryMiB),
	}
	loads.base[host.Self] = next
	summary := host.Summary.Hardware
	summary.NumCpuCores, summary.NumCpuThreads, summary.CpuMhz, summary.MemorySize = *next.Cores, 2**next.Cores, *next.CoreMHz, *next.MemoryMiB*mebibyte
	hardware := *host.Hardware
	hardware.MemorySize = summary.MemorySize
	hardware.CpuInfo = types.HostCpuInfo{
		NumCpuPackages: summary.NumCpuPkgs, NumCpuCores: summary.NumCpuCores, NumCpuThreads: summary.NumCpuThreads, Hz: int64(summary.CpuMhz) * 1e6,
	}
	host.Hardware = &hardware
	v.publishLoad(host)
}

// publishLoad renews a host's quick stats. vCenter has none for a host that it cannot reach.
func (v *VCenter) publishLoad(host *hostSystem) {
	defer v.changed(host.Self)
	host.Summary.QuickStats = types.HostListSummaryQuickStats{}
	if !isConnected(host) {
		return
	}
	base, stats := stateOf[hostLoads](v).base[host.Self], &host.Summary.QuickStats
	stats.OverallCpuUsage, stats.OverallMemoryUsage = *base.UsedCPUMHz, *base.UsedMemoryMiB
	for _, vm := range v.runningOn(host) {
		stats.OverallCpuUsage += vm.Config.Hardware.NumCPU * *base.CoreMHz / vCPUsPerBusyCore
		stats.OverallMemoryUsage += vm.Config.Hardware.MemoryMB
	}
	stats.OverallCpuUsage = min(stats.OverallCpuUsage, *base.CoreMHz*int32(*base.Cores))
}
