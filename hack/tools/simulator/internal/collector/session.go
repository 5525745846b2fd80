// Package collector is the PropertyCollector and the ViewManager. Every method must be called with
// the inventory's lock held, and returns data that is safe to use after unlocking.
package collector

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/google/uuid"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// pageSize limits both a page of results and an update set.
const pageSize = 100

type Inventory interface {
	sync.Locker
	// Visible returns an object as clients see it, or nil.
	Visible(vim.Ref) mo.Reference
	Children(vim.Ref) []vim.Ref
	// IsHidden tells whether lists leave an object out.
	IsHidden(vim.Ref) bool
	// NotifiesOfTasks tells whether a change to a recentTask list changes what a filter selects.
	NotifiesOfTasks() bool
	// RefreshUsage renews the figures that are worked out only when somebody reads them.
	RefreshUsage()
	// CheckRead says why a property of an object may not be read, or is nil.
	CheckRead(ref vim.Ref, path string) *vim.Fault
}

// Session holds the views, collectors and unread pages of one login.
type Session struct {
	inventory Inventory
	version   string
	id        string
	serial    int
	// manager is the SessionManager as this login sees it, with its currentSession.
	manager    *mo.SessionManager
	containers map[vim.Ref]*containerView
	lists      map[vim.Ref]*mo.ListView
	collectors map[vim.Ref]*collector
	pages      map[string]remainder
}

func NewSession(inventory Inventory, version string, defaultCollector vim.Ref, manager *mo.SessionManager) *Session {
	return &Session{
		manager:    manager,
		inventory:  inventory,
		version:    version,
		id:         uuid.NewString(),
		containers: map[vim.Ref]*containerView{},
		lists:      map[vim.Ref]*mo.ListView{},
		collectors: map[vim.Ref]*collector{defaultCollector: {}},
		pages:      map[string]remainder{},
	}
}

// Holdings counts the collectors that the client has made and not destroyed, and its views that no filter reaches.
func (s *Session) Holdings() (collectors, unusedViews int) {
	unused := map[vim.Ref]bool{}
	for _, view := range slices.AppendSeq(slices.Collect(maps.Keys(s.containers)), maps.Keys(s.lists)) {
		unused[view] = true
	}
	for ref, c := range s.collectors {
		if strings.HasPrefix(ref.Value, "session[") {
			collectors++
		}
		for _, f := range c.filters {
			for _, start := range f.query.spec.ObjectSet {
				delete(unused, start.Obj)
				for _, member := range cmp.Or(s.lists[start.Obj], &mo.ListView{}).View {
					delete(unused, member)
				}
			}
		}
	}
	return collectors, len(unused)
}

// End fails the session's pending waits.
func (s *Session) End(fault *vim.Fault) {
	for _, c := range s.collectors {
		c.interrupt(fault)
	}
}

// Changed notes that properties of an object may have changed.
func (s *Session) Changed(ref vim.Ref) {
	for _, c := range s.collectors {
		for _, f := range c.filters {
			if f.notice(ref, s.inventory.NotifiesOfTasks()) {
				c.wake()
			}
		}
	}
}

// Rearranged notes that an entity was added, moved or removed.
func (s *Session) Rearranged(ref vim.Ref) {
	s.Changed(ref)
	for _, view := range s.lists {
		if slices.Contains(view.View, ref) {
			s.Changed(view.Self)
		}
	}
	for _, view := range s.containers {
		if view.mayBeAffectedBy(ref) {
			view.stale = true
			s.Changed(view.Self)
		}
	}
	if s.inventory.Visible(ref) == nil {
		for _, view := range s.lists {
			s.editList(view, nil, []vim.Ref{ref})
		}
	}
}

func (s *Session) newRef(kind string) vim.Ref {
	s.serial++
	return vim.Ref{Type: kind, Value: fmt.Sprintf("session[%s]%d", s.id, s.serial)}
}

// object returns the properties of an object; the value is invalid if there is no such object.
func (s *Session) object(ref vim.Ref) reflect.Value {
	if ref == s.manager.Self {
		return vim.Properties(s.manager)
	}
	if view, ok := s.containers[ref]; ok {
		s.refresh(view)
		return vim.Properties(&view.ContainerView)
	}
	if view, ok := s.lists[ref]; ok {
		return vim.Properties(view)
	}
	if object := s.inventory.Visible(ref); object != nil {
		return vim.Properties(object)
	}
	return reflect.Value{}
}

// property is read, without the references that the account may not see.
func (s *Session) property(object reflect.Value, path string) any {
	value := read(object, path)
	if list, ok := value.(types.ArrayOfManagedObjectReference); ok && slices.ContainsFunc(list.ManagedObjectReference, s.inventory.IsHidden) {
		list.ManagedObjectReference = slices.DeleteFunc(slices.Clone(list.ManagedObjectReference), s.inventory.IsHidden)
		return list
	}
	return value
}

func limitOf(requested int32) int {
	if requested > 0 {
		return min(int(requested), pageSize)
	}
	return pageSize
}
