package vcenter

import (
	"cmp"
	"os"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

// DatastoreState changes only what is set.
type DatastoreState struct {
	Name                             string
	FreeGiB                          *int64
	Accessible, Maintenance, Mounted *bool
}

// SetDatastore changes a datastore of DC0. A new one is empty, healthy and mounted by the cluster.
func (v *VCenter) SetDatastore(state DatastoreState) error {
	cluster, err := find[*simulator.ClusterComputeResource](v, "/DC0/host/"+InventoryOf("DC0").Cluster)
	if err != nil {
		return err
	}
	datastore, err := v.datastoreNamed(state.Name)
	if err != nil {
		if datastore, err = v.createDatastore(state.Name); err != nil {
			return err
		}
		state.Mounted = cmp.Or(state.Mounted, new(true))
	}
	summary := &datastore.Summary
	if state.FreeGiB != nil {
		summary.FreeSpace = *state.FreeGiB * gibibyte
	}
	summary.Accessible = *cmp.Or(state.Accessible, &summary.Accessible)
	if state.Maintenance != nil {
		summary.MaintenanceMode = map[bool]string{false: "normal", true: "inMaintenance"}[*state.Maintenance]
	}
	if state.Mounted != nil {
		v.setMounted(cluster, datastore, *state.Mounted)
	}
	v.changed(datastore.Self)
	return nil
}

func (v *VCenter) datastoreNamed(name string) (*simulator.Datastore, error) {
	return find[*simulator.Datastore](v, "/DC0/datastore/"+escapeName(name))
}

func (v *VCenter) createDatastore(name string) (*simulator.Datastore, error) {
	folder, err := v.folderFor("/DC0/datastore", "Datastore", name)
	if err != nil {
		return nil, err
	}
	directory, err := os.MkdirTemp("", "datastore-")
	if err != nil {
		return nil, err
	}
	v.directories = append(v.directories, directory)
	datastore := &simulator.Datastore{}
	datastore.Name = escapeName(name)
	datastore.Info = &types.DatastoreInfo{Name: datastore.Name, Url: directory}
	datastore.Summary = types.DatastoreSummary{
		Datastore: &datastore.Self, Name: datastore.Name, Url: directory, Type: "VMFS",
		Capacity: 1024 * gibibyte, FreeSpace: 1024 * gibibyte, Accessible: true, MaintenanceMode: "normal",
	}
	v.addToFolder(folder, datastore)
	datacenter := v.datacenterOf(folder.Self)
	datacenter.Datastore = append(datacenter.Datastore, datastore.Self)
	v.changed(datacenter.Self)
	return datastore, nil
}

func (v *VCenter) setMounted(cluster *simulator.ClusterComputeResource, datastore *simulator.Datastore, mounted bool) {
	update := func(owner types.ManagedObjectReference, list *[]types.ManagedObjectReference) {
		simulator.RemoveReference(list, datastore.Self)
		if mounted {
			*list = append(*list, datastore.Self)
		}
		v.changed(owner)
	}
	update(cluster.Self, &cluster.Datastore)
	for _, host := range cluster.Host {
		update(host, &known[*simulator.HostSystem](v, host).Datastore)
	}
}
