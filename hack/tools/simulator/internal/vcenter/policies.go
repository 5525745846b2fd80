package vcenter

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/google/uuid"
	pbm "github.com/vmware/govmomi/pbm/types"
	"github.com/vmware/govmomi/vim25/types"
)

// homeKey stands for the VM's home among the device keys that have a policy.
const homeKey = 0

var (
	profileManager  = vim.Ref{Type: "PbmProfileProfileManager", Value: "ProfileManager"}
	placementSolver = vim.Ref{Type: "PbmPlacementSolver", Value: "placementSolver"}
)

// Policy is a storage policy. It fits the datastores with the listed names.
type Policy struct {
	Name       string
	Datastores []string
	Encrypts   bool
	// The rest are vSAN's capabilities.
	HostFailuresToTolerate, SubFailuresToTolerate *int32
	Locality                                      string
	id                                            string
}

// SetPolicy creates a policy, or changes the one with that name.
func (v *VCenter) SetPolicy(policy Policy) {
	if index := slices.IndexFunc(v.policies, func(p *Policy) bool { return p.Name == policy.Name }); index >= 0 {
		policy.id = v.policies[index].id
		*v.policies[index] = policy
		return
	}
	policy.id = uuid.NewString()
	v.policies = append(v.policies, &policy)
}

func (v *VCenter) policyWithID(id string) (*Policy, *vim.Fault) {
	index := slices.IndexFunc(v.policies, func(p *Policy) bool { return p.id == id })
	if index < 0 {
		return nil, vim.InvalidArgument("profileId", "no storage policy has the id "+id)
	}
	return v.policies[index], nil
}

// AnswerPBM returns the whole response to a call on the storage policy service.
func (v *VCenter) AnswerPBM(this vim.Ref, request any) (any, *vim.Fault) {
	admit := func(manager vim.Ref) *vim.Fault {
		if this != manager {
			return vim.NotFound(this)
		}
		return v.Require(v.Content.RootFolder, "StorageProfile.View")
	}
	switch request := request.(type) {
	case *pbm.PbmRetrieveServiceContent:
		if this != (vim.Ref{Type: "PbmServiceInstance", Value: "ServiceInstance"}) {
			return nil, vim.NotFound(this)
		}
		return pbm.PbmRetrieveServiceContentResponse{
			Returnval: pbm.PbmServiceInstanceContent{ProfileManager: profileManager, PlacementSolver: placementSolver},
		}, nil
	case *pbm.PbmQueryProfile:
		var response pbm.PbmQueryProfileResponse
		for _, policy := range v.policies {
			response.Returnval = append(response.Returnval, pbm.PbmProfileId{UniqueId: policy.id})
		}
		return response, admit(profileManager)
	case *pbm.PbmRetrieveContent:
		response, fault := v.retrievePolicies(request)
		return response, cmp.Or(admit(profileManager), fault)
	case *pbm.PbmQueryAssociatedProfile:
		ids, fault := v.policiesOf(request.Entity)
		return pbm.PbmQueryAssociatedProfileResponse{Returnval: ids}, cmp.Or(admit(profileManager), fault)
	case *pbm.PbmQueryAssociatedProfiles:
		return pbm.PbmQueryAssociatedProfilesResponse{Returnval: mapped(request.Entities, v.policyResultOf)}, admit(profileManager)
	case *pbm.PbmCheckRequirements:
		response, fault := v.checkRequirements(request)
		return response, cmp.Or(admit(placementSolver), fault)
	}
	return nil, vim.Faultf(&types.NotSupported{}, "%T is not simulated", request)
}

func (v *VCenter) retrievePolicies(request *pbm.PbmRetrieveContent) (response pbm.PbmRetrieveContentResponse, _ *vim.Fault) {
	for _, id := range request.ProfileIds {
		policy, fault := v.policyWithID(id.UniqueId)
		if fault != nil {
			return response, fault
		}
		response.Returnval = append(response.Returnval, &pbm.PbmCapabilityProfile{
			PbmProfile: pbm.PbmProfile{ProfileId: id, Name: policy.Name}, ProfileCategory: "REQUIREMENT",
			Constraints: policy.constraints(),
		})
	}
	return response, nil
}

func (p *Policy) constraints() *pbm.PbmCapabilitySubProfileConstraints {
	var capabilities []pbm.PbmCapabilityInstance
	add := func(id string, value any) {
		capabilities = append(capabilities, pbm.PbmCapabilityInstance{
			Id:         pbm.PbmCapabilityMetadataUniqueId{Namespace: "VSAN", Id: id},
			Constraint: []pbm.PbmCapabilityConstraintInstance{{PropertyInstance: []pbm.PbmCapabilityPropertyInstance{{Id: id, Value: value}}}},
		})
	}
	if p.HostFailuresToTolerate != nil {
		add("hostFailuresToTolerate", *p.HostFailuresToTolerate)
	}
	if p.SubFailuresToTolerate != nil {
		add("subFailuresToTolerate", *p.SubFailuresToTolerate)
	}
	if p.Locality != "" {
		add("locality", p.Locality)
	}
	if capabilities == nil {
		return &pbm.PbmCapabilitySubProfileConstraints{}
	}
	return &pbm.PbmCapabilitySubProfileConstraints{SubProfiles: []pbm.PbmCapabilitySubProfile{{Name: "VSAN sub-profile", Capability: capabilities}}}
}

// policiesOf takes a VM's home, with the key vm-1, or one of its disks, with the key vm-1:2000.
func (v *VCenter) policiesOf(entity pbm.PbmServerObjectRef) ([]pbm.PbmProfileId, *vim.Fault) {
	id, device, isDisk := strings.Cut(entity.Key, ":")
	key, err := strconv.Atoi(cmp.Or(device, strconv.Itoa(homeKey)))
	vm := vim.Ref{Type: "VirtualMachine", Value: id}
	switch {
	case err != nil || entity.ObjectType != map[bool]string{false: "virtualMachine", true: "virtualDiskId"}[isDisk]:
		return nil, vim.InvalidArgument("entity", "the key "+entity.Key+" does not name a "+entity.ObjectType)
	case entity.ServerUuid != "" && entity.ServerUuid != v.Content.About.InstanceUuid:
		return nil, vim.InvalidArgument("entity.serverUuid", "it is not this vCenter's")
	case v.registry.Get(vm) == nil:
		return nil, vim.NotFound(vm)
	}
	if policy := v.assigned[vm][int32(key)]; policy != nil {
		return []pbm.PbmProfileId{{UniqueId: policy.id}}, nil
	}
	return nil, nil
}

func (v *VCenter) policyResultOf(entity pbm.PbmServerObjectRef) pbm.PbmQueryProfileResult {
	ids, fault := v.policiesOf(entity)
	result := pbm.PbmQueryProfileResult{Object: entity, ProfileId: ids}
	if fault != nil {
		result.Fault = &types.LocalizedMethodFault{Fault: fault.Detail, LocalizedMessage: fault.Message}
	}
	return result
}

func (v *VCenter) checkRequirements(request *pbm.PbmCheckRequirements) (response pbm.PbmCheckRequirementsResponse, _ *vim.Fault) {
	for _, hub := range request.HubsToSearch {
		result := pbm.PbmPlacementCompatibilityResult{Hub: hub}
		for _, requirement := range request.PlacementSubjectRequirement {
			byProfile, ok := requirement.(*pbm.PbmPlacementCapabilityProfileRequirement)
			if !ok {
				return response, vim.Faultf(&types.NotSupported{}, "%T is not simulated", requirement)
			}
			policy, fault := v.policyWithID(byProfile.ProfileId.UniqueId)
			if fault != nil {
				return response, fault
			}
			if !slices.Contains(policy.Datastores, v.NameOf(vim.Ref{Type: hub.HubType, Value: hub.HubId})) {
				result.Error = append(result.Error, types.LocalizedMethodFault{
					Fault: &pbm.PbmCompatibilityCheckFault{Hub: hub}, LocalizedMessage: "Datastore does not match current VM policy.",
				})
			}
		}
		response.Returnval = append(response.Returnval, result)
	}
	return response, nil
}

// assignPolicy records the policy of the home or of a disk, whose file must lie on a datastore that fits.
func (d *draft) assignPolicy(key int32, file string, profiles []types.BaseVirtualMachineProfileSpec) *vim.Fault {
	for _, profile := range profiles {
		defined, ok := profile.(*types.VirtualMachineDefinedProfileSpec)
		if !ok {
			delete(d.policies, key)
			continue
		}
		policy, fault := d.v.policyWithID(defined.ProfileId)
		if fault != nil {
			return fault
		}
		if datastore, _ := d.locate(file); !slices.Contains(policy.Datastores, datastore.Name) {
			return vim.InvalidArgument("profile", datastore.Name+" does not fit the storage policy "+policy.Name)
		}
		d.policies[key] = policy
	}
	return nil
}

func (v *VCenter) describePolicies(vm *virtualMachine) Description {
	description := Description{}
	for key, policy := range v.assigned[vm.Self] {
		if key == homeKey {
			description["home"] = policy.Name
		} else {
			description[strconv.Itoa(int(key))] = policy.Name
		}
	}
	return description
}
