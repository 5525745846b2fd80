package wire

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/vmware/govmomi/vim25/types"
)

// field is one element of an xsd:sequence, as govmomi's struct tags describe it.
type field struct {
	name     string
	kind     reflect.Type
	required bool
	repeated bool
	since    string
}

var fieldsByType sync.Map

func fieldsOf(kind reflect.Type) []field {
	if known, ok := fieldsByType.Load(kind); ok {
		return known.([]field)
	}
	var fields []field
	for i := range kind.NumField() {
		member := kind.Field(i)
		if member.Anonymous {
			fields = append(fields, fieldsOf(member.Type)...)
			continue
		}
		tag := strings.Split(member.Tag.Get("xml"), ",")
		next := field{name: tag[0], kind: member.Type, since: member.Tag.Get("vim")}
		// govmomi leaves omitempty off optional pointers and optional anyType fields.
		next.required = !slices.Contains(tag, "omitempty") && next.kind.Kind() != reflect.Pointer && !isAny(next.kind)
		next.repeated = next.kind.Kind() == reflect.Slice && next.kind != reflect.TypeFor[types.ByteSlice]()
		if next.repeated || next.kind.Kind() == reflect.Pointer {
			next.kind = next.kind.Elem()
		}
		fields = append(fields, next)
	}
	fieldsByType.Store(kind, fields)
	return fields
}

func indexOf(fields []field, name string) int {
	return slices.IndexFunc(fields, func(f field) bool { return f.name == name })
}

func isAny(kind reflect.Type) bool { return kind.Kind() == reflect.Interface && kind.NumMethod() == 0 }

var xsdTypes = map[string]reflect.Type{
	"string": reflect.TypeFor[string](), "anyURI": reflect.TypeFor[string](), "base64Binary": reflect.TypeFor[string](),
	"boolean": reflect.TypeFor[bool](), "dateTime": reflect.TypeFor[time.Time](),
	"byte": reflect.TypeFor[int8](), "short": reflect.TypeFor[int16](),
	"int": reflect.TypeFor[int32](), "long": reflect.TypeFor[int64](),
	"float": reflect.TypeFor[float32](), "double": reflect.TypeFor[float64](),
}

func (s Service) checkElement(e *element, declared reflect.Type, path, version string) error {
	if e.XMLName.Space != string(s) {
		return fmt.Errorf("%s: the element is not in the namespace %s", path, s)
	}
	kind, err := s.actualType(e, declared)
	if err == nil && s == Vim25 && vim.IsNewer(vim.FirstVersion(kind.Name()), version) {
		err = fmt.Errorf("%s needs API version %s, the call uses %s", kind.Name(), vim.FirstVersion(kind.Name()), version)
	}
	if err == nil && kind.Kind() == reflect.Struct && kind != xsdTypes["dateTime"] && kind != reflect.TypeFor[vim.Ref]() {
		return s.checkSequence(e, fieldsOf(kind), path, version)
	}
	if err == nil {
		err = checkText(e, kind)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (s Service) actualType(e *element, declared reflect.Type) (reflect.Type, error) {
	qualified := e.attribute(xsiNamespace, "type")
	polymorphic := declared.Kind() == reflect.Interface
	if qualified == "" {
		if polymorphic {
			return nil, fmt.Errorf("xsi:type is missing")
		}
		return declared, nil
	}
	name := qualified[strings.Index(qualified, ":")+1:]
	kind, ok := xsdTypes[name]
	if !ok || name == qualified {
		kind, ok = s.typeNamed(name)
	}
	if !ok {
		return nil, fmt.Errorf("xsi:type %q is unknown", qualified)
	}
	if kind != declared && !(polymorphic && reflect.PointerTo(kind).Implements(declared)) {
		return nil, fmt.Errorf("xsi:type %q is not a %s", qualified, strings.TrimPrefix(declared.Name(), "Base"))
	}
	return kind, nil
}

func (s Service) checkSequence(e *element, fields []field, path, version string) error {
	if strings.TrimSpace(e.Text) != "" {
		return fmt.Errorf("%s: expected elements, found text", path)
	}
	seen := make([]bool, len(fields))
	last := 0
	for _, child := range e.Children {
		childPath := path + "." + child.XMLName.Local
		index := indexOf(fields, child.XMLName.Local)
		switch {
		case index < 0:
			return fmt.Errorf("%s: unknown element", childPath)
		case index < last:
			return fmt.Errorf("%s: out of order, it belongs before %s", childPath, fields[last].name)
		case seen[index] && !fields[index].repeated:
			return fmt.Errorf("%s: may appear only once", childPath)
		case vim.IsNewer(fields[index].since, version):
			return fmt.Errorf("%s: needs API version %s, the call uses %s", childPath, fields[index].since, version)
		}
		if err := s.checkElement(child, fields[index].kind, childPath, version); err != nil {
			return err
		}
		seen[index], last = true, index
	}
	for index, field := range fields {
		if field.required && !seen[index] && !vim.IsNewer(field.since, version) {
			return fmt.Errorf("%s.%s: required element is missing", path, field.name)
		}
	}
	return nil
}

func checkText(e *element, kind reflect.Type) (err error) {
	if len(e.Children) > 0 {
		return fmt.Errorf("expected text, found the element %s", e.Children[0].XMLName.Local)
	}
	text := strings.TrimSpace(e.Text)
	switch zero := reflect.Zero(kind).Interface().(type) {
	case vim.Ref:
		if e.attribute("", "type") == "" {
			err = fmt.Errorf("the type attribute of the reference is missing")
		}
	case interface{ Strings() []string }:
		if !slices.Contains(zero.Strings(), text) {
			err = fmt.Errorf("%q is not one of %s", text, strings.Join(zero.Strings(), ", "))
		}
	case bool:
		if !slices.Contains([]string{"true", "false", "1", "0"}, text) {
			err = fmt.Errorf("%q is not a boolean", text)
		}
	case int8, int16, int32, int64:
		if _, invalid := strconv.ParseInt(text, 10, kind.Bits()); invalid != nil {
			err = fmt.Errorf("%q is not a %d-bit integer", text, kind.Bits())
		}
	}
	return err
}
