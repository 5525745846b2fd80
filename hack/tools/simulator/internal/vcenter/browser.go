package vcenter

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

func init() {
	onSOAP("HostDatastoreBrowser", func(v *VCenter, call Call, request *types.SearchDatastore_Task) (any, *vim.Fault) {
		return v.searchDatastore(call, request, listFolder)
	})
	onSOAP("HostDatastoreBrowser", func(v *VCenter, call Call, request *types.SearchDatastoreSubFolders_Task) (any, *vim.Fault) {
		return v.searchDatastore(call, &types.SearchDatastore_Task{This: request.This, DatastorePath: request.DatastorePath, SearchSpec: request.SearchSpec}, listTree)
	})
	// An administrator deletes a disk's file in DC0, or gives it to a VM.
	onCommand("deleteFile", func(v *VCenter, a struct{ File string }) error {
		datacenter, err := find[*simulator.Datacenter](v, "/DC0")
		if err == nil {
			storage{v, datacenter}.remove(a.File)
		}
		return err
	})
	onCommand("attachFile", (*VCenter).attachFile)
}

type lister func(datastore *simulator.Datastore, folder string, request *types.SearchDatastore_Task) (any, *vim.Fault)

// searchDatastore starts a search. The browser stands for every datastore that has it.
func (v *VCenter) searchDatastore(call Call, request *types.SearchDatastore_Task, list lister) (any, *vim.Fault) {
	for _, entity := range v.registry.All("Datastore") {
		datastore, folder := v.storageOf(entity.Reference()).locate(request.DatastorePath)
		if datastore == nil || datastore.Self != entity.Reference() || datastore.Browser != request.This {
			continue
		}
		if fault := v.Require(datastore.Self, "Datastore.Browse"); fault != nil {
			return nil, fault
		}
		return v.startTask(call, datastore, job{
			descriptionID: "host.DatastoreBrowser.search",
			effect:        func() (any, *vim.Fault) { return list(datastore, folder, request) },
		}), nil
	}
	return nil, vim.Faultf(&types.InvalidDatastore{}, "Invalid datastore path '%s'.", request.DatastorePath)
}

func listFolder(datastore *simulator.Datastore, folder string, request *types.SearchDatastore_Task) (any, *vim.Fault) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		missing := &types.FileNotFound{FileFault: types.FileFault{File: request.DatastorePath}}
		return nil, vim.Faultf(missing, "File %s was not found", request.DatastorePath)
	}
	results := types.HostDatastoreBrowserSearchResults{Datastore: &datastore.Self, FolderPath: request.DatastorePath}
	for _, entry := range entries {
		matches := func(pattern string) bool {
			isMatch, _ := path.Match(pattern, entry.Name())
			return isMatch
		}
		if spec := request.SearchSpec; spec == nil || len(spec.MatchPattern) == 0 || slices.ContainsFunc(spec.MatchPattern, matches) {
			results.File = append(results.File, &types.FileInfo{Path: entry.Name()})
		}
	}
	return results, nil
}

// listTree gives one result for each folder. As on ESXi, the paths of those below the first end in a slash.
func listTree(datastore *simulator.Datastore, folder string, request *types.SearchDatastore_Task) (any, *vim.Fault) {
	var all types.ArrayOfHostDatastoreBrowserSearchResults
	var fault *vim.Fault
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			return nil
		}
		below := *request
		if name != "." {
			below.DatastorePath = strings.Replace(request.DatastorePath+"/"+name+"/", "]/", "] ", 1)
		}
		var results any
		if results, fault = listFolder(datastore, path.Join(folder, name), &below); fault != nil {
			return fs.SkipAll
		}
		all.HostDatastoreBrowserSearchResults = append(all.HostDatastoreBrowserSearchResults, results.(types.HostDatastoreBrowserSearchResults))
		return nil
	})
	return all, fault
}

func (v *VCenter) attachFile(a struct{ VM, File string }) error {
	vm, err := find[*virtualMachine](v, a.VM)
	if err != nil {
		return err
	}
	devices := v.draftOf(vm).devices()
	controller, err := devices.FindSCSIController("")
	if err != nil {
		return err
	}
	backing := &diskBacking{DiskMode: "persistent"}
	backing.FileName = a.File
	disk := &types.VirtualDisk{VirtualDevice: types.VirtualDevice{Backing: backing}}
	devices.AssignController(disk, controller)
	return asError(v.reconfigure(vm, &types.VirtualMachineConfigSpec{
		DeviceChange: []types.BaseVirtualDeviceConfigSpec{&types.VirtualDeviceConfigSpec{Operation: opAdd, Device: disk}},
	}))
}
