// Package wire reads SOAP requests as strictly as vCenter does, and writes replies as it does.
package wire

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"capv-ts/hack/tools/simulator/internal/vim"
	_ "github.com/vmware/govmomi/pbm/types" // registers the types of PBM
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
	_ "github.com/vmware/govmomi/vsan/types" // and of vSAN
)

const (
	soapNamespace = "http://schemas.xmlsoap.org/soap/envelope/"
	xsiNamespace  = "http://www.w3.org/2001/XMLSchema-instance"
	vimNamespace  = string(Vim25)
)

// Service is the XML namespace of an endpoint.
type Service string

const (
	Vim25 Service = "urn:vim25"
	PBM   Service = "urn:pbm"
	VSAN  Service = "urn:vsan"
)

func (s Service) typeNamed(name string) (reflect.Type, bool) {
	// govmomi registers the types of CNS, which vSAN serves, without a prefix.
	if s != Vim25 && !(s == VSAN && strings.HasPrefix(name, "Cns")) {
		name = strings.TrimPrefix(string(s), "urn:") + ":" + name
	}
	return types.TypeFunc()(name)
}

type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Text       string     `xml:",chardata"`
	Children   []*element `xml:",any"`
}

func (e *element) attribute(namespace, name string) string {
	for _, attribute := range e.Attributes {
		if attribute.Name == (xml.Name{Space: namespace, Local: name}) {
			return attribute.Value
		}
	}
	return ""
}

func (e *element) child(name string) *element {
	for _, child := range e.Children {
		if child.XMLName.Local == name {
			return child
		}
	}
	return &element{}
}

// Request is a SOAP call that is well-formed, but not yet checked against the schema.
type Request struct {
	Method string
	This   vim.Ref
	// SessionCookie is the vcSessionCookie header.
	SessionCookie string
	call          *element
	raw           []byte
}

func Parse(raw []byte) (*Request, error) {
	var envelope element
	if err := xml.NewDecoder(bytes.NewReader(raw)).Decode(&envelope); err != nil {
		return nil, err
	}
	body := envelope.child("Body")
	if body.XMLName.Space != soapNamespace || len(body.Children) != 1 {
		return nil, errors.New("expected a SOAP envelope with one call in its body")
	}
	call := body.Children[0]
	this := call.child("_this")
	cookie := envelope.child("Header").child("vcSessionCookie").Text
	return &Request{call.XMLName.Local, vim.Ref{Type: this.attribute("", "type"), Value: this.Text}, cookie, call, raw}, nil
}

// Argument returns the text of a top-level argument.
func (r *Request) Argument(name string) string { return r.call.child(name).Text }

var soapAction = regexp.MustCompile(`^"?(urn:\w+)/(\d+(?:\.\d+)*)?"?$`)

// Decode checks the call against the schema of the older of the client's and the server's API
// version, and returns a pointer to its govmomi request type.
func (r *Request) Decode(service Service, action, serverVersion string) (any, error) {
	match := soapAction.FindStringSubmatch(action)
	if match == nil || match[1] != string(service) || match[2] == "" && service == Vim25 {
		return nil, fmt.Errorf("the SOAPAction header is %q, expected %s/<version>", action, service)
	}
	version := match[2]
	if vim.IsNewer(version, serverVersion) {
		version = serverVersion
	}
	kind, ok := service.typeNamed(r.Method)
	if !ok || kind.Kind() != reflect.Struct || indexOf(fieldsOf(kind), "_this") != 0 {
		return nil, fmt.Errorf("%s: no such method", r.Method)
	}
	if err := service.checkElement(r.call, kind, r.Method, version); err != nil {
		return nil, err
	}
	method, err := simulator.UnmarshalBody(service.typeNamed, r.raw)
	if err != nil {
		return nil, err
	}
	return method.Body, nil
}
