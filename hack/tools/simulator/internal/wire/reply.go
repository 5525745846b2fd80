package wire

import (
	"bytes"
	"net/http"
	"reflect"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/vmware/govmomi/vim25/xml"
)

const envelopeStart = xml.Header + `<soapenv:Envelope xmlns:soapenv="` + soapNamespace +
	`" xmlns:xsd="http://www.w3.org/2001/XMLSchema" xmlns:xsi="` + xsiNamespace + `"><soapenv:Body>`

// govmomi's encoder invents a prefix where vCenter writes xsi.
var (
	inventedDeclaration = []byte(` xmlns:_XMLSchema-instance="` + xsiNamespace + `"`)
	inventedAttribute   = []byte(` _XMLSchema-instance:type="`)
)

// WriteResult answers a call. The result is its returnval, or nil for none.
func WriteResult(w http.ResponseWriter, method string, result any) {
	var body bytes.Buffer
	body.WriteString("<" + method + `Response xmlns="` + vimNamespace + `">`)
	start := xml.StartElement{Name: xml.Name{Local: "returnval"}}
	if subtype, ok := result.(vim.Subtype); ok {
		result = subtype.Value
		start.Attr = []xml.Attr{{Name: xml.Name{Local: "xsi:type"}, Value: reflect.TypeOf(result).Name()}}
	}
	err := xml.NewEncoder(&body).EncodeElement(result, start)
	body.WriteString("</" + method + "Response>")
	write(w, http.StatusOK, body.Bytes(), err)
}

// WriteResponse answers a call with one of govmomi's response types.
func WriteResponse(w http.ResponseWriter, service Service, method string, response any) {
	var body bytes.Buffer
	err := xml.NewEncoder(&body).EncodeElement(response, xml.StartElement{Name: xml.Name{Space: string(service), Local: method + "Response"}})
	write(w, http.StatusOK, body.Bytes(), err)
}

func WriteFault(w http.ResponseWriter, fault *vim.Fault) {
	kind := reflect.TypeOf(fault.Detail).Elem().Name()
	var body bytes.Buffer
	body.WriteString("<soapenv:Fault><faultcode>ServerFaultCode</faultcode><faultstring>")
	_ = xml.EscapeText(&body, []byte(fault.Message)) // a buffer never fails
	body.WriteString("</faultstring><detail>")
	err := xml.NewEncoder(&body).EncodeElement(fault.Detail, xml.StartElement{
		Name: xml.Name{Space: vimNamespace, Local: kind + "Fault"},
		Attr: []xml.Attr{{Name: xml.Name{Local: "xsi:type"}, Value: kind}},
	})
	body.WriteString("</detail></soapenv:Fault>")
	write(w, http.StatusInternalServerError, body.Bytes(), err)
}

func write(w http.ResponseWriter, status int, body []byte, encodingError error) {
	if encodingError != nil {
		http.Error(w, encodingError.Error(), http.StatusInternalServerError)
		return
	}
	body = bytes.ReplaceAll(body, inventedDeclaration, nil)
	body = bytes.ReplaceAll(body, inventedAttribute, []byte(` xsi:type="`))
	w.Header().Set("Content-Type", "text/xml; charset=utf-8")
	w.WriteHeader(status)
	// A client that has gone away needs no reply.
	_, _ = w.Write(append(append([]byte(envelopeStart), body...), "</soapenv:Body></soapenv:Envelope>"...))
}
