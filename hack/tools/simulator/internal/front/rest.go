package front

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"capv-ts/hack/tools/simulator/internal/vcenter"
	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/google/uuid"
	"github.com/vmware/govmomi/vim25/types"
)

const (
	sessionPath   = "/rest/com/vmware/cis/session"
	taggingPath   = "/rest/com/vmware/cis/tagging"
	sessionHeader = "vmware-api-session-id"
)

// restHandler is govmomi's REST simulator.
type restHandler interface {
	http.Handler
	sync.Locker
	AttachedTags(vim.Ref) ([]string, types.BaseMethodFault)
}

func (s *Server) serveREST(reply *httptest.ResponseRecorder, e *exchange) {
	s.locked(func() {
		if answer, id := vcenter.RouteFor(e.Request); answer != nil && !s.vc.Stock {
			s.serveRoute(reply, e, answer, id)
			return
		}
		if !s.vc.Stock && s.restSessions[e.Header.Get(sessionHeader)] && !s.mayAttach(e) {
			reply.Header().Set("Content-Type", "application/json")
			reply.WriteHeader(http.StatusForbidden)
			reply.Body.WriteString(`{"type":"com.vmware.vapi.std.errors.unauthorized","value":{"messages":[]}}`)
			return
		}
		s.vc.Service.ServeMux.ServeHTTP(reply, e.Request)
		if e.URL.Path == sessionPath && e.URL.RawQuery == "" {
			s.trackRESTSession(reply, e)
		}
	})
}

func (s *Server) trackRESTSession(reply *httptest.ResponseRecorder, e *exchange) {
	var login struct{ Value string }
	switch {
	case e.Method == http.MethodDelete:
		delete(s.restSessions, e.Header.Get(sessionHeader))
	case e.Method != http.MethodPost:
	case reply.Code == http.StatusOK && json.Unmarshal(reply.Body.Bytes(), &login) == nil:
		s.restSessions[login.Value] = true
	default:
		s.journal.FailedLogins++
	}
}

func taggedObject(e *exchange) (vim.Ref, bool) {
	var body struct {
		Object struct{ Type, ID string } `json:"object_id"`
	}
	ok := strings.HasPrefix(e.URL.Path, taggingPath+"/tag-association") && json.Unmarshal(e.body, &body) == nil
	return vim.Ref{Type: body.Object.Type, Value: body.Object.ID}, ok
}

// mayAttach holds for all but an attach that vCenter forbids: it treats a missing object as one
// that the user may not see.
func (s *Server) mayAttach(e *exchange) bool {
	object, ok := taggedObject(e)
	if action := e.URL.Query().Get("~action"); !ok || action != "attach" && action != "attach-multiple-tags-to-object" {
		return true
	}
	return s.vc.Visible(object) != nil && s.vc.Require(object, "InventoryService.Tagging.AttachTag") == nil
}

// TagsOf returns the ids of an object's tags.
func (s *Server) TagsOf(object vim.Ref) []string {
	s.rest.Lock()
	defer s.rest.Unlock()
	ids, _ := s.rest.AttachedTags(object) // never fails
	slices.Sort(ids)
	return append([]string{}, ids...)
}

// CreateTag makes a tag in a category of its own, and returns its id.
func (s *Server) CreateTag(name string) (string, error) {
	type object = map[string]any
	var session, category, tag string
	if err := s.callREST("", http.MethodPost, sessionPath, nil, &session); err != nil {
		return "", err
	}
	spec := object{"name": uuid.NewString(), "cardinality": "MULTIPLE"}
	if err := s.callREST(session, http.MethodPost, taggingPath+"/category", object{"create_spec": spec}, &category); err != nil {
		return "", err
	}
	spec = object{"name": name, "category_id": category}
	if err := s.callREST(session, http.MethodPost, taggingPath+"/tag", object{"create_spec": spec}, &tag); err != nil {
		return "", err
	}
	return tag, s.callREST(session, http.MethodDelete, sessionPath, nil, nil)
}

// callREST calls govmomi's handler in process, uncounted.
func (s *Server) callREST(session, method, path string, body any, value *string) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request := httptest.NewRequest(method, path, bytes.NewReader(encoded))
	request.SetBasicAuth(Username, *s.password.Load())
	request.Header.Set(sessionHeader, session)
	reply := httptest.NewRecorder()
	s.rest.ServeHTTP(reply, request)
	if reply.Code != http.StatusOK {
		return fmt.Errorf("%s %s: %d %s", method, path, reply.Code, reply.Body)
	}
	if value == nil {
		return nil
	}
	return json.Unmarshal(reply.Body.Bytes(), &struct{ Value *string }{value})
}
