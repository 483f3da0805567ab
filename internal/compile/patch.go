package compile

import (
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// patchBetween renders what changed as a merge patch would, with null for a removed field.
// It is for reading: of the lists that can hold users' values, it shows only the changed items.
func patchBetween(before, after document.Document) string {
	changes := changedFields(before, after)
	if len(changes) == 0 {
		return ""
	}
	return changes.YAML()
}

func changedFields(before, after document.Document) document.Document {
	changes := document.Document{}
	for _, key := range document.Keys(before, after) {
		switch {
		case before.Object(key) != nil && after.Object(key) != nil:
			if changed := changedFields(before.Object(key), after.Object(key)); len(changed) > 0 {
				changes[key] = changed
			}
		case document.Equal(before[key], after[key]):
		case key == "sources":
			earlier := before.Objects(key)
			for i, source := range after.Objects(key) {
				if changed := changedFields(earlier[i], source); len(changed) > 0 {
					changes[fmt.Sprintf("%s[%d]", key, i)] = changed
				}
			}
		case key == "patches" || key == "parameters":
			changes[key] = addedItems(before.List(key), after.List(key))
		default:
			changes[key] = after[key]
		}
	}
	return changes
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
