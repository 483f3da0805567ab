package diff

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// Effect is what happens to an object.
type Effect string

// The effects.
const (
	Removed Effect = "removed"
	Added   Effect = "added"
	Changed Effect = "changed"
)

// effects has the gravest first, so that a limit cuts those last.
var effects = []Effect{Removed, Added, Changed}

// Object is one that differs. It has a namespace only if its manifest has.
type Object struct {
	manifest.Object
	Change Effect           `json:"change"`
	Fields []manifest.Field `json:"fields,omitempty"`
	// Hook is true of a removed hook. It is no longer run, and no sync deletes what it has left.
	Hook bool `json:"hook,omitempty"`
}

// objectsBetween lists how a sync of after differs from one of before. It leaves out what neither deploys, such as Helm's tests.
// modified has those of the objects that the cluster would see a difference in, as the cluster names them.
func objectsBetween(application document.Document, before, after manifest.Render) (objects []Object, modified map[manifest.Object]bool) {
	old, next := byObject(application, before.Deployed()), byObject(application, after)
	modified = map[manifest.Object]bool{}
	for object, from := range old {
		if to := next[object]; to == nil || manifest.RoleOf(to) == manifest.OtherHook && (!manifest.IsDeleteHook(from) || !manifest.IsDeleteHook(to)) {
			objects, modified[object] = append(objects, Object{Object: manifest.ObjectOf(from), Change: Removed, Hook: manifest.IsHook(from)}), true
		} else if fields := manifest.Diff(from, to); len(fields) > 0 {
			objects = append(objects, Object{Object: manifest.ObjectOf(to), Change: Changed, Fields: manifest.Mask(object, fields)})
			// Both manifests name one object, so their namespaces differ only in how they are written.
			modified[object] = slices.ContainsFunc(fields, func(field manifest.Field) bool { return field.Pointer != "/metadata/namespace" })
		}
	}
	for object, to := range next {
		if old[object] == nil && manifest.IsDeployed(to) {
			objects, modified[object] = append(objects, Object{Object: manifest.ObjectOf(to), Change: Added}), true
		}
	}
	slices.SortFunc(objects, func(a, b Object) int {
		return cmp.Or(slices.Index(effects, a.Change)-slices.Index(effects, b.Change), a.Compare(b.Object))
	})
	return objects, modified
}

// byObject names the objects as the cluster does. It lets the last of two manifests count, as Argo CD does.
func byObject(application document.Document, render manifest.Render) map[manifest.Object]document.Document {
	listed := map[manifest.Object]bool{}
	for _, r := range application.Objects("status", "resources") {
		listed[manifest.Object{Group: r.Text("group"), Kind: r.Text("kind"), Namespace: r.Text("namespace"), Name: r.Text("name")}] = true
	}
	exists := func(object manifest.Object) bool { return listed[object] }
	objects := make(map[manifest.Object]document.Document, len(render))
	for _, m := range render {
		objects[manifest.ObjectIn(namespaceOf(application), m, exists)] = m
	}
	return objects
}
