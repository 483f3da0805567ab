package observed

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Deletion is what bears on deleting an Application. It would take too much memory to know that of a whole fleet.
type Deletion struct {
	Finalizers []string
	// LacksAnswer is true if its last comparison has failed for an outage. Argo CD has then dropped the finalizers of its hooks.
	LacksAnswer bool
	// Objects are those of its last comparison, live or not.
	Objects []manifest.Object
	// ClusterIsGone is true if Argo CD has no such cluster. IsBlind is true if it could not look at the live objects, for that or any other reason.
	ClusterIsGone, IsBlind bool
	// Error is why Argo CD cannot finish the deletion. Unconfirmed is an object that it deletes only once a person confirms that.
	Error       string
	Unconfirmed manifest.Object
}

const (
	argoFinalizers = "finalizer.argocd.argoproj.io"
	// ResourcesFinalizer has Argo CD delete the objects in the foreground. A set gives it to its Applications by default.
	ResourcesFinalizer = "resources-" + argoFinalizers
)

// noAnswer matches an outage of the repo-server or of a repository, and not the word that a source is gone or cannot be rendered.
var noAnswer = regexp.MustCompile(`code = (Unavailable|DeadlineExceeded)|deadline exceeded|dial tcp|connection reset|(status code:?|error:|response:?) (429|5\d\d)\b|\b50[234] [A-Z]`)

var unknownCluster = regexp.MustCompile(`there are no clusters with this |cluster "[^"]*" not found|cluster '[^']*' has not been configured`)

// DeletionOf reads that from the object which the Application was read from.
func (a *Application) DeletionOf(object document.Document) *Deletion {
	d := &Deletion{Finalizers: object.Texts("metadata", "finalizers")}
	for _, resource := range object.Objects("status", "resources") {
		if !resource.Bool("hook") {
			d.Objects = append(d.Objects, objectOf(resource))
		}
		if resource.Bool("requiresDeletionConfirmation") && object.Annotation("argocd.argoproj.io/deletion-approved") == "" {
			d.Unconfirmed = objectOf(resource)
		}
	}
	for _, condition := range object.Objects("status", "conditions") {
		switch message := condition.Text("message"); condition.Text("type") {
		case "InvalidSpecError", "UnknownError":
			d.IsBlind, d.ClusterIsGone = true, d.ClusterIsGone || unknownCluster.MatchString(message)
		case "ComparisonError":
			d.IsBlind, d.LacksAnswer = d.IsBlind || strings.Contains(message, "live state"), d.LacksAnswer || noAnswer.MatchString(message)
		case "DeletionError":
			d.Error = a.filter.Text(Brief(message))
		}
	}
	return d
}

// OwnObjects are those of its Deletion that Argo CD would delete with it, if they are live.
func (a *Application) OwnObjects(d *Deletion) []manifest.Object {
	return list.Where(d.Objects, func(object manifest.Object) bool { return !a.isSurelyShared(object, d.Objects) && !object.IsCRD() })
}

// Cascades reports whether Argo CD deletes the Application's objects with it.
func (d *Deletion) Cascades() bool { return slices.ContainsFunc(d.Finalizers, DeletesObjects) }

// DeletesObjects reports whether a finalizer has Argo CD delete an Application's objects.
func DeletesObjects(finalizer string) bool { return strings.HasPrefix(finalizer, ResourcesFinalizer) }

// RunsHooks reports whether a finalizer has Argo CD run delete hooks.
func RunsHooks(finalizer string) bool {
	return strings.Contains(finalizer, argoFinalizers) && !DeletesObjects(finalizer)
}

// WithoutArgoCD returns the finalizers that neither delete objects nor run hooks.
func (d *Deletion) WithoutArgoCD() []string {
	return list.Where(d.Finalizers, func(finalizer string) bool { return !strings.Contains(finalizer, argoFinalizers) })
}

// WithoutHooks returns the finalizers that run no hooks.
func (d *Deletion) WithoutHooks() []string {
	return list.Where(d.Finalizers, func(finalizer string) bool { return !RunsHooks(finalizer) })
}

// IsSubjectOf reports whether a removal, which may be nil, still stands. It ends when the set's controller wipes the probe.
func (a *Application) IsSubjectOf(r *record.Removal) bool {
	return r != nil && r.UID == a.UID && (r.Probe == a.Probe || a.Deleting)
}

// Owners names the other Applications that Argo CD tracks some of this one's objects for.
func (a *Application) Owners() (owners []Name) {
	for _, shared := range a.Shared {
		owners = list.With(owners, ParseName(shared.Owner, cmp.Or(a.Home, a.Name.Namespace)))
	}
	return owners
}
