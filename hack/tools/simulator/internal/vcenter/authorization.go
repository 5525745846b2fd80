package vcenter

import (
	"slices"
	"strings"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator/esx"
	"github.com/vmware/govmomi/vim25/types"
)

// Nobody holds a privilege that is not among these, so a misspelt one shows.
var allPrivileges = object.AuthorizationRoleList(esx.RoleList).ByName("Admin").Privilege

func init() {
	onControl("privileges", func(*VCenter, struct{}) (any, error) { return allPrivileges, nil })
	const manager = "AuthorizationManager"
	onSOAP(manager, func(v *VCenter, call Call, request *types.HasPrivilegeOnEntities) (any, *vim.Fault) {
		return v.checkPrivileges(request.Entity, request.PrivId, request.SessionId == call.Session)
	})
	onSOAP(manager, func(v *VCenter, call Call, request *types.HasUserPrivilegeOnEntities) (any, *vim.Fault) {
		return v.checkPrivileges(request.Entities, request.PrivId, strings.EqualFold(request.UserName, call.User))
	})
	onSOAP(manager, func(v *VCenter, call Call, request *types.HasPrivilegeOnEntity) (any, *vim.Fault) {
		results, fault := v.checkPrivileges([]vim.Ref{request.Entity}, request.PrivId, request.SessionId == call.Session)
		var granted []bool
		for _, result := range results {
			for _, privilege := range result.PrivAvailability {
				granted = append(granted, privilege.IsGranted)
			}
		}
		return granted, fault
	})
	onSOAP(manager, func(v *VCenter, call Call, request *types.FetchUserPrivilegeOnEntities) (any, *vim.Fault) {
		results, fault := v.checkPrivileges(request.Entities, allPrivileges, strings.EqualFold(request.UserName, call.User))
		held := make([]types.UserPrivilegeResult, len(results))
		for i, result := range results {
			held[i].Entity = result.Entity
			for _, privilege := range result.PrivAvailability {
				if privilege.IsGranted {
					held[i].Privileges = append(held[i].Privileges, privilege.PrivId)
				}
			}
		}
		return held, fault
	})
}

func (v *VCenter) checkPrivileges(entities []vim.Ref, privileges []string, isCaller bool) (results []types.EntityPrivilege, _ *vim.Fault) {
	for _, entity := range entities {
		if v.registry.Get(entity) == nil {
			return nil, vim.NotFound(entity)
		}
		if fault := v.Require(entity, "System.Read"); fault != nil {
			return nil, fault
		}
		result := types.EntityPrivilege{Entity: entity}
		for _, privilege := range privileges {
			result.PrivAvailability = append(result.PrivAvailability, types.PrivilegeAvailability{
				PrivId: privilege, IsGranted: isCaller && slices.Contains(allPrivileges, privilege) && !v.isDenied(entity, privilege),
			})
		}
		results = append(results, result)
	}
	return results, nil
}
