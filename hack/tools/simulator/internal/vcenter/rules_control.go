package vcenter

import (
	"cmp"
	"fmt"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// An administrator's edits of rules and groups, which pass the same checks as a client's.

// ruleSettings changes only what is set.
type ruleSettings struct {
	Cluster, Name, Kind                 string
	Enabled, Mandatory                  *bool
	VMs                                 []string
	VMGroup, HostGroup, AvoidsHostGroup string
}

type groupSettings struct {
	Cluster, Name string
	VMs, Hosts    []string
}

type namedInCluster struct{ Cluster, Name string }

func init() {
	onCommand("setRule", func(v *VCenter, a ruleSettings) error { return v.administer(a.Cluster, a.spec) })
	onCommand("setGroup", func(v *VCenter, a groupSettings) error { return v.administer(a.Cluster, a.spec) })
	onCommand("removeRule", func(v *VCenter, a namedInCluster) error { return v.administer(a.Cluster, a.ruleRemoval) })
	onCommand("removeGroup", func(v *VCenter, a namedInCluster) error { return v.administer(a.Cluster, a.groupRemoval) })
	onControl("clusterNames", func(v *VCenter, _ struct{}) (any, error) {
		return mapped(v.clustersIn(v.Content.RootFolder), func(cluster *computeCluster) string { return cluster.Name }), nil
	})
	onControl("clusterConfig", func(v *VCenter, a struct{ Cluster string }) (any, error) {
		cluster, err := find[*computeCluster](v, a.Cluster)
		if err != nil {
			return nil, err
		}
		config := settingsOf(cluster)
		return Description{"rules": mapped(config.Rule, v.describeRule), "groups": mapped(config.Group, v.describeGroup)}, nil
	})
}

func (v *VCenter) administer(clusterName string, specFor func(*VCenter, *types.ClusterConfigInfoEx) (*types.ClusterConfigSpecEx, error)) error {
	cluster, err := find[*computeCluster](v, clusterName)
	if err != nil {
		return err
	}
	spec, err := specFor(v, settingsOf(cluster))
	if err != nil {
		return err
	}
	return asError(v.editCluster(cluster, spec))
}

func addOrEdit(exists bool) types.ArrayUpdateSpec {
	if exists {
		return types.ArrayUpdateSpec{Operation: types.ArrayUpdateOperationEdit}
	}
	return types.ArrayUpdateSpec{Operation: types.ArrayUpdateOperationAdd}
}

func removalOf(key any) types.ArrayUpdateSpec {
	return types.ArrayUpdateSpec{Operation: types.ArrayUpdateOperationRemove, RemoveKey: key}
}

func (s ruleSettings) spec(v *VCenter, config *types.ClusterConfigInfoEx) (_ *types.ClusterConfigSpecEx, err error) {
	rule := vim.Copy(ruleNamed(config, s.Name))
	update := addOrEdit(rule != nil)
	switch {
	case rule != nil:
	case s.Kind == "vmHost" || s.VMGroup != "":
		rule = &types.ClusterVmHostRuleInfo{}
	case s.Kind == "affinity":
		rule = &types.ClusterAffinityRuleSpec{}
	default:
		rule = &types.ClusterAntiAffinityRuleSpec{}
	}
	info := rule.GetClusterRuleInfo()
	info.Name, info.UserCreated = s.Name, new(true)
	info.Enabled, info.Mandatory = cmp.Or(s.Enabled, info.Enabled, new(true)), cmp.Or(s.Mandatory, info.Mandatory)
	if between, ok := rule.(*types.ClusterVmHostRuleInfo); ok {
		between.VmGroupName = cmp.Or(s.VMGroup, between.VmGroupName)
		if s.HostGroup != "" || s.AvoidsHostGroup != "" {
			between.AffineHostGroupName, between.AntiAffineHostGroupName = s.HostGroup, s.AvoidsHostGroup
		}
	} else if s.VMs != nil {
		*vmsOfRule(rule), err = findAll[*virtualMachine](v, s.VMs)
	}
	return &types.ClusterConfigSpecEx{RulesSpec: []types.ClusterRuleSpec{{ArrayUpdateSpec: update, Info: rule}}}, err
}

func (s groupSettings) spec(v *VCenter, config *types.ClusterConfigInfoEx) (_ *types.ClusterConfigSpecEx, err error) {
	var group types.BaseClusterGroupInfo = &types.ClusterVmGroup{}
	if s.Hosts != nil {
		group = &types.ClusterHostGroup{}
	}
	group.GetClusterGroupInfo().Name = s.Name
	*membersOfGroup(group), err = findAll[mo.Entity](v, append(s.VMs, s.Hosts...))
	update := addOrEdit(groupNamed(config, s.Name) != nil)
	return &types.ClusterConfigSpecEx{GroupSpec: []types.ClusterGroupSpec{{ArrayUpdateSpec: update, Info: group}}}, err
}

func (n namedInCluster) ruleRemoval(_ *VCenter, config *types.ClusterConfigInfoEx) (*types.ClusterConfigSpecEx, error) {
	rule := ruleNamed(config, n.Name)
	if rule == nil {
		return nil, fmt.Errorf("%s has no rule %q", n.Cluster, n.Name)
	}
	return &types.ClusterConfigSpecEx{RulesSpec: []types.ClusterRuleSpec{{ArrayUpdateSpec: removalOf(rule.GetClusterRuleInfo().Key)}}}, nil
}

func (n namedInCluster) groupRemoval(*VCenter, *types.ClusterConfigInfoEx) (*types.ClusterConfigSpecEx, error) {
	return &types.ClusterConfigSpecEx{GroupSpec: []types.ClusterGroupSpec{{ArrayUpdateSpec: removalOf(n.Name)}}}, nil
}

func (v *VCenter) describeRule(rule types.BaseClusterRuleInfo) Description {
	info := rule.GetClusterRuleInfo()
	description := Description{
		"key": info.Key, "uuid": info.RuleUuid, "name": info.Name, "enabled": vim.IsTrue(info.Enabled), "mandatory": vim.IsTrue(info.Mandatory),
		"vms": v.sortedNames(*cmp.Or(vmsOfRule(rule), new([]vim.Ref))),
	}
	switch rule := rule.(type) {
	case *types.ClusterVmHostRuleInfo:
		return description.with("kind", "vmHost").with("vmGroup", rule.VmGroupName).
			with("hostGroup", rule.AffineHostGroupName).with("avoidsHostGroup", rule.AntiAffineHostGroupName)
	case *types.ClusterAffinityRuleSpec:
		return description.with("kind", "affinity")
	}
	return description.with("kind", "antiAffinity")
}

func (v *VCenter) describeGroup(group types.BaseClusterGroupInfo) Description {
	kind := "vm"
	if _, ofHosts := group.(*types.ClusterHostGroup); ofHosts {
		kind = "host"
	}
	return Description{"name": group.GetClusterGroupInfo().Name, "kind": kind, "members": v.sortedNames(*membersOfGroup(group))}
}
