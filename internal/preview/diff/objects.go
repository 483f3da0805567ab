package diff

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// Change is what happens to an object.
type Change string

// The changes.
const (
	Removed Change = "removed"
	Added   Change = "added"
	Changed Change = "changed"
)

// changes has the gravest first, so that a limit cuts those last.
var changes = []Change{Removed, Added, Changed}

// Object is one that differs. It has a namespace only if its manifest has.
type Object struct {
	manifest.Object
	Change Change           `json:"change"`
	Fields []manifest.Field `json:"fields,omitempty"`
}

func objectsBetween(before, after manifest.Render) []Object {
	old, next := byObject(before), byObject(after)
	var objects []Object
	for object := range old {
		if next[object] == nil {
			objects = append(objects, Object{Object: object, Change: Removed})
		}
	}
	for object, to := range next {
		if old[object] == nil {
			objects = append(objects, Object{Object: object, Change: Added})
		} else if fields := manifest.Diff(old[object], to); len(fields) > 0 {
			objects = append(objects, Object{object, Changed, manifest.Mask(object, fields)})
		}
	}
	slices.SortFunc(objects, func(a, b Object) int {
		return cmp.Or(slices.Index(changes, a.Change)-slices.Index(changes, b.Change), a.Compare(b.Object))
	})
	return objects
}

// byObject lets the last of two manifests count, as Argo CD does.
func byObject(render manifest.Render) map[manifest.Object]document.Document {
	objects := make(map[manifest.Object]document.Document, len(render))
	for _, m := range render {
		objects[manifest.ObjectOf(m)] = m
	}
	return objects
}
