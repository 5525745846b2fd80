// Package vim holds small helpers over govmomi's types that every other package needs.
package vim

import (
	"fmt"
	"reflect"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

type Ref = types.ManagedObjectReference

// Fault is a vim25 fault together with the text that a user would read.
type Fault struct {
	Detail  types.BaseMethodFault
	Message string
}

func (f *Fault) Error() string { return f.Message }

func Faultf(detail types.BaseMethodFault, format string, args ...any) *Fault {
	return &Fault{detail, fmt.Sprintf(format, args...)}
}

// NamedFault builds an empty fault of the type with this name.
func NamedFault(name, message string) (*Fault, error) {
	if kind, ok := types.TypeFunc()(name); ok {
		if detail, ok := reflect.New(kind).Interface().(types.BaseMethodFault); ok {
			return &Fault{detail, message}, nil
		}
	}
	return nil, fmt.Errorf("%q is not a vim25 fault type, such as NoDiskSpace", name)
}

func NotFound(ref Ref) *Fault {
	return Faultf(&types.ManagedObjectNotFound{Obj: ref},
		"The object 'vim.%s' has already been deleted or has not been completely created", ref)
}

func InvalidArgument(property, why string) *Fault {
	return Faultf(&types.InvalidArgument{InvalidProperty: property},
		"A specified parameter was not correct: %s (%s)", property, why)
}

func IsTrue(flag *bool) bool { return flag != nil && *flag }

var moPackage = reflect.TypeFor[mo.Folder]().PkgPath()

// Properties returns the mo struct that a simulator object wraps.
func Properties(object mo.Reference) reflect.Value {
	value := reflect.ValueOf(object).Elem()
	for value.Type().PkgPath() != moPackage {
		value = reflect.Indirect(value.Field(0))
	}
	return value
}

// ManagedType returns the mo struct type with this name.
func ManagedType(name string) (reflect.Type, bool) {
	if !mo.IsManagedObjectType(name) {
		return nil, false
	}
	empty, err := mo.ObjectContentToType(types.ObjectContent{Obj: Ref{Type: name}})
	return reflect.TypeOf(empty), err == nil
}

// Extends tells whether a struct type is the named one or has it as a base.
func Extends(kind reflect.Type, base string) bool {
	for kind.Name() != base {
		if kind.NumField() == 0 || !kind.Field(0).Anonymous {
			return false
		}
		kind = kind.Field(0).Type
	}
	return true
}

// Name reads an entity's name, which networks keep in a field of their own.
func Name(entity mo.Entity) string {
	if name := entity.Entity().Name; name != "" {
		return name
	}
	return Properties(entity).FieldByName("Name").String()
}

// Subtype holds a result whose type extends the one that the method declares, so the reply must name it.
type Subtype struct{ Value any }
