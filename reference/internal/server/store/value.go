package store

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"time"
)

// JSON stands for the value at pointer, as an argument or in Scan, kept as JSON text.
func JSON(pointer any) any { return jsonValue{pointer} }

type jsonValue struct{ pointer any }

func toColumns(args []any) ([]any, error) {
	columns := make([]any, len(args))
	for i, arg := range args {
		var err error
		if columns[i], err = toColumn(arg); err != nil {
			return nil, fmt.Errorf("argument $%d: %w", i+1, err)
		}
	}
	return columns, nil
}

func toColumn(arg any) (any, error) {
	v := reflect.ValueOf(arg)
	switch {
	case arg == nil, v.Kind() == reflect.Pointer && v.IsNil():
		return nil, nil
	case v.Kind() == reflect.Pointer:
		return toColumn(v.Elem().Interface())
	}
	switch arg := arg.(type) {
	case jsonValue:
		text, err := json.Marshal(arg.pointer)
		return string(text), err
	case time.Time:
		if arg.IsZero() {
			return nil, nil
		}
		return arg.UnixMicro(), nil
	case encoding.TextMarshaler:
		if v.IsZero() {
			return nil, nil
		}
		text, err := arg.MarshalText()
		return string(text), err
	}
	switch {
	case v.Kind() == reflect.String:
		return v.String(), nil
	case v.Kind() == reflect.Bool:
		return v.Bool(), nil
	case v.CanConvert(reflect.TypeFor[int64]()):
		return v.Convert(reflect.TypeFor[int64]()).Int(), nil
	}
	return nil, fmt.Errorf("no column holds a %T", arg)
}

// fromColumn undoes toColumn. NULL gives the zero value.
type fromColumn struct{ dest any }

func (c fromColumn) Scan(column any) error {
	text, isText := column.(string)
	number, isNumber := column.(int64)
	if j, ok := c.dest.(jsonValue); ok {
		if column == nil {
			return nil
		}
		return json.Unmarshal([]byte(text), j.pointer)
	}
	v := reflect.ValueOf(c.dest).Elem()
	unmarshaler, takesText := c.dest.(encoding.TextUnmarshaler)
	switch {
	case column == nil:
		v.SetZero()
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return fromColumn{v.Interface()}.Scan(column)
	case v.Type() == reflect.TypeFor[time.Time]() && isNumber:
		v.Set(reflect.ValueOf(time.UnixMicro(number).UTC()))
	case takesText && isText:
		return unmarshaler.UnmarshalText([]byte(text))
	case v.Kind() == reflect.Bool && isNumber: // SQLite
		v.SetBool(number != 0)
	case v.CanInt() && isNumber:
		v.SetInt(number)
	case v.CanUint() && isNumber:
		v.SetUint(uint64(number))
	case v.Kind() == reflect.Interface, v.Kind() == reflect.TypeOf(column).Kind():
		v.Set(reflect.ValueOf(column).Convert(v.Type()))
	default:
		return fmt.Errorf("cannot read a %T into a %s", column, v.Type())
	}
	return nil
}
