package vcenter

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

type computeCluster = simulator.ClusterComputeResource

func init() {
	onControl("createCluster", (*VCenter).createCluster)
	onCommand("setCluster", func(v *VCenter, settings clusterSettings) error {
		cluster, err := find[*computeCluster](v, settings.Name)
		if err != nil {
			return err
		}
		defer v.settle(cluster)
		return v.configureCluster(cluster, settings)
	})
}

// clusterSettings changes only what is set.
type clusterSettings struct {
	Name string
	DRS  string
	HA   *haSettings
}

// haSettings replaces all of a cluster's HA configuration.
type haSettings struct {
	Enabled, HostMonitoring *bool
	// ReservedPercent, Slots and FailoverHosts each turn admission control on.
	ReservedPercent     int32
	Slots               *struct{ FailoverLevel, CPUMHz, MemoryMiB int32 }
	FailoverHosts       []string
	IsolationResponse   string
	HeartbeatDatastores []string
	Options             map[string]string
}

type newCluster struct {
	clusterSettings
	Folder     string
	Hosts      []string
	Capacity   hostCapacity
	Datastores *[]string
	Networks   *[]string
}

func settingsOf(cluster *computeCluster) *types.ClusterConfigInfoEx {
	return cluster.ConfigurationEx.(*types.ClusterConfigInfoEx)
}

func hasDRS(cluster *computeCluster) bool { return vim.IsTrue(settingsOf(cluster).DrsConfig.Enabled) }

func (v *VCenter) hostsOf(cluster *computeCluster) []*hostSystem {
	hosts := make([]*hostSystem, len(cluster.Host))
	for i, ref := range cluster.Host {
		hosts[i] = known[*hostSystem](v, ref)
	}
	return hosts
}

func (v *VCenter) firstClusterOf(datacenter *simulator.Datacenter) *computeCluster {
	return v.clustersIn(datacenter.HostFolder)[0]
}

func (v *VCenter) clustersIn(container vim.Ref) (clusters []*computeCluster) {
	for _, child := range v.Children(container) {
		switch child.Type {
		case "ClusterComputeResource":
			clusters = append(clusters, known[*computeCluster](v, child))
		case "Folder", "Datacenter":
			clusters = append(clusters, v.clustersIn(child)...)
		}
	}
	return clusters
}

func (v *VCenter) createCluster(spec newCluster) (any, error) {
	folder, err := v.folderFor(cmp.Or(spec.Folder, "/DC0/host"), "ComputeResource", spec.Name)
	if err != nil {
		return nil, err
	}
	datacenter := v.datacenterOf(folder.Self)
	names := InventoryOf(datacenter.Name)
	networks, err := v.networksNamed(datacenter, *cmp.Or(spec.Networks, &[]string{names.Network, names.PortGroup}))
	if err != nil {
		return nil, err
	}
	var made *object.ClusterComputeResource
	v.RunStock(folder.Self, func() {
		made, err = object.NewFolder(v.client, folder.Self).CreateCluster(context.Background(), escapeName(spec.Name), types.ClusterConfigSpecEx{})
	})
	if err != nil {
		return nil, err
	}
	cluster := known[*computeCluster](v, made.Reference())
	cluster.Network = nil
	for _, name := range spec.Hosts {
		cluster.Host = append(cluster.Host, v.addHost(cluster, name, spec.Capacity).Self)
	}
	for _, network := range networks {
		v.connect(cluster, network)
	}
	for _, name := range *cmp.Or(spec.Datastores, &[]string{names.Datastore}) {
		datastore, err := v.ensureDatastore(datacenter, name)
		if err != nil {
			return nil, err
		}
		v.setMounted(v.hostsOf(cluster), datastore, true)
	}
	return cluster.Self.Value, v.initializeCluster(cluster, spec.clusterSettings)
}

func (v *VCenter) initializeCluster(cluster *computeCluster, settings clusterSettings) error {
	settings.DRS, settings.HA = cmp.Or(settings.DRS, string(types.DrsBehaviorFullyAutomated)), cmp.Or(settings.HA, &haSettings{})
	settingsOf(cluster).VsanConfigInfo = &types.VsanClusterConfigInfo{Enabled: new(false)}
	return v.configureCluster(cluster, settings)
}

func (v *VCenter) configureCluster(cluster *computeCluster, settings clusterSettings) (err error) {
	config := vim.Copy(settingsOf(cluster))
	switch drs := &config.DrsConfig; {
	case settings.DRS == "":
	case settings.DRS == "off":
		drs.Enabled, drs.DefaultVmBehavior = new(false), cmp.Or(drs.DefaultVmBehavior, types.DrsBehaviorFullyAutomated)
	case slices.Contains(types.DrsBehavior("").Strings(), settings.DRS):
		drs.Enabled, drs.DefaultVmBehavior, drs.VmotionRate = new(true), types.DrsBehavior(settings.DRS), 3
	default:
		return fmt.Errorf("drs must be off, manual, partiallyAutomated or fullyAutomated, not %q", settings.DRS)
	}
	if settings.HA != nil {
		if config.DasConfig, err = v.dasConfigOf(cluster, settings.HA); err != nil {
			return err
		}
	}
	cluster.ConfigurationEx = config
	v.publishCluster(cluster)
	return nil
}

func (v *VCenter) dasConfigOf(cluster *computeCluster, ha *haSettings) (types.ClusterDasConfigInfo, error) {
	config := types.ClusterDasConfigInfo{
		Enabled: cmp.Or(ha.Enabled, new(true)), HostMonitoring: "enabled", VmMonitoring: "vmMonitoringDisabled",
		AdmissionControlEnabled: new(ha.ReservedPercent > 0),
		AdmissionControlPolicy: &types.ClusterFailoverResourcesAdmissionControlPolicy{
			CpuFailoverResourcesPercent: ha.ReservedPercent, MemoryFailoverResourcesPercent: ha.ReservedPercent,
			FailoverLevel: 1, AutoComputePercentages: new(false),
		},
		DefaultVmSettings:          &types.ClusterDasVmSettings{RestartPriority: "medium", IsolationResponse: cmp.Or(ha.IsolationResponse, "none")},
		HBDatastoreCandidatePolicy: "allFeasibleDsWithUserPreference",
	}
	if slots := ha.Slots; slots != nil {
		policy := &types.ClusterFailoverLevelAdmissionControlPolicy{FailoverLevel: slots.FailoverLevel}
		if slots.MemoryMiB > 0 {
			policy.SlotPolicy = &types.ClusterFixedSizeSlotPolicy{Cpu: cmp.Or(slots.CPUMHz, leastFailoverMHz), Memory: slots.MemoryMiB}
		}
		config.AdmissionControlEnabled, config.AdmissionControlPolicy = new(true), policy
	}
	if ha.FailoverHosts != nil {
		hosts, err := v.hostsNamed(ha.FailoverHosts)
		if err != nil {
			return config, err
		}
		config.AdmissionControlEnabled = new(true)
		config.AdmissionControlPolicy = &types.ClusterFailoverHostAdmissionControlPolicy{
			FailoverHosts: mapped(hosts, func(host *hostSystem) vim.Ref { return host.Self }),
		}
	}
	if !*cmp.Or(ha.HostMonitoring, new(true)) {
		config.HostMonitoring = "disabled"
	}
	for _, key := range slices.Sorted(maps.Keys(ha.Options)) {
		config.Option = append(config.Option, &types.OptionValue{Key: key, Value: ha.Options[key]})
	}
	if ha.HeartbeatDatastores != nil {
		config.HBDatastoreCandidatePolicy = "userSelectedDs"
	}
	for _, name := range ha.HeartbeatDatastores {
		datastore, err := v.datastoreIn(v.datacenterOf(cluster.Self), name)
		if err != nil {
			return config, err
		}
		config.HeartbeatDatastore = append(config.HeartbeatDatastore, datastore.Self)
	}
	return config, nil
}

// publishCluster renews the properties that follow from a cluster's settings and hosts.
func (v *VCenter) publishCluster(cluster *computeCluster) {
	config := settingsOf(cluster)
	cluster.Configuration = types.ClusterConfigInfo{DasConfig: config.DasConfig, DrsConfig: config.DrsConfig, Rule: config.Rule}
	summary := types.ComputeResourceSummary{NumHosts: int32(len(cluster.Host)), OverallStatus: types.ManagedEntityStatusGreen}
	for _, host := range v.hostsOf(cluster) {
		hardware := host.Summary.Hardware
		megahertz := hardware.CpuMhz * int32(hardware.NumCpuCores)
		summary.TotalCpu += megahertz
		summary.TotalMemory += hardware.MemorySize
		summary.NumCpuCores += hardware.NumCpuCores
		summary.NumCpuThreads += hardware.NumCpuThreads
		if isConnected(host) && !host.Runtime.InMaintenanceMode {
			summary.NumEffectiveHosts++
			summary.EffectiveCpu += megahertz
			summary.EffectiveMemory += hardware.MemorySize / mebibyte
		}
	}
	cluster.Summary = &types.ClusterComputeResourceSummary{ComputeResourceSummary: summary}
	v.changed(cluster.Self)
}
