package front

import (
	"fmt"
	"net/http/httptest"

	"capv-ts/hack/tools/simulator/internal/vim"
	"capv-ts/hack/tools/simulator/internal/wire"
	"github.com/vmware/govmomi/vim25/types"
)

const (
	pbmVersionsPath = "/sdk/pbmServiceVersions.xml"
	pbmVersion      = "6.7"
)

func servePBMVersions(reply *httptest.ResponseRecorder, _ *exchange) {
	fmt.Fprintf(reply, `<namespaces version="1.0"><namespace><name>urn:pbm</name><version>%s</version></namespace></namespaces>`, pbmVersion)
}

// servePBM takes the session from the SOAP header alone, not from an HTTP cookie.
func (s *Server) servePBM(reply *httptest.ResponseRecorder, e *exchange) {
	s.serveService(reply, e, wire.PBM, pbmVersion, func() string { return e.soap.SessionCookie }, s.vc.AnswerPBM)
}

func (s *Server) serveVSAN(reply *httptest.ResponseRecorder, e *exchange) {
	s.serveService(reply, e, wire.VSAN, s.vc.APIVersion, func() string { return sessionKey(e) },
		func(this vim.Ref, request any) (any, *vim.Fault) { return s.vc.AnswerVSAN(e.call(), this, request) })
}

// serveService is for the SOAP endpoints beside /sdk, which share its sessions.
func (s *Server) serveService(reply *httptest.ResponseRecorder, e *exchange, service wire.Service, version string,
	session func() string, answer func(this vim.Ref, request any) (any, *vim.Fault)) {
	var request, response any
	err := e.parseError
	if err == nil {
		request, err = e.soap.Decode(service, e.Header.Get("SOAPAction"), version)
	}
	if err != nil {
		wire.WriteFault(reply, vim.Faultf(&types.InvalidRequest{}, "%v", err))
		return
	}
	fault := vim.Faultf(&types.NotAuthenticated{}, "The session is not authenticated.")
	s.locked(func() {
		if s.soapSessions[session()] != nil {
			response, fault = answer(e.soap.This, request)
		}
	})
	if fault != nil {
		wire.WriteFault(reply, fault)
	} else {
		wire.WriteResponse(reply, service, e.name, response)
	}
}
