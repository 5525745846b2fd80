// Package vcenter is the simulated inventory. govmomi's registry stores the objects; the VM life
// cycle is implemented here, because govmomi's is too forgiving to test against.
package vcenter

import (
	"os"
	"reflect"
	"strings"
	"sync"
	"time"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

type Options struct {
	Stock       bool
	APIVersion  string
	Datacenters int
	GuestDelay  time.Duration
}

// Observer learns of every change, with the lock held.
type Observer interface {
	Changed(vim.Ref)
	// Rearranged is for an entity that was added, moved or removed.
	Rearranged(vim.Ref)
}

// VCenter's methods must be called with its lock held.
type VCenter struct {
	sync.Mutex
	Options
	Service   *simulator.Service
	Content   types.ServiceContent
	Observers map[Observer]bool

	model    *simulator.Model
	registry *simulator.Registry
	client   *vim25.Client

	states      map[reflect.Type]any
	recentTasks []*types.TaskInfo
	runningJobs map[*mo.Task]job
	cloning     map[placeInFolder]bool
	// fileSizes holds the space that disks have taken, by local path.
	fileSizes    map[string]int64
	linkedBases  map[string]bool
	inaccessible map[vim.Ref]bool
	hidden       map[vim.Ref]bool
	clockOffset  time.Duration
	guests       map[vim.Ref]*guest
	guestRuns    int
	policies     []*Policy
	assigned     map[vim.Ref]map[int32]*Policy
	keyProviders []*KeyProvider
	directories  []string
	// denied is by the entity on and below which the privileges are missing.
	denied  map[vim.Ref][]string
	dhcpOff bool
	serial  int
}

type virtualMachine = simulator.VirtualMachine

func New(options Options) (*VCenter, error) {
	model := simulator.VPX()
	model.Datacenter, model.Host, model.Machine = options.Datacenters, 0, 0
	if !options.Stock {
		about := &model.ServiceContent.About
		parts := strings.Split(options.APIVersion, ".") // the product's version has three at most
		about.ApiVersion, about.Version = options.APIVersion, strings.Join(parts[:min(len(parts), 3)], ".")
		about.FullName = "VMware vCenter Server " + options.APIVersion + " (simulated)"
	}
	if err := model.Create(); err != nil {
		return nil, err
	}
	v := &VCenter{
		Options:      options,
		Service:      model.Service,
		Content:      model.ServiceContent,
		Observers:    map[Observer]bool{},
		model:        model,
		registry:     model.Map(),
		states:       map[reflect.Type]any{},
		denied:       map[vim.Ref][]string{},
		fileSizes:    map[string]int64{},
		runningJobs:  map[*mo.Task]job{},
		cloning:      map[placeInFolder]bool{},
		linkedBases:  map[string]bool{},
		inaccessible: map[vim.Ref]bool{},
		hidden:       map[vim.Ref]bool{},
		assigned:     map[vim.Ref]map[int32]*Policy{},
		guests:       map[vim.Ref]*guest{},
	}
	v.Lock()
	defer v.Unlock()
	if err := v.seed(); err != nil {
		v.Close()
		return nil, err
	}
	return v, nil
}

// Close deletes the datastores.
func (v *VCenter) Close() {
	v.model.Remove()
	for _, directory := range v.directories {
		_ = os.RemoveAll(directory) // nothing more can be done at the end
	}
}

// Visible returns an object as clients see it, or nil.
func (v *VCenter) Visible(ref vim.Ref) mo.Reference {
	object := v.registry.Get(ref)
	if vm, ok := object.(*virtualMachine); ok && v.inaccessible[ref] {
		masked := vm.VirtualMachine
		masked.Config, masked.Snapshot = nil, nil
		masked.Runtime.ConnectionState = types.VirtualMachineConnectionStateInaccessible
		masked.Summary.Runtime = masked.Runtime
		masked.Summary.Config = types.VirtualMachineConfigSummary{Name: vm.Name, VmPathName: vm.Config.Files.VmPathName}
		return &masked
	}
	return object
}

func (v *VCenter) changed(ref vim.Ref) {
	for observer := range v.Observers {
		observer.Changed(ref)
	}
}

func (v *VCenter) rearranged(ref vim.Ref) {
	if v.registry.Get(ref) == nil {
		for _, forget := range removalHooks {
			forget(v, ref)
		}
	}
	for observer := range v.Observers {
		observer.Rearranged(ref)
	}
}

// after runs an action later, with the lock held.
func (v *VCenter) after(delay time.Duration, action func()) {
	time.AfterFunc(delay, func() {
		v.Lock()
		defer v.Unlock()
		action()
	})
}

func (v *VCenter) nextSerial() int {
	v.serial++
	return v.serial
}

// lookUp returns the object behind a reference, if it is of the wanted type.
func lookUp[T any](v *VCenter, ref vim.Ref) (T, *vim.Fault) {
	object, ok := v.registry.Get(ref).(T)
	if !ok {
		return object, vim.NotFound(ref)
	}
	return object, nil
}

// known is lookUp for references that the inventory itself holds.
func known[T any](v *VCenter, ref vim.Ref) T { return v.registry.Get(ref).(T) }
