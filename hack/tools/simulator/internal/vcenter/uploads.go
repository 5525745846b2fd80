package vcenter

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/vmware/govmomi/vim25/soap"
)

// uploads stands for every ESXi host: a port and a certificate that are not vCenter's.
type uploads struct {
	server *httptest.Server
	mode   string
	// released is closed when the mode changes.
	released chan struct{}
}

const sparseDiskMagic = "KDMV"

func init() {
	onCommand("setUploads", func(v *VCenter, a struct{ Mode string }) error {
		if !slices.Contains([]string{"accept", "hold", "drop", "otherCertificate"}, a.Mode) {
			return fmt.Errorf("%q is not a mode of uploads", a.Mode)
		}
		u := stateOf[uploads](v)
		if u.released != nil {
			close(u.released)
		}
		u.mode, u.released = a.Mode, make(chan struct{})
		return nil
	})
	onCommand("openUploads", func(v *VCenter, a struct{ Port uint16 }) error {
		u := stateOf[uploads](v)
		if u.server != nil {
			return errors.New("the port for uploads is open already")
		}
		listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", a.Port))
		if err != nil {
			return err
		}
		u.server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(v.serveUpload)}}
		u.server.StartTLS()
		return nil
	})
}

// uploadEndpoint opens the port, on loopback, at the first import, unless openUploads has.
func (v *VCenter) uploadEndpoint() (origin, thumbprint string) {
	u := stateOf[uploads](v)
	if u.server == nil {
		u.server = httptest.NewTLSServer(http.HandlerFunc(v.serveUpload))
	}
	if u.mode == "otherCertificate" {
		return u.server.URL, strings.Repeat("00:", 19) + "00"
	}
	return u.server.URL, soap.ThumbprintSHA1(u.server.Certificate())
}

func (v *VCenter) leaseFor(url string) (found *lease, isDisk bool) {
	for _, l := range stateOf[leases](v).all {
		for i := 0; l.State == leaseReady && i < len(l.Info.DeviceUrl); i++ {
			if device := l.Info.DeviceUrl[i]; device.Url == url {
				return l, vim.IsTrue(device.Disk)
			}
		}
	}
	return nil, false
}

// serveUpload keeps only a digest.
func (v *VCenter) serveUpload(w http.ResponseWriter, r *http.Request) {
	v.Lock()
	u := *stateOf[uploads](v)
	url := u.server.URL + r.URL.Path
	l, isDisk := v.leaseFor(url)
	v.Unlock()

	hash, start := sha256.New(), make([]byte, len(sparseDiskMagic))
	_, _ = io.ReadFull(io.TeeReader(r.Body, hash), start) // a shorter file is no disk
	if _, err := io.Copy(hash, r.Body); err != nil || u.mode == "drop" {
		panic(http.ErrAbortHandler)
	}
	if u.mode == "hold" {
		select {
		case <-u.released:
		case <-r.Context().Done():
			return
		}
	}
	v.Lock()
	defer v.Unlock()
	switch {
	case l == nil || l.State != leaseReady:
		http.Error(w, "No such ticket", http.StatusNotFound)
	case r.ContentLength < 0:
		http.Error(w, "A length is required", http.StatusLengthRequired)
	case r.Header.Get("Cookie")+r.Header.Get("Authorization") != "":
		http.Error(w, "A host must not be sent vCenter's credentials", http.StatusBadRequest)
	case isDisk && (r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/x-vnd.vmware-streamVmdk"):
		http.Error(w, "Cannot PUT disks, or take them as another type", http.StatusForbidden)
	case !isDisk && (r.Method != http.MethodPut || r.Header.Get("Overwrite") != "t"):
		http.Error(w, "Cannot POST to non-disk files, or overwrite them unasked", http.StatusForbidden)
	case isDisk && string(start) != sparseDiskMagic:
		http.Error(w, "Not a supported disk format", http.StatusInternalServerError)
	default:
		l.received[url] = hex.EncodeToString(hash.Sum(nil))
		w.WriteHeader(http.StatusCreated)
	}
}
