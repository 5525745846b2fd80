package vcenter

import (
	"fmt"
	"strings"

	"github.com/google/uuid"
	"github.com/vmware/govmomi/vim25/types"
)

const (
	libraryPath  = "/rest/com/vmware/content/library"
	ovfItem      = "ovf"
	templateItem = "vm-template"
)

func init() {
	onREST("POST "+libraryPath+"?~action=find", (*VCenter).findLibraries)
	onREST("GET "+libraryPath+"/id:{id}", (*VCenter).getLibrary)
	onREST("POST "+libraryPath+"/item?~action=find", (*VCenter).findItems)
	onREST("GET "+libraryPath+"/item/id:{id}", func(v *VCenter, c RESTCall) (any, *RESTError) { return v.libraryItem(c.ID) })
	onREST("GET /rest/vcenter/vm-template/library-items/{id}", (*VCenter).getLibraryTemplate)
	onControl("createLibrary", (*VCenter).createLibrary)
	onControl("createLibraryItem", (*VCenter).createLibraryItem)
}

type library struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Publication holds `published`.
	Publication map[string]bool `json:"publish_info"`
}

type libraryItem struct {
	ID        string `json:"id"`
	LibraryID string `json:"library_id"`
	Name      string `json:"name"`
	Type      string `json:"type"`
	// image is in the inventory only for a VM template.
	image *virtualMachine
}

type libraries struct {
	all   []library
	items []*libraryItem
}

// createLibrary allows a name twice, as vCenter does.
func (v *VCenter) createLibrary(spec struct {
	Name      string
	Published bool
}) (any, error) {
	state, id := stateOf[libraries](v), uuid.NewString()
	state.all = append(state.all, library{id, spec.Name, map[string]bool{"published": spec.Published}})
	return id, nil
}

type newLibraryItem struct {
	Library, Name, Type string
	// MoreDisksGiB follow a first disk of 20 GiB.
	MoreDisksGiB []int64
	ExtraConfig  map[string]string
	Hardware     Hardware
}

func (v *VCenter) createLibraryItem(spec newLibraryItem) (any, error) {
	if _, failure := v.getLibrary(RESTCall{ID: spec.Library}); failure != nil {
		return nil, failure
	}
	item := &libraryItem{ID: uuid.NewString(), LibraryID: spec.Library, Name: spec.Name, Type: spec.Type}
	id, err := v.CreateVM(NewVM{Name: "image-" + item.ID, Template: true, ExtraConfig: spec.ExtraConfig, Hardware: spec.Hardware})
	if err != nil {
		return nil, err
	}
	if item.image, err = find[*virtualMachine](v, id); err != nil {
		return nil, err
	}
	d := v.draftOf(item.image)
	for i, size := range spec.MoreDisksGiB {
		disk := &types.VirtualDisk{VirtualDevice: types.VirtualDevice{
			Key: -1, ControllerKey: disksOf(d.config)[0].ControllerKey, UnitNumber: new(int32(i + 1)),
			Backing: &diskBacking{DiskMode: "persistent", ThinProvisioned: new(true)},
		}}
		setCapacity(disk, size*gibibyte)
		change := &types.VirtualDeviceConfigSpec{Operation: opAdd, Device: disk, FileOperation: types.VirtualDeviceConfigSpecFileOperationCreate}
		if fault := d.applyDeviceChanges([]types.BaseVirtualDeviceConfigSpec{change}); fault != nil {
			return nil, fmt.Errorf("adding a disk: %w", asError(fault))
		}
	}
	if err := asError(d.commit(item.image)); err != nil {
		return nil, err
	}
	if spec.Type != templateItem {
		// A package has no VM configuration file.
		v.storageOf(item.image.Self).removeHome(homeOf(item.image.Config))
		v.setListed(item.image, false)
		v.removeFromFolder(item.image)
		v.unregister(item.image.Self)
		v.rearranged(item.image.Self)
	}
	state := stateOf[libraries](v)
	state.items = append(state.items, item)
	return item.ID, nil
}

func matchesName(name, wanted string) bool { return wanted == "" || strings.EqualFold(name, wanted) }

func (v *VCenter) findLibraries(c RESTCall) (any, *RESTError) {
	var body struct{ Spec struct{ Name, Type string } }
	if failure := c.decode(&body); failure != nil {
		return nil, failure
	}
	ids := []string{}
	for _, each := range stateOf[libraries](v).all {
		if matchesName(each.Name, body.Spec.Name) && body.Spec.Type != "SUBSCRIBED" { // all of them are local
			ids = append(ids, each.ID)
		}
	}
	return ids, nil
}

func (v *VCenter) getLibrary(c RESTCall) (any, *RESTError) {
	for _, each := range stateOf[libraries](v).all {
		if each.ID == c.ID {
			return each, nil
		}
	}
	return nil, restErrorf("not_found", "Library %s not found.", c.ID)
}

func (v *VCenter) findItems(c RESTCall) (any, *RESTError) {
	var body struct {
		Spec struct {
			Name      string
			LibraryID string `json:"library_id"`
		}
	}
	if failure := c.decode(&body); failure != nil {
		return nil, failure
	}
	ids := []string{}
	for _, item := range stateOf[libraries](v).items {
		if matchesName(item.Name, body.Spec.Name) && (body.Spec.LibraryID == "" || item.LibraryID == body.Spec.LibraryID) {
			ids = append(ids, item.ID)
		}
	}
	return ids, nil
}

func (v *VCenter) getLibraryTemplate(c RESTCall) (any, *RESTError) {
	item, failure := v.libraryItem(c.ID)
	if failure != nil {
		return nil, failure
	}
	if item.Type != templateItem {
		return nil, restErrorf("invalid_argument", "Library item %s is not a VM template.", c.ID)
	}
	return restObject{"vm_template": item.image.Self.Value}, nil
}

func (v *VCenter) libraryItem(id string) (*libraryItem, *RESTError) {
	for _, item := range stateOf[libraries](v).items {
		if item.ID == id {
			return item, nil
		}
	}
	return nil, restErrorf("not_found", "Library item %s not found.", id)
}
