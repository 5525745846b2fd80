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
	var request, response any
	err := e.parseError
	if err == nil {
		request, err = e.soap.Decode(wire.PBM, e.Header.Get("SOAPAction"), pbmVersion)
	}
	if err != nil {
		wire.WriteFault(reply, vim.Faultf(&types.InvalidRequest{}, "%v", err))
		return
	}
	fault := vim.Faultf(&types.NotAuthenticated{}, "The session is not authenticated.")
	s.locked(func() {
		if s.soapSessions[e.soap.SessionCookie] != nil {
			response, fault = s.vc.AnswerPBM(e.soap.This, request)
		}
	})
	if fault != nil {
		wire.WriteFault(reply, fault)
	} else {
		wire.WriteResponse(reply, wire.PBM, e.name, response)
	}
}
