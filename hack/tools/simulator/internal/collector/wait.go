package collector

import (
	"context"
	"slices"
	"strconv"
	"time"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/vmware/govmomi/vim25/types"
)

type collector struct {
	filters []*filter
	version int
	waiter  *waiter
}

// waiter is a pending WaitForUpdatesEx.
type waiter struct {
	woken chan struct{}
	fault *vim.Fault
}

var Canceled = vim.Faultf(&types.RequestCanceled{}, "The request was canceled")

func (c *collector) wake() {
	if c.waiter != nil {
		select {
		case c.waiter.woken <- struct{}{}:
		default:
		}
	}
}

func (c *collector) interrupt(fault *vim.Fault) {
	if c.waiter != nil {
		c.waiter.fault = fault
		c.wake()
		c.waiter = nil
	}
}

func (s *Session) CreateCollector(*types.CreatePropertyCollector) (any, *vim.Fault) {
	ref := s.newRef("PropertyCollector")
	s.collectors[ref] = &collector{}
	return ref, nil
}

func (s *Session) DestroyCollector(request *types.DestroyPropertyCollector) (any, *vim.Fault) {
	_, fault := s.CancelWait(&types.CancelWaitForUpdates{This: request.This})
	delete(s.collectors, request.This)
	return nil, fault
}

func (s *Session) CancelWait(request *types.CancelWaitForUpdates) (any, *vim.Fault) {
	c, ok := s.collectors[request.This]
	if !ok {
		return nil, vim.NotFound(request.This)
	}
	c.interrupt(Canceled)
	return nil, nil
}

func (s *Session) CreateFilter(request *types.CreateFilter) (any, *vim.Fault) {
	c, ok := s.collectors[request.This]
	if !ok {
		return nil, vim.NotFound(request.This)
	}
	q, fault := s.compile(request.Spec)
	if fault != nil {
		return nil, fault
	}
	f := &filter{ref: s.newRef("PropertyFilter"), query: q}
	f.reset()
	c.filters = append(c.filters, f)
	c.wake()
	return f.ref, nil
}

func (s *Session) DestroyFilter(request *types.DestroyPropertyFilter) (any, *vim.Fault) {
	for _, c := range s.collectors {
		if i := slices.IndexFunc(c.filters, func(f *filter) bool { return f.ref == request.This }); i >= 0 {
			c.filters = slices.Delete(c.filters, i, i+1)
			return nil, nil
		}
	}
	return nil, vim.NotFound(request.This)
}

// Wait lets go of the inventory's lock while it blocks.
func (s *Session) Wait(ctx context.Context, request *types.WaitForUpdatesEx) (any, *vim.Fault) {
	c, ok := s.collectors[request.This]
	if !ok {
		return nil, vim.NotFound(request.This)
	}
	if request.Version != "" && request.Version != strconv.Itoa(c.version) {
		return nil, vim.Faultf(&types.InvalidCollectorVersion{}, "The collector is at version %d, not %q", c.version, request.Version)
	}
	c.interrupt(Canceled)
	if request.Version == "" {
		for _, f := range c.filters {
			f.reset()
		}
	}
	var options types.WaitOptions
	if request.Options != nil {
		options = *request.Options
	}
	var timeout <-chan time.Time
	if options.MaxWaitSeconds != nil {
		timeout = time.After(time.Duration(*options.MaxWaitSeconds) * time.Second)
	}

	self := &waiter{woken: make(chan struct{}, 1)}
	c.waiter = self
	for self.fault == nil {
		if set := s.nextUpdates(c, limitOf(options.MaxObjectUpdates)); set != nil {
			return set, nil
		}
		if !s.sleep(ctx, self, timeout) {
			break
		}
	}
	return nil, self.fault
}

// sleep tells whether the waiter was woken, rather than timed out or abandoned.
func (s *Session) sleep(ctx context.Context, self *waiter, timeout <-chan time.Time) bool {
	s.inventory.Unlock()
	defer s.inventory.Lock()
	select {
	case <-self.woken:
		return true
	case <-timeout:
	case <-ctx.Done():
	}
	return false
}

func (s *Session) nextUpdates(c *collector, limit int) *types.UpdateSet {
	var set types.UpdateSet
	for _, f := range c.filters {
		updates, more := f.drain(s, limit)
		if len(updates) > 0 {
			set.FilterSet = append(set.FilterSet, types.PropertyFilterUpdate{Filter: f.ref, ObjectSet: updates})
			limit -= len(updates)
		}
		if more {
			set.Truncated = new(true)
			break
		}
	}
	if len(set.FilterSet) == 0 {
		return nil
	}
	c.version++
	set.Version = strconv.Itoa(c.version)
	return &set
}
