package front

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"

	"capv-ts/hack/tools/simulator/internal/vcenter"
)

type jsonObject = map[string]any

// serveRoute answers a REST call that the simulator implements itself. /rest wraps its values; /api does not.
func (s *Server) serveRoute(reply *httptest.ResponseRecorder, e *exchange, answer vcenter.RESTHandler, id string) {
	var value any
	failure := &vcenter.RESTError{Status: http.StatusUnauthorized, Kind: "unauthenticated", Message: "Authentication required."}
	if s.restSessions[e.Header.Get(sessionHeader)] {
		value, failure = answer(s.vc, vcenter.RESTCall{Call: e.call(), ID: id, Query: e.URL.Query(), Body: e.body})
	}
	wrapped, status := strings.HasPrefix(e.URL.Path, "/rest/"), http.StatusOK
	switch {
	case failure != nil:
		status, value = failure.Status, errorBody(failure, wrapped)
	case value == nil && !wrapped:
		status = http.StatusNoContent
	case !wrapped && e.Method == http.MethodPost && e.URL.RawQuery == "":
		status = http.StatusCreated
	case value != nil && wrapped:
		value = jsonObject{"value": value}
	}
	reply.Header().Set("Content-Type", "application/json")
	reply.WriteHeader(status)
	if value != nil {
		_ = json.NewEncoder(reply).Encode(value) // a recorder never fails
	}
}

func errorBody(failure *vcenter.RESTError, wrapped bool) jsonObject {
	body := jsonObject{
		"error_type": strings.ToUpper(failure.Kind),
		"messages":   []any{failure.Localizable()},
	}
	if wrapped {
		return jsonObject{"type": "com.vmware.vapi.std.errors." + failure.Kind, "value": body}
	}
	return body
}
