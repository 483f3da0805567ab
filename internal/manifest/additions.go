package manifest

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// peoplesTools are the field managers under which people edit. Any other is taken for a controller.
var peoplesTools = []string{
	"kubectl", "kubectl-annotate", "kubectl-client-side-apply", "kubectl-create", "kubectl-edit", "kubectl-label",
	"kubectl-patch", "kubectl-replace", "kubectl-rollout", "kubectl-set",
	"argocd-server", "curl", "dashboard", "headlamp", "k9s", "oc",
	"Mozilla", "node-fetch", // A browser's console, and Lens.
}

// bookkeeping are the annotations that a person's tools write as a request or a note, and not as a setting.
var bookkeeping = []string{
	lastApplied, "kubectl.kubernetes.io/restartedAt", "kubernetes.io/change-cause", "deployment.kubernetes.io/revision", document.RefreshAnnotation,
}

// defaults has values that Kubernetes gives a field of that name. It credits them to whoever has left the field out.
var defaults = map[string]any{
	"backoffLimit": 6, "concurrencyPolicy": "Allow", "defaultMode": 420, "dnsPolicy": "ClusterFirst", "externalTrafficPolicy": "Cluster",
	"failedJobsHistoryLimit": 1, "failureThreshold": 3, "imagePullPolicy": "IfNotPresent", "internalTrafficPolicy": "Cluster",
	"maxSurge": "25%", "maxUnavailable": "25%", "periodSeconds": 10, "progressDeadlineSeconds": 600, "protocol": "TCP", "replicas": 1,
	"restartPolicy": "Always", "revisionHistoryLimit": 10, "schedulerName": "default-scheduler", "scheme": "HTTP", "sessionAffinity": "None",
	"successThreshold": 1, "successfulJobsHistoryLimit": 3, "suspend": false, "terminationGracePeriodSeconds": 30,
	"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File", "timeoutSeconds": 1,
}

// Additions lists the fields and list items that a person has set, and that the manifest does not have. Argo CD calls
// such an object Synced. The fields that Argo CD ignores are left out, and so are those of ignoredManagers.
func (l Live) Additions(applied document.Document, compared Resource, ignoredManagers []string) []Field {
	people := fieldpath.NewSet()
	for _, entry := range l.Objects("metadata", "managedFields") {
		// A subresource is the status, or the scale of an object whose manifest leaves that to others.
		if manager := entry.Text("manager"); slices.Contains(peoplesTools, manager) && !slices.Contains(ignoredManagers, manager) && entry.Text("subresource") == "" {
			people = people.Union(l.writtenOnPurpose(entry))
		}
	}
	if people.Empty() {
		return nil
	}
	a := additions{live: l, compared: compared, people: people, controllers: l.others.Difference(people)}
	a.visit(place{argoCD: l.argoCD, others: l.others}, map[string]any(applied), map[string]any(l.Document))
	return a.found
}

// writtenOnPurpose returns the fields of a manager's entry. One that has created the object also has all its defaults, which are left out.
func (l Live) writtenOnPurpose(entry document.Document) *fieldpath.Set {
	fields, created := fieldsOf(entry), l.Text("metadata", "creationTimestamp")
	keep := func(test func(fieldpath.Path) bool) *fieldpath.Set {
		kept := fieldpath.NewSet()
		fields.Iterate(func(path fieldpath.Path) {
			if test(path) {
				kept.Insert(path)
			}
		})
		return kept
	}
	switch manager := entry.Text("manager"); {
	case entry.Text("operation") == "Apply":
		return fields
	case manager == "kubectl-client-side-apply":
		written, _ := document.FromJSON([]byte(l.Annotation(lastApplied))) // Without it, no field is known to be meant.
		return keep(func(path fieldpath.Path) bool { return valueAt(written, path) != nil })
	case manager == "kubectl-create" || created != "" && entry.Text("time") == created && l.AppliedAt != created:
		return keep(func(path fieldpath.Path) bool { return path[len(path)-1].Key != nil }) // No default is a list item.
	}
	return fields
}

type additions struct {
	live                Live
	compared            Resource
	people, controllers *fieldpath.Set
	found               []Field
}

// visit goes through a live value. want is what the manifest has in its place, or nil.
func (a *additions) visit(at place, want, got any) {
	if slices.Contains(serverFields, at.pointer) || a.live.Kind() == document.KindApplication && at.pointer == "/operation" {
		return
	}
	object, isObject := got.(map[string]any)
	list, isList := got.([]any)
	wantList, _ := want.([]any)
	switch shape := shapeOf(at.argoCD, at.others); {
	case isObject:
		wantObject, _ := want.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if !a.isIncidental(at, key, object[key]) {
				a.visit(at.enter(key, named(key)), wantObject[key], object[key])
			}
		}
	case isList && !shape.isOneValue():
		a.visitItems(at, shape, wantList, list)
	case want == nil && (!isList || len(list) > 0):
		a.note(at, got)
	case len(wantList) == len(list) && a.compared.Modified: // Argo CD compares such a list as a whole, and knows its defaults.
		a.visitItems(at, shape, wantList, list)
	}
}

func (a *additions) visitItems(at place, shape listShape, want, got []any) {
	wanted := make([]any, len(got))
	for i, position := range shape.pair(want, got) {
		if position >= 0 {
			wanted[position] = want[i]
		}
	}
	for i, item := range got {
		if inner := at.enter(strconv.Itoa(i), shape.element(item, i)); wanted[i] == nil && a.people.Has(inner.path) {
			a.note(inner, item)
		} else {
			a.visit(inner, wanted[i], item)
		}
	}
}

// isIncidental reports whether a field of the object at a place is bookkeeping, or has its default.
func (a *additions) isIncidental(at place, key string, value any) bool {
	if strings.HasSuffix(at.pointer, "/annotations") {
		return slices.Contains(bookkeeping, key)
	}
	usual, hasDefault := defaults[key]
	return hasDefault && strings.HasPrefix(at.pointer, "/spec") && document.Equal(usual, value)
}

func (a *additions) note(at place, got any) {
	isPersons := a.people.Has(at.path) || owns(a.people, at.path) && !a.controllers.Has(at.path)
	if got != nil && isPersons && !a.live.isArgoCDs(at.path) && !a.compared.hides(at.path, nil, got) {
		a.found = append(a.found, Field{at.pointer, nil, got})
	}
}
