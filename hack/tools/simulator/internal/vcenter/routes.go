package vcenter

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"

	"capv-ts/hack/tools/simulator/internal/vim"
)

// Each file of this package names the calls that it answers in its own init, and keeps its own state.

type methodOn struct {
	managedType string
	request     reflect.Type
}

// Method answers a SOAP call with its returnval.
type Method func(v *VCenter, call Call, request any) (any, *vim.Fault)

var soapMethods = map[methodOn]Method{}

// onSOAP takes the method of this request type over from govmomi, for objects of one type.
func onSOAP[Request any](managedType string, answer func(*VCenter, Call, *Request) (any, *vim.Fault)) {
	soapMethods[methodOn{managedType, reflect.TypeFor[*Request]()}] = func(v *VCenter, call Call, request any) (any, *vim.Fault) {
		return answer(v, call, request.(*Request))
	}
}

// MethodFor returns nil for a call that is left to govmomi.
func MethodFor(this vim.Ref, request any) Method {
	return soapMethods[methodOn{this.Type, reflect.TypeOf(request)}]
}

// ControlCalls take their arguments as a JSON object.
var ControlCalls = map[string]func(v *VCenter, arguments []byte) (any, error){}

func onControl[Arguments any](name string, run func(*VCenter, Arguments) (any, error)) {
	ControlCalls[name] = func(v *VCenter, body []byte) (any, error) {
		var arguments Arguments
		if err := DecodeStrictly(body, &arguments); err != nil {
			return nil, fmt.Errorf("reading the arguments: %w", err)
		}
		return run(v, arguments)
	}
}

// onCommand is onControl for a call without a result.
func onCommand[Arguments any](name string, run func(*VCenter, Arguments) error) {
	onControl(name, func(v *VCenter, arguments Arguments) (any, error) { return nil, run(v, arguments) })
}

var removalHooks []func(*VCenter, vim.Ref)

// onRemoval is for dropping references to an entity that is gone.
func onRemoval(forget func(*VCenter, vim.Ref)) { removalHooks = append(removalHooks, forget) }

// DecodeStrictly refuses JSON with a field that the target lacks.
func DecodeStrictly(body []byte, target any) error {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	return decoder.Decode(target)
}

// stateOf returns the vCenter's one value of a type, which is zero at first.
func stateOf[State any](v *VCenter) *State {
	kind := reflect.TypeFor[State]()
	if v.states[kind] == nil {
		v.states[kind] = new(State)
	}
	return v.states[kind].(*State)
}
