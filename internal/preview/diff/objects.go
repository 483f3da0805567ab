package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/conceal"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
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

var actions = map[Change]rule.Action{Removed: rule.ActionDelete, Added: rule.ActionCreate, Changed: rule.ActionUpdate}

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

// judge asks the guards, with each object in the namespace that the agent would find it in.
func (d *Difference) judge(guards []rule.ChangeGuard, application document.Document, after manifest.Render, filter *conceal.Filter) {
	clusterWide := map[manifest.Object]bool{}
	for _, r := range application.Objects("status", "resources") {
		clusterWide[manifest.Object{Group: r.Text("group"), Kind: r.Text("kind"), Namespace: r.Text("namespace"), Name: r.Text("name")}] = true
	}
	placed := func(object manifest.Object) manifest.Object {
		namespace := cmp.Or(object.Namespace, namespaceOf(application))
		if object.Namespace = ""; !clusterWide[object] {
			object.Namespace = namespace
		}
		return object
	}
	var effects []guard.Effect
	for _, o := range d.Objects {
		effects = append(effects, guard.Effect{Action: actions[o.Change], Object: placed(o.Object)})
	}
	d.Guarded = guard.Objection(guards, effects)
	for _, e := range slices.Backward(effects) {
		d.Guarded = strings.ReplaceAll(d.Guarded, e.Object.String(), filter.Object(e.Object).String())
	}

	for _, m := range after {
		object := manifest.ObjectOf(m)
		if !object.IsSecret() || slices.ContainsFunc(d.Objects, func(o Object) bool { return o.Object == object && o.Change == Added }) {
			continue
		}
		d.HasSecrets = true
		for _, g := range guards {
			if note := fmt.Sprintf("Guard %q holds it if a Secret's values change.", g.Name); g.Holds(rule.ActionUpdate, placed(object)) && !slices.Contains(d.Notes, note) {
				d.Notes = append(d.Notes, note)
			}
		}
	}
}
