package compile

import (
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// patchBetween renders what changed as a merge patch would, with null for a removed field.
// It is for reading: of the lists that can hold users' values, it shows only the changed items.
func patchBetween(before, after document.Document) string {
	changes := document.Document{}
	manifest.Walk(before, after, func(d manifest.Difference) bool {
		switch key := d.LastKey(); {
		case d.IsBetweenObjects() || key == "sources":
			return true
		case d.From == nil && d.To == nil:
		case key == "patches" || key == "parameters":
			from, _ := d.From.([]any)
			to, _ := d.To.([]any)
			changes.Set(addedItems(from, to), patchKeys(d.Path)...)
		default:
			changes.Set(d.To, patchKeys(d.Path)...)
		}
		return false
	})
	if len(changes) == 0 {
		return ""
	}
	return changes.YAML()
}

// patchKeys makes one key of a list and a position in it, as in "sources[1]".
func patchKeys(path problem.Path) []string {
	var keys []string
	for _, step := range path {
		if step.IsIndex {
			keys[len(keys)-1] += fmt.Sprintf("[%d]", step.Index)
		} else {
			keys = append(keys, step.Key)
		}
	}
	return keys
}

func addedItems(before, after []any) []any {
	if len(before) == 0 {
		return after
	}
	existing := map[string]bool{}
	for _, item := range before {
		existing[document.Digest(item)] = true
	}
	added := []any{}
	for _, item := range after {
		if !existing[document.Digest(item)] {
			added = append(added, item)
		}
	}
	return added
}
