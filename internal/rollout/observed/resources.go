package observed

import (
	"hash/crc32"
	"regexp"
	"slices"
	"unique"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// SharedObject is an object of one Application's render that another has deployed. Argo CD gives only its kind and name.
type SharedObject struct {
	Kind, Name string
	// Owner is the other Application.
	Owner string
}

func (s SharedObject) mayBe(object manifest.Object) bool {
	return s.Kind == object.Kind && s.Name == object.Name
}

// isSurelyShared tells an object from its namesakes in other namespaces, which are among all. Argo CD warns once of each
// that is shared, and those differ in their tracking unless that is ignored.
func (a *Application) isSurelyShared(object manifest.Object, all []manifest.Object) bool {
	warnings := list.Where(a.Shared, func(shared SharedObject) bool { return shared.mayBe(object) })
	areAllShared := func(objects []manifest.Object) bool {
		namesakes := list.Where(objects, func(other manifest.Object) bool { return warnings[0].mayBe(other) && a.Renders(other) })
		return slices.Contains(namesakes, object) && len(namesakes) <= len(warnings)
	}
	return len(warnings) > 0 && (areAllShared(all) || areAllShared(a.OutOfSync))
}

// HasOnlySharedObjects reports whether Argo CD tracks each of the Application's objects for another.
func (a *Application) HasOnlySharedObjects() bool {
	return len(a.LeftOver) == 0 && len(a.Objects) == len(list.Where(a.OutOfSync, func(object manifest.Object) bool { return a.isSurelyShared(object, a.OutOfSync) }))
}

var sharedMessage = regexp.MustCompile(`^([^/]+)/(.+) is part of applications \S+ and (\S+)$`)

func sharedObjectOf(condition document.Document) (SharedObject, bool) {
	parts := sharedMessage.FindStringSubmatch(condition.Text("message"))
	if condition.Text("type") != "SharedResourceWarning" || parts == nil {
		return SharedObject{}, false
	}
	return SharedObject{Kind: parts[1], Name: parts[2], Owner: parts[3]}, true
}

// Renders reports whether the Application's render has the object.
func (a *Application) Renders(object manifest.Object) bool {
	return slices.Contains(a.Objects, HashOf(object))
}

// HashOf keeps the objects of a whole fleet small. A collision at worst withholds a repair, or hides an objection from a preview.
func HashOf(object manifest.Object) uint32 {
	return crc32.ChecksumIEEE([]byte(object.Group + " " + object.String()))
}

func (a *Application) readResources(resources []document.Document) {
	resources = slices.DeleteFunc(resources, func(r document.Document) bool { return r.Bool("hook") })
	// Argo CD 2 marks each missing object, and calls the whole Healthy if none has a health check.
	// Argo CD 3 tells only the health of the whole.
	marked := slices.ContainsFunc(resources, func(r document.Document) bool { return r.Object("health") != nil })
	a.Absent, a.RendersNothing = marked || a.Health == rule.Missing, len(resources) > 0
	var marks []ObjectHealth
	for _, resource := range resources {
		object, leftOver := objectOf(resource), resource.Bool("requiresPruning")
		differs := !leftOver && resource.Text("status") == "OutOfSync"
		if leftOver {
			a.LeftOver = append(a.LeftOver, object)
		} else {
			a.Objects = append(a.Objects, HashOf(object))
			a.HasCRD = a.HasCRD || object.IsCRD()
		}
		if object.Namespace != "" {
			a.Namespaces = list.With(a.Namespaces, object.Namespace)
		}
		if differs {
			a.OutOfSync = append(a.OutOfSync, object)
		}
		a.RendersNothing = a.RendersNothing && leftOver
		mark := rule.Health(resource.Text("health", "status"))
		a.Absent = a.Absent && differs && (!marked || mark == rule.Missing)
		marks = append(marks, ObjectHealth{Object: object, Status: mark})
	}
	if marked && a.Health == rule.Missing && !a.Absent {
		a.Health = healthOfExisting(marks)
	}
	allDiffer := len(a.OutOfSync) == len(resources)
	a.MayBePartial = !marked && len(a.OutOfSync) > 0 && (a.Health == rule.Missing || a.Health == rule.Healthy && allDiffer)
}

// WithExisting returns a copy that is judged by the live objects of its resource tree. Argo CD 3.0 to 3.3 say Missing
// if one object is, and Healthy if all are and none has a health check.
func (a *Application) WithExisting(live []ObjectHealth) *Application {
	var marks []ObjectHealth
	for _, node := range live {
		if a.Renders(node.Object) || slices.Contains(a.LeftOver, node.Object) {
			marks = append(marks, node)
		}
	}
	judged := *a
	if judged.Absent = len(marks) == 0; !judged.Absent && a.Health == rule.Missing {
		judged.Health = healthOfExisting(marks)
	}
	return &judged
}

// healthOfExisting judges as Argo CD 3.4 does. To earlier releases, an object that a held change adds makes the whole Missing.
func healthOfExisting(marks []ObjectHealth) rule.Health {
	for _, health := range []rule.Health{rule.HealthUnknown, rule.Degraded, rule.Progressing, rule.Suspended} {
		if slices.ContainsFunc(marks, func(mark ObjectHealth) bool { return mark.Status == health && !mark.isUnknownChild() }) {
			return health
		}
	}
	return rule.Healthy
}

// isUnknownChild is true of a child Application whose health Argo CD keeps out of its parent's.
func (h ObjectHealth) isUnknownChild() bool {
	return h.Status == rule.HealthUnknown && h.Group == "argoproj.io" && h.Kind == "Application"
}

func objectOf(entry document.Document) manifest.Object {
	// A fleet repeats these many times over, so they share their bytes.
	shared := func(key string) string { return unique.Make(entry.Text(key)).Value() }
	return manifest.Object{Group: shared("group"), Kind: shared("kind"), Namespace: shared("namespace"), Name: entry.Text("name")}
}
