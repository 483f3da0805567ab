package manifest

import (
	"bytes"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

const (
	// applyManager is the field manager of Argo CD's applies, client-side and server-side.
	applyManager = "argocd-controller"
	// Argo CD replaces objects and reconciles RBAC under the name of its program. The short name may also be that of its API server or CLI.
	controllerProgram, anyProgram = "argocd-application-controller", "argocd"

	rbacVersion = "rbac.authorization.k8s.io/v1"
)

// Live is an object of the cluster, with who has written each of its fields. Kubernetes takes a
// field from its manager when another changes it, so a field that is still Argo CD's was not edited.
type Live struct {
	document.Document
	// AppliedAt changes when Argo CD writes the object.
	AppliedAt string

	argoCD, others *fieldpath.Set
	// serverSide has the fields of Argo CD's server-side apply, if that was its last.
	serverSide *fieldpath.Set
	// byKubectl is true if kubectl's server-side apply has come later. It rewrites the last applied configuration, and takes no ownership of it.
	byKubectl bool
}

// NewLive reads an object's managed fields.
func NewLive(object document.Document) Live {
	l := Live{Document: object, argoCD: fieldpath.NewSet(), others: fieldpath.NewSet()}
	entries := object.Objects("metadata", "managedFields")
	applies := slices.ContainsFunc(entries, func(e document.Document) bool { return e.Text("manager") == applyManager })
	programCounts := !applies || object.Text("apiVersion") == rbacVersion
	kubectlAt, serverSideAt, clientSideAt := "", "", ""
	for _, entry := range entries {
		manager, isApply, fields := entry.Text("manager"), entry.Text("operation") == "Apply", fieldsOf(entry)
		// The controller also writes the status of an Application that another deploys.
		isProgram := manager == controllerProgram && object.Kind() != document.KindApplication || programCounts && manager == anyProgram
		switch {
		case manager == applyManager || isProgram:
			l.argoCD, l.AppliedAt = l.argoCD.Union(fields), max(l.AppliedAt, entry.Text("time"))
			if isApply {
				l.serverSide, serverSideAt = fields, entry.Text("time")
			} else if manager == applyManager {
				clientSideAt = entry.Text("time")
			}
		case manager == "kubectl" && isApply:
			l.others, kubectlAt = l.others.Union(fields), entry.Text("time")
		default:
			l.others = l.others.Union(fields)
		}
	}
	if clientSideAt > serverSideAt {
		l.serverSide = nil
	}
	l.byKubectl = kubectlAt != "" && kubectlAt >= l.AppliedAt
	return l
}

// fieldsOf returns the fields of one manager's entry, or none if they cannot be read.
func fieldsOf(entry document.Document) *fieldpath.Set {
	fields := fieldpath.NewSet()
	if fields.FromJSON(bytes.NewReader(entry.Object("fieldsV1").JSON())) != nil {
		return fieldpath.NewSet()
	}
	return fields
}

// LastApplied returns the manifest of Argo CD's client-side apply, or nil if the object has none to be trusted.
func (l Live) LastApplied() document.Document {
	if l.serverSide != nil || l.byKubectl || !l.argoCD.Has(fieldpath.MakePathOrDie("metadata", "annotations", lastApplied)) {
		return nil
	}
	applied, err := document.FromJSON([]byte(l.Annotation(lastApplied)))
	if err != nil {
		return nil
	}
	return applied
}

// Owned returns the fields that are still as Argo CD wrote them, as a manifest, or nil if it wrote none.
func (l Live) Owned() document.Document {
	fields := l.argoCD
	if l.serverSide != nil {
		fields = l.serverSide
	}
	if fields.Empty() {
		return nil
	}
	object, _ := extract(map[string]any(l.Document), fields, l.others).(map[string]any)
	owned := document.Document(object)
	owned["apiVersion"], owned["kind"] = l.Text("apiVersion"), l.Kind()
	owned.Set(l.Name(), "metadata", "name")
	if l.Namespace() != "" {
		owned.Set(l.Namespace(), "metadata", "namespace")
	}
	return owned
}

// WrittenByOthers reports whether anyone but Argo CD has set the field under the keys.
func (l Live) WrittenByOthers(keys ...string) bool {
	var path fieldpath.Path
	for _, key := range keys {
		path = append(path, named(key))
	}
	return l.others.Has(path) && !l.argoCD.Has(path)
}

// isArgoCDs reports whether the value at the path is what Argo CD's own write came to. Where it differs
// from the manifest, Kubernetes or a webhook has normalised it.
func (l Live) isArgoCDs(path fieldpath.Path) bool {
	depth := ownedAt(l.argoCD, path)
	if depth == 0 {
		return false
	}
	// A map that has lost all its keys to others looks like one that is owned as a whole.
	others := l.others
	for _, element := range path[:depth] {
		others = others.WithPrefix(element)
	}
	return others.Empty()
}

func owns(fields *fieldpath.Set, path fieldpath.Path) bool { return ownedAt(fields, path) > 0 }

// ownedAt returns the length of the start of the path that the set has as one value, or 0.
func ownedAt(fields *fieldpath.Set, path fieldpath.Path) int {
	for i, element := range path {
		inner := fields.WithPrefix(element)
		if inner.Empty() && fields.Members.Has(element) {
			return i + 1
		}
		fields = inner
	}
	return 0
}

// extract copies the parts of a map or a list that are in the set.
func extract(value any, fields, others *fieldpath.Set) any {
	part := func(item any, element fieldpath.PathElement) (any, bool) {
		inner, othersInner := fields.WithPrefix(element), others.WithPrefix(element)
		isContainer := !inner.Empty() || !othersInner.Empty() || element.Key != nil
		switch {
		case inner.Empty() && !fields.Members.Has(element):
			return nil, false
		case isContainer:
			return extract(item, inner, othersInner), true
		}
		return document.Plain(item), true
	}
	if list, isList := value.([]any); isList {
		items, shape := []any{}, shapeOf(fields)
		for i, item := range list {
			if owned, found := part(item, shape.element(item, i)); found {
				items = append(items, shape.withKeys(owned, item))
			}
		}
		return items
	}
	object, _ := value.(map[string]any)
	parts := map[string]any{}
	for key, item := range object {
		if owned, found := part(item, named(key)); found {
			parts[key] = owned
		}
	}
	return parts
}
