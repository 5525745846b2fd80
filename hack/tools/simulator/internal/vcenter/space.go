package vcenter

import (
	"maps"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

// A disk takes its whole size, thin or not; a delta takes nothing.

// allocate takes the space for the draft's new and grown disks, or none.
func (d *draft) allocate() *vim.Fault {
	sizes, growth := map[string]int64{}, map[*simulator.Datastore]int64{}
	for _, disk := range disksOf(d.config) {
		backing := backingOf(disk)
		datastore, file := d.locate(backing.FileName)
		if taken, counted := d.v.fileSizes[file]; backing.Parent == nil && (counted || d.newFiles[backing.FileName]) {
			sizes[file] = disk.CapacityInBytes
			growth[datastore] += disk.CapacityInBytes - taken
		}
	}
	for datastore, bytes := range growth {
		if bytes > datastore.Summary.FreeSpace {
			return vim.Faultf(&types.NoDiskSpace{Datastore: datastore.Name}, "Insufficient disk space on datastore '%s'.", datastore.Name)
		}
	}
	maps.Copy(d.v.fileSizes, sizes)
	for datastore, bytes := range growth {
		d.v.takeSpace(datastore, bytes)
	}
	return nil
}

func (s storage) release(file string) {
	datastore, localPath := s.locate(file)
	s.v.takeSpace(datastore, -s.v.fileSizes[localPath])
	delete(s.v.fileSizes, localPath)
}

func (v *VCenter) takeSpace(datastore *simulator.Datastore, bytes int64) {
	if bytes != 0 {
		setFreeSpace(datastore, datastore.Summary.FreeSpace-bytes)
		v.changed(datastore.Self)
	}
}
