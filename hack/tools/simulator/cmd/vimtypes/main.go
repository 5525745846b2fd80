// Command vimtypes describes vSphere API types as JSON, for the TypeScript generator.
// It reads what is wanted from standard input and follows every type that those reach.
package main

import (
	"encoding/json"
	"log"
	"os"
	"reflect"
	"strings"
	"time"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

type request struct {
	Types      []string            `json:"types"`
	Properties map[string][]string `json:"properties"`
	// Candidates are all type names; the subtypes of a polymorphic field are picked from them.
	Candidates []string `json:"candidates"`
	// Closed types bring no subtypes beyond those named in Types.
	Closed []string `json:"closed"`
}

type field struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	List        bool   `json:"list,omitempty"`
	Optional    bool   `json:"optional,omitempty"`
	Polymorphic bool   `json:"polymorphic,omitempty"`
	Since       string `json:"since,omitempty"`
}

type structure struct {
	Base   string  `json:"base,omitempty"`
	Fields []field `json:"fields"`
}

type method struct {
	Parameters []field `json:"parameters"`
	Result     *field  `json:"result,omitempty"`
}

type description struct {
	Structures map[string]*structure `json:"structures"`
	Enums      map[string][]string   `json:"enums"`
	Methods    map[string]method     `json:"methods"`
	Properties map[string][]field    `json:"properties"`
	candidates []string
	expanded   map[string]bool
}

var primitives = map[reflect.Kind]string{
	reflect.String: "string", reflect.Bool: "boolean", reflect.Int8: "byte", reflect.Uint8: "byte",
	reflect.Int16: "short", reflect.Int32: "int", reflect.Int64: "long",
	reflect.Float32: "float", reflect.Float64: "double",
}

func lookup(name string) reflect.Type {
	for _, service := range []string{"", "pbm:", "vsan:"} {
		if found, ok := types.TypeFunc()(service + name); ok {
			return found
		}
	}
	log.Fatalf("govmomi has no type %s", name)
	return nil
}

func (d *description) addSubtypes(base string, marker reflect.Type) {
	if d.expanded[base] {
		return
	}
	d.expanded[base] = true
	for _, name := range d.candidates {
		if candidate, ok := types.TypeFunc()(name); ok && reflect.PointerTo(candidate).Implements(marker) {
			d.nameOf(candidate)
		}
	}
}

// nameOf gives a type's name on the wire, and records the type if it is not built in.
func (d *description) nameOf(t reflect.Type) string {
	name := t.Name()
	switch {
	case t == reflect.TypeFor[time.Time]():
		return "dateTime"
	case t == reflect.TypeFor[[]byte]():
		return "base64Binary"
	case name == "ManagedObjectReference":
		return name
	case t.Kind() == reflect.Interface && name == "AnyType":
		return "anyType"
	case t.Kind() == reflect.Interface:
		base := d.nameOf(lookup(strings.TrimPrefix(name, "Base")))
		d.addSubtypes(base, t)
		return base
	case t.Kind() != reflect.Struct:
		if enum, ok := reflect.Zero(t).Interface().(interface{ Strings() []string }); ok {
			d.Enums[name] = enum.Strings()
			return name
		}
		return primitives[t.Kind()]
	}
	if d.Structures[name] == nil {
		described := &structure{}
		d.Structures[name] = described
		described.Base, described.Fields = d.membersOf(t)
	}
	return name
}

func (d *description) membersOf(t reflect.Type) (base string, fields []field) {
	fields = []field{}
	for member := range t.Fields() {
		if !member.Anonymous {
			fields = append(fields, d.fieldOf(member))
		} else if member.Name != "DynamicData" {
			base = d.nameOf(member.Type)
		}
	}
	return base, fields
}

func (d *description) fieldOf(member reflect.StructField) field {
	name, options, _ := strings.Cut(member.Tag.Get("xml"), ",")
	described := field{Name: name, Optional: strings.Contains(options, "omitempty"), Since: member.Tag.Get("vim")}
	t := member.Type
	if t.Kind() == reflect.Pointer {
		described.Optional, t = true, t.Elem()
	}
	if t.Kind() == reflect.Slice {
		described.List, t = true, t.Elem()
	}
	described.Polymorphic = t.Kind() == reflect.Interface
	described.Type = d.nameOf(t)
	return described
}

func (d *description) propertyOf(kind, path string) field {
	object, err := mo.ObjectContentToType(types.ObjectContent{Obj: types.ManagedObjectReference{Type: kind}})
	if err != nil {
		log.Fatal(err)
	}
	member := reflect.StructField{Type: reflect.TypeOf(object)}
	for step := range strings.SplitSeq(path, ".") {
		parent := member.Type
		if parent.Kind() == reflect.Pointer {
			parent = parent.Elem()
		}
		// A path can name only the fields of a property's declared type.
		if parent.Kind() == reflect.Interface {
			parent = lookup(strings.TrimPrefix(parent.Name(), "Base"))
		}
		var ok bool
		if member, ok = parent.FieldByName(strings.ToUpper(step[:1]) + step[1:]); !ok {
			log.Fatalf("%s has no property %s", kind, path)
		}
	}
	described := d.fieldOf(member)
	described.Name, described.Optional = path, true
	return described
}

func (d *description) addMethod(response reflect.Type) {
	name := strings.TrimSuffix(response.Name(), "Response")
	var described method
	_, described.Parameters = d.membersOf(lookup(name))
	if _, results := d.membersOf(response); len(results) > 0 {
		described.Result = &results[0]
	}
	d.Methods[name] = described
}

func main() {
	var wanted request
	if err := json.NewDecoder(os.Stdin).Decode(&wanted); err != nil {
		log.Fatal(err)
	}
	d := &description{
		Structures: map[string]*structure{}, Enums: map[string][]string{}, Methods: map[string]method{},
		Properties: map[string][]field{}, candidates: wanted.Candidates, expanded: map[string]bool{},
	}
	for _, name := range wanted.Closed {
		d.expanded[name] = true
	}
	for _, name := range wanted.Types {
		d.nameOf(lookup(name))
	}
	for _, response := range responses {
		d.addMethod(reflect.TypeOf(response))
	}
	for kind, paths := range wanted.Properties {
		for _, path := range paths {
			d.Properties[kind] = append(d.Properties[kind], d.propertyOf(kind, path))
		}
	}
	if err := json.NewEncoder(os.Stdout).Encode(d); err != nil {
		log.Fatal(err)
	}
}
