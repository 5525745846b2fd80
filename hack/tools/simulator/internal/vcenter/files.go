package vcenter

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

// storage is the datastores of one datacenter. Files are real but empty, and are named
// "[datastore] directory/file".
type storage struct {
	v          *VCenter
	datacenter *simulator.Datacenter
}

func (v *VCenter) storageOf(entity vim.Ref) storage { return storage{v, v.datacenterOf(entity)} }

// locate returns a nil datastore for a name that lies on none.
func (s storage) locate(file string) (datastore *simulator.Datastore, localPath string) {
	var parsed object.DatastorePath
	if !parsed.FromString(file) || parsed.Path != "" && !filepath.IsLocal(parsed.Path) {
		return nil, ""
	}
	datastore, ok := s.v.registry.FindByName(parsed.Datastore, s.datacenter.Datastore).(*simulator.Datastore)
	if !ok {
		return nil, ""
	}
	return datastore, filepath.Join(datastore.Summary.Url, parsed.Path)
}

func (s storage) localPath(file string) string {
	_, localPath := s.locate(file)
	return localPath
}

func (s storage) exists(file string) bool {
	_, err := os.Stat(s.localPath(file))
	return err == nil
}

func (s storage) create(files ...string) *vim.Fault {
	for _, file := range files {
		localPath := s.localPath(file)
		err := os.MkdirAll(filepath.Dir(localPath), 0o700)
		if err == nil {
			err = os.WriteFile(localPath, nil, 0o600)
		}
		if err != nil {
			return vim.Faultf(&types.CannotCreateFile{FileFault: types.FileFault{File: file}}, "Cannot create %s: %v", file, err)
		}
	}
	return nil
}

// remove deletes a file, and its directory if that leaves it empty. It spares linked clones' bases.
func (s storage) remove(file string) {
	localPath := s.localPath(file)
	if s.v.linkedBases[localPath] {
		return
	}
	s.release(file)
	// Each of these may be absent or, the directory, still in use.
	_ = os.Remove(localPath)
	_ = os.Remove(strings.TrimSuffix(localPath, ".vmdk") + "-flat.vmdk")
	if strings.Contains(file, "/") {
		_ = os.Remove(filepath.Dir(localPath))
	}
}

// removeHome deletes all but the disks from a VM's directory.
func (s storage) removeHome(directory string) {
	entries, _ := os.ReadDir(s.localPath(directory))
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".vmdk" {
			s.remove(directory + "/" + entry.Name())
		}
	}
}

// unused returns the first of stem+extension, stem_1+extension, ... that is free.
func (s storage) unused(stem, extension string, planned map[string]bool) string {
	name := stem + extension
	for i := 1; planned[name] || s.exists(name); i++ {
		name = fmt.Sprintf("%s_%d%s", stem, i, extension)
	}
	return name
}

// DatastoreFiles lists a datacenter's .vmx and .vmdk files, one name per disk.
func (v *VCenter) DatastoreFiles(datacenterName string) ([]string, error) {
	datacenter, err := find[*simulator.Datacenter](v, "/"+datacenterName)
	if err != nil {
		return nil, err
	}
	files := []string{}
	for _, ref := range datacenter.Datastore {
		datastore := known[*simulator.Datastore](v, ref)
		err := fs.WalkDir(os.DirFS(datastore.Summary.Url), ".", func(name string, _ fs.DirEntry, err error) error {
			if extension := filepath.Ext(name); extension == ".vmx" || extension == ".vmdk" && !strings.HasSuffix(name, "-flat.vmdk") {
				files = append(files, fmt.Sprintf("[%s] %s", datastore.Name, name))
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}
