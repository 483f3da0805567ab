package preview

import (
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// Extrapolate gives the Applications expected of the result from the current ones of live, for when
// no server can generate them. It fails if their names or labels might change. Specs are not rendered.
func Extrapolate(r *compile.Result, live document.Document, current []document.Document) ([]document.Document, bool) {
	before, after := live.Canonical(), r.Document.Canonical()
	if MayRename(live, r.Document) {
		return nil, false
	}
	var changed [][]string
	for _, parent := range [][]string{{"metadata", "labels"}, {"spec"}} {
		for _, key := range document.Keys(before.Template().Object(parent...), after.Template().Object(parent...)) {
			if field := append(slices.Clip(parent), key); !document.Equal(before.Template().Get(field...), after.Template().Get(field...)) {
				changed = append(changed, field)
			}
		}
	}
	if slices.ContainsFunc(changed, func(field []string) bool { return strings.Contains(after.Template().Text(field...), "{{") }) {
		return nil, false
	}
	expected := make([]document.Document, len(current))
	for i, application := range current {
		expected[i] = application.Clone()
		for _, field := range changed {
			if value := after.Template().Get(field...); value != nil {
				expected[i].Set(value, field...)
			} else {
				expected[i].Delete(field...)
			}
		}
	}
	return expected, true
}

// MayRename reports whether two versions of a set can generate Applications of different names.
func MayRename(before, after document.Document) bool {
	naming := func(set document.Document) []any {
		spec := set.Canonical().Object("spec")
		return []any{spec["generators"], spec["goTemplate"], spec["templatePatch"], spec.Get("template", "metadata", "name")}
	}
	return !document.Equal(naming(before), naming(after))
}
