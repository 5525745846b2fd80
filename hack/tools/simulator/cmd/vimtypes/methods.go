package main

import (
	cns "github.com/vmware/govmomi/cns/types"
	pbm "github.com/vmware/govmomi/pbm/types"
	"github.com/vmware/govmomi/vim25/types"
	vsan "github.com/vmware/govmomi/vsan/types"
)

// The methods that the provider calls. They are listed here because govmomi
// cannot look a response type up by name.
var responses = []any{
	types.RetrieveServiceContentResponse{},
	types.CurrentTimeResponse{},
	types.LoginResponse{},
	types.LogoutResponse{},
	types.CreateContainerViewResponse{},
	types.CreateListViewResponse{},
	types.ModifyListViewResponse{},
	types.DestroyViewResponse{},
	types.CreatePropertyCollectorResponse{},
	types.DestroyPropertyCollectorResponse{},
	types.CreateFilterResponse{},
	types.WaitForUpdatesExResponse{},
	types.RetrievePropertiesExResponse{},
	types.ContinueRetrievePropertiesExResponse{},
	types.FindAllByUuidResponse{},
	types.CloneVM_TaskResponse{},
	types.ReconfigVM_TaskResponse{},
	types.UpgradeVM_TaskResponse{},
	types.PowerOnVM_TaskResponse{},
	types.PowerOffVM_TaskResponse{},
	types.ShutdownGuestResponse{},
	types.AnswerVMResponse{},
	types.Destroy_TaskResponse{},
	types.CreateSnapshot_TaskResponse{},
	types.RemoveSnapshot_TaskResponse{},
	types.SetFieldResponse{},
	types.CreateFolderResponse{},
	types.CreateResourcePoolResponse{},
	types.UnregisterAndDestroy_TaskResponse{},
	types.CreateImportSpecResponse{},
	types.ImportVAppResponse{},
	types.HttpNfcLeaseProgressResponse{},
	types.HttpNfcLeaseCompleteResponse{},
	types.HttpNfcLeaseAbortResponse{},
	types.MarkAsTemplateResponse{},
	types.RecommendDatastoresResponse{},
	types.SearchDatastore_TaskResponse{},
	types.SearchDatastoreSubFolders_TaskResponse{},
	types.ReconfigureComputeResource_TaskResponse{},
	types.RetrieveDasAdvancedRuntimeInfoResponse{},
	types.HasPrivilegeOnEntitiesResponse{},
	types.GenerateKeyResponse{},
	types.ListKmipServersResponse{},
	pbm.PbmRetrieveServiceContentResponse{},
	pbm.PbmQueryProfileResponse{},
	pbm.PbmRetrieveContentResponse{},
	pbm.PbmCheckRequirementsResponse{},
	pbm.PbmQueryAssociatedProfilesResponse{},
	vsan.VSANVcGetWitnessHostsResponse{},
	cns.CnsQueryVolumeResponse{},
	cns.CnsDeleteVolumeResponse{},
}
