package vcenter

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/google/uuid"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

const (
	leaseInitializing = types.HttpNfcLeaseStateInitializing
	leaseReady        = types.HttpNfcLeaseStateReady

	leaseTimeoutSeconds = 300
)

type lease struct {
	*mo.HttpNfcLease
	session  string
	task     *mo.Task
	vm       *virtualMachine
	renewals int
	// received holds the SHA-256 of each whole upload, by URL.
	received map[string]string
}

type leases struct {
	all []*lease
}

var leaseTimedOut = vim.Faultf(&types.Timedout{}, "Operation timed out.")

func init() {
	const kind = "HttpNfcLease"
	onSOAP(kind, func(v *VCenter, call Call, request *types.HttpNfcLeaseProgress) (any, *vim.Fault) {
		l, fault := v.leaseOf(call, request.This, leaseReady)
		if request.Percent < 0 || request.Percent > 100 {
			fault = cmp.Or(fault, vim.InvalidArgument("percent", "must be from 0 to 100"))
		}
		if fault == nil {
			l.renewals++
			v.armLease(l)
		}
		return nil, fault
	})
	onSOAP(kind, func(v *VCenter, call Call, request *types.HttpNfcLeaseComplete) (any, *vim.Fault) {
		l, fault := v.leaseOf(call, request.This, leaseReady)
		if fault != nil {
			return nil, fault
		}
		if len(l.received) < len(l.Info.DeviceUrl) {
			return nil, vim.Faultf(&types.InvalidState{}, "The operation is not allowed in the current state: a file is still to be uploaded.")
		}
		l.State = types.HttpNfcLeaseStateDone
		v.changed(l.Self)
		v.endTask(l.task, nil, nil)
		return nil, nil
	})
	onSOAP(kind, func(v *VCenter, call Call, request *types.HttpNfcLeaseAbort) (any, *vim.Fault) {
		l, fault := v.leaseOf(call, request.This, leaseInitializing, leaseReady)
		if fault == nil {
			v.failLease(l, vim.Faultf(&types.RequestCanceled{}, "The task was canceled by a user."))
		}
		return nil, fault
	})
	onCommand("expireLeases", func(v *VCenter, _ struct{}) error {
		for _, l := range stateOf[leases](v).all {
			v.failLease(l, leaseTimedOut)
		}
		return nil
	})
	onControl("leases", func(v *VCenter, _ struct{}) (any, error) {
		return append([]Description{}, mapped(stateOf[leases](v).all, describeLease)...), nil
	})
}

func describeLease(l *lease) Description {
	received := []string{}
	for _, device := range cmp.Or(l.Info, &types.HttpNfcLeaseInfo{}).DeviceUrl {
		if digest, ok := l.received[device.Url]; ok {
			received = append(received, digest)
		}
	}
	return Description{"state": l.State, "renewals": l.renewals, "received": received}
}

// leaseOf hides a lease from every session but its own.
func (v *VCenter) leaseOf(call Call, ref vim.Ref, states ...types.HttpNfcLeaseState) (*lease, *vim.Fault) {
	l := firstOf(stateOf[leases](v).all, func(l *lease) bool { return l.Self == ref && l.session == call.Session })
	if l == nil {
		return nil, vim.NotFound(ref)
	}
	if !slices.Contains(states, l.State) {
		return nil, vim.Faultf(&types.InvalidState{}, "The operation is not allowed in the current state: the lease is %s.", l.State)
	}
	return l, nil
}

func (v *VCenter) isBeingImported(ref vim.Ref) bool {
	return slices.ContainsFunc(stateOf[leases](v).all, func(l *lease) bool { return l.State == leaseReady && l.vm.Self == ref })
}

// openLease heeds the injections for tasks, which act on the time before the lease is ready.
func (v *VCenter) openLease(call Call, pool mo.Entity, create func() (*virtualMachine, *vim.Fault)) vim.Ref {
	l := &lease{
		HttpNfcLease: &mo.HttpNfcLease{Self: vim.Ref{Type: "HttpNfcLease", Value: "lease-" + uuid.NewString()}, State: leaseInitializing},
		session:      call.Session, task: v.openTask(call, pool, "ResourcePool.ImportVAppLRO"), received: map[string]string{},
	}
	v.registry.Put(l.HttpNfcLease)
	stateOf[leases](v).all = append(stateOf[leases](v).all, l)
	v.whenDue(call.Plan, func() {
		if l.State != leaseInitializing {
			return
		}
		fault := call.Plan.TaskFault
		if fault == nil {
			l.vm, fault = create()
		}
		if fault != nil {
			v.failLease(l, fault)
			return
		}
		l.State, l.Info = leaseReady, &types.HttpNfcLeaseInfo{
			Lease: l.Self, Entity: l.vm.Self, DeviceUrl: v.deviceURLs(l.vm), LeaseTimeout: leaseTimeoutSeconds,
		}
		v.changed(l.Self)
		v.armLease(l)
	})
	return l.Self
}

func (v *VCenter) deviceURLs(vm *virtualMachine) (urls []types.HttpNfcLeaseDeviceUrl) {
	origin, thumbprint := v.uploadEndpoint()
	ticket, counts := uuid.NewString(), map[string]int{}
	for _, device := range vm.Config.Hardware.Device {
		if _, hasFile := device.GetVirtualDevice().Backing.(types.BaseVirtualDeviceFileBackingInfo); !hasFile {
			continue
		}
		kind := "cdrom"
		if _, isDisk := device.(*types.VirtualDisk); isDisk {
			kind = "disk"
		}
		key := fmt.Sprintf("%s:%d", kind, counts[kind])
		counts[kind]++
		urls = append(urls, types.HttpNfcLeaseDeviceUrl{
			Key: "/" + vm.Self.Value + "/" + key, ImportKey: "/" + vm.Name + "/" + key,
			Url: origin + "/nfc/" + ticket + "/" + key, SslThumbprint: thumbprint, Disk: new(kind == "disk"),
		})
	}
	return urls
}

// armLease starts the timeout anew. An upload alone does not.
func (v *VCenter) armLease(l *lease) {
	renewals := l.renewals
	v.after(time.Duration(l.Info.LeaseTimeout)*time.Second, func() {
		if l.renewals == renewals {
			v.failLease(l, leaseTimedOut)
		}
	})
}

func (v *VCenter) failLease(l *lease, fault *vim.Fault) {
	if l.State != leaseInitializing && l.State != leaseReady {
		return
	}
	l.State, l.Error = types.HttpNfcLeaseStateError, &types.LocalizedMethodFault{Fault: fault.Detail, LocalizedMessage: fault.Message}
	if l.vm != nil && v.registry.Get(l.vm.Self) != nil {
		v.destroy(l.vm)
	}
	v.changed(l.Self)
	v.endTask(l.task, nil, fault)
}
