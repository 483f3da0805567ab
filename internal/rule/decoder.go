package rule

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// decoder fills a rule from plain values. Unlike encoding/json it reports every unknown key and
// wrong type with its path.
type decoder struct {
	// isTerraform makes keys snake_case, and converts any scalar to a string as Terraform does.
	isTerraform bool
	problems    problem.List
}

func (d *decoder) decode(at problem.Path, value any, into reflect.Value) {
	if value == nil {
		return
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.decode(at, value, into.Elem())
	case reflect.Struct:
		d.decodeStruct(at, value, into)
	case reflect.Map:
		d.decodeMap(at, value, into)
	case reflect.Slice:
		d.decodeList(at, value, into)
	default:
		d.decodeScalar(at, value, into)
	}
}

func (d *decoder) decodeStruct(at problem.Path, value any, into reflect.Value) {
	object, ok := value.(map[string]any)
	if !ok {
		d.wrongType(at, "an object", value)
		return
	}
	fields := map[string][]int{}
	for _, field := range reflect.VisibleFields(into.Type()) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
			if d.isTerraform {
				key = snakeCase(key)
			}
			fields[key] = field.Index
		}
	}
	for key, item := range object {
		if index, known := fields[key]; known {
			d.decode(at.Key(key), item, into.FieldByIndex(index))
		} else {
			d.problems.Errorf(at.Key(key), "Unknown field", "There is no field %q here. %s",
				key, problem.Suggest(key, slices.Sorted(maps.Keys(fields))))
		}
	}
}

func (d *decoder) decodeMap(at problem.Path, value any, into reflect.Value) {
	object, ok := value.(map[string]any)
	if !ok {
		d.wrongType(at, "an object", value)
		return
	}
	if len(object) > 0 { // An empty map stays nil, so that it encodes as an absent one does.
		into.Set(reflect.MakeMap(into.Type()))
	}
	for key, item := range object {
		into.SetMapIndex(reflect.ValueOf(key), d.element(at.Key(key), item, into.Type().Elem()))
	}
}

func (d *decoder) decodeList(at problem.Path, value any, into reflect.Value) {
	items, ok := value.([]any)
	if !ok {
		d.wrongType(at, "a list", value)
		return
	}
	for i, item := range items {
		into.Set(reflect.Append(into, d.element(at.Index(i), item, into.Type().Elem())))
	}
}

// element refuses null, which would otherwise become a selector or wave that matches everything.
func (d *decoder) element(at problem.Path, value any, elementType reflect.Type) reflect.Value {
	if value == nil {
		d.problems.Errorf(at, "Null element", "This element is null. Give it a value or remove it.")
	}
	element := reflect.New(elementType).Elem()
	d.decode(at, value, element)
	return element
}

var textsOrNumbers = []reflect.Type{reflect.TypeFor[MaxUpdate](), reflect.TypeFor[MaxFailures](), reflect.TypeFor[MaxRemovals](), reflect.TypeFor[Duration]()}

func (d *decoder) decodeScalar(at problem.Path, value any, into reflect.Value) {
	text, isScalar := fmt.Sprint(value), true
	switch value.(type) {
	case []any, map[string]any:
		isScalar = false
	}
	switch into.Kind() {
	case reflect.Bool:
		if text != "true" && text != "false" {
			d.wrongType(at, "true or false", value)
		}
		into.SetBool(text == "true")
	case reflect.Int:
		number, err := strconv.Atoi(text)
		if err != nil {
			d.wrongType(at, "a whole number", value)
		}
		into.SetInt(int64(number))
	case reflect.Float64:
		number, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			d.wrongType(at, "a finite number", value)
		}
		into.SetFloat(number)
	default:
		_, isText := value.(string)
		takesNumbers := slices.Contains(textsOrNumbers, into.Type())
		if !isScalar {
			d.wrongType(at, "a string", value)
		} else if !isText && !takesNumbers && !d.isTerraform {
			// By now 1.10 has become 1.1, and no has become false.
			d.problems.Errorf(at, "Wrong type", "YAML reads this as %s, and it must be a string. Put it in quotes.", problem.TypeOf(value))
		}
		into.SetString(text)
	}
}

func (d *decoder) wrongType(at problem.Path, want string, got any) {
	d.problems.Errorf(at, "Wrong type", "This is %s. Write %s here.", problem.TypeOf(got), want)
}
