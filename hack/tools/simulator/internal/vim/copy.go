package vim

import "reflect"

// Copy returns a deep copy of vim25 data, which holds no maps and no cycles.
func Copy[T any](value T) T {
	detach(reflect.ValueOf(&value).Elem())
	return value
}

// detach replaces everything that the value shares with its original.
func detach(value reflect.Value) {
	switch value.Kind() {
	case reflect.Struct:
		for i := range value.NumField() {
			if field := value.Field(i); field.CanSet() {
				detach(field)
			}
		}
	case reflect.Pointer:
		if !value.IsNil() {
			value.Set(copyOf(value.Elem()).Addr())
		}
	case reflect.Interface:
		if !value.IsNil() {
			value.Set(copyOf(value.Elem()))
		}
	case reflect.Slice:
		if value.Len() == 0 {
			value.SetZero()
			return
		}
		items := reflect.MakeSlice(value.Type(), value.Len(), value.Len())
		reflect.Copy(items, value)
		for i := range items.Len() {
			detach(items.Index(i))
		}
		value.Set(items)
	}
}

func copyOf(value reflect.Value) reflect.Value {
	fresh := reflect.New(value.Type()).Elem()
	fresh.Set(value)
	detach(fresh)
	return fresh
}
