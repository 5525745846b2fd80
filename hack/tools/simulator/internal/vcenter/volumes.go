package vcenter

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"capv-ts/hack/tools/simulator/internal/vim"
	cns "github.com/vmware/govmomi/cns/types"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

var volumeManager = vim.Ref{Type: "CnsVolumeManager", Value: "cns-volume-manager"}

// A page is far shorter than vCenter's, so that no client gets by with the first.
const volumesPerPage = 2

type volume struct {
	cns.CnsVolume
	storage storage
	file    string
}

type volumes []*volume

type vsanResult struct {
	task  vim.Ref
	value any
}

type vsanResults []vsanResult

// ShowVSANResults puts the results of CNS's tasks where a client that speaks vSAN's version finds them.
func (v *VCenter) ShowVSANResults(shown bool) {
	for _, result := range *stateOf[vsanResults](v) {
		if task, ok := v.registry.Get(result.task).(*mo.Task); ok {
			if task.Info.Result = nil; shown {
				task.Info.Result = result.value
			}
		}
	}
}

// registerVolume does what the CSI driver of each cluster does.
func (v *VCenter) registerVolume(storage storage, file string, clusters []string) {
	id := strings.TrimSuffix(path.Base(file), ".vmdk")
	users := mapped(clusters, func(id string) cns.CnsContainerCluster {
		return cns.CnsContainerCluster{ClusterType: "KUBERNETES", ClusterId: id}
	})
	all := stateOf[volumes](v)
	*all = append(*all, &volume{cns.CnsVolume{
		VolumeId: cns.CnsVolumeId{Id: id}, Name: "pvc-" + id, VolumeType: "BLOCK",
		Metadata: cns.CnsVolumeMetadata{ContainerCluster: users[0], ContainerClusterArray: users},
	}, storage, file})
}

func (v *VCenter) queryVolumes(request *cns.CnsQueryVolume) (any, *vim.Fault) {
	if request.This != volumeManager {
		return nil, vim.NotFound(request.This)
	}
	filter := request.Filter.GetCnsQueryFilter()
	found := filtered(*stateOf[volumes](v), func(each *volume) bool {
		if len(filter.VolumeIds) > 0 {
			return slices.Contains(filter.VolumeIds, each.VolumeId)
		}
		return len(filter.ContainerClusterIds) == 0 || slices.ContainsFunc(each.Metadata.ContainerClusterArray,
			func(user cns.CnsContainerCluster) bool {
				return slices.Contains(filter.ContainerClusterIds, user.ClusterId)
			})
	})
	total := int64(len(found))
	start := min(cmp.Or(filter.Cursor, &cns.CnsCursor{}).Offset, total)
	end := min(start+volumesPerPage, total)
	return cns.CnsQueryVolumeResponse{Returnval: cns.CnsQueryResult{
		Volumes: mapped(found[start:end], func(each *volume) cns.CnsVolume { return each.CnsVolume }),
		Cursor:  cns.CnsCursor{Offset: end, Limit: volumesPerPage, TotalRecords: total},
	}}, v.Require(v.Content.RootFolder, "Cns.Searchable")
}

// deleteVolume reports a refusal in the result of a task that succeeds.
func (v *VCenter) deleteVolume(call Call, request *cns.CnsDeleteVolume) (any, *vim.Fault) {
	if request.This != volumeManager {
		return nil, vim.NotFound(request.This)
	}
	if len(request.VolumeIds) != 1 {
		return nil, vim.InvalidArgument("volumeIds", "expected one")
	}
	root := v.registry.Get(v.Content.RootFolder)
	var task vim.Ref
	task = v.startTask(call, root, job{descriptionID: "com.vmware.cns.tasks.deletevolume", effect: func() (any, *vim.Fault) {
		result := &cns.CnsVolumeOperationResult{VolumeId: request.VolumeIds[0]}
		if fault := v.removeVolume(result.VolumeId, request.DeleteDisk); fault != nil {
			result.Fault = &types.LocalizedMethodFault{Fault: fault.Detail, LocalizedMessage: fault.Message}
		}
		results := stateOf[vsanResults](v)
		*results = append(*results, vsanResult{task, cns.CnsVolumeOperationBatchResult{VolumeResults: []cns.BaseCnsVolumeOperationResult{result}}})
		return nil, nil
	}})
	return cns.CnsDeleteVolumeResponse{Returnval: task}, nil
}

func (v *VCenter) removeVolume(id cns.CnsVolumeId, withDisk bool) *vim.Fault {
	all := stateOf[volumes](v)
	found := firstOf(*all, func(each *volume) bool { return each.VolumeId == id })
	if found == nil {
		return vim.Faultf(&types.NotFound{}, "The object or item referred to could not be found.")
	}
	datastore, _ := found.storage.locate(found.file)
	if fault := v.Require(datastore.Self, "Datastore.FileManagement"); fault != nil {
		return fault
	}
	for _, vm := range v.allVMs() {
		if slices.ContainsFunc(disksOf(vm.Config), func(disk *types.VirtualDisk) bool { return slices.Contains(filesOf(disk), found.file) }) {
			return vim.Faultf(&types.ResourceInUse{}, "The resource 'volume' is in use.")
		}
	}
	if withDisk {
		found.storage.remove(found.file)
	}
	*all = slices.DeleteFunc(*all, func(each *volume) bool { return each == found })
	return nil
}
