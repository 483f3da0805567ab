package provider

import (
	"math/big"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// goValue turns a wholly known Terraform value into strings, bools, numbers, []any, map[string]any and nil.
func goValue(value tftypes.Value) any {
	if value.IsNull() {
		return nil
	}
	var (
		text   string
		truth  bool
		number big.Float
		list   []tftypes.Value
		object map[string]tftypes.Value
	)
	switch {
	case value.As(&text) == nil:
		return text
	case value.As(&truth) == nil:
		return truth
	case value.As(&number) == nil:
		if whole, accuracy := number.Int64(); accuracy == big.Exact {
			return whole
		}
		fraction, _ := number.Float64()
		return fraction
	case value.As(&list) == nil:
		items := make([]any, len(list))
		for i, item := range list {
			items[i] = goValue(item)
		}
		return items
	case value.As(&object) == nil:
		fields := make(map[string]any, len(object))
		for key, item := range object {
			fields[key] = goValue(item)
		}
		return fields
	}
	return nil
}
