package observed

import (
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/conceal"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const generatePathsAnnotation = "argocd.argoproj.io/manifest-generate-paths"

// Application is an Application's spec and status. The messages in it have passed its Filter, and the names of objects have not.
type Application struct {
	Meta
	// Set and SetUID identify the owner of a generated Application.
	Set, SetUID string
	DependsOn   []Name
	// Fingerprint changes with anything that the owning set writes.
	Fingerprint string

	AutoSync    bool
	MultiSource bool
	SyncOptions []string
	Retry       document.Document
	// NamespaceMetadata is the spec's managedNamespaceMetadata, or nil.
	NamespaceMetadata document.Document
	// Unannotated is true if the Application has no map of annotations to add one to.
	Unannotated bool
	// ReusesRenders is true where manifest-generate-paths lets Argo CD pass the render of one revision off as another's.
	ReusesRenders bool
	// HardRefresh is a resourceVersion at which a hard refresh was requested. A cache keeps the latest that it has seen.
	HardRefresh string

	// SpecCompared is true once Argo CD has tried to compare the present spec, with whatever outcome.
	SpecCompared bool
	// Compared is true if it has also rendered the sources. Only then has Desired its
	// revisions, and do the other fields of this group mean anything.
	Compared   bool
	Desired    change.Inputs
	ComparedAt time.Time
	// Tools has the tool that has rendered each source, such as Helm or Plugin.
	Tools []string
	// ComparedLocally is true if Argo CD has compared with the manifests of the last operation, and not with the sources.
	ComparedLocally bool
	Synced          bool
	Health          rule.Health
	// SyncError is why auto-sync starts no sync.
	SyncError string
	// HealthChangedAt is zero where Argo CD does not report it.
	HealthChangedAt time.Time
	// OutOfSync lists the desired objects that differ from the cluster or are missing there.
	OutOfSync []manifest.Object
	// LeftOver lists the live objects that are not desired.
	LeftOver []manifest.Object
	// Shared lists the objects that Argo CD tracks for another Application.
	Shared []SharedObject
	// Home is Argo CD's own namespace, which it leaves out of the names of those. It is known only if there are any.
	Home string
	// Objects has a hash of each of the desired objects.
	Objects []uint32
	// Namespaces are those of its objects, desired or left over.
	Namespaces []string
	// HasCRD is true if one of them is a CustomResourceDefinition.
	HasCRD bool
	// Absent is true if none of the desired objects exists.
	Absent bool
	// MayBePartial is true where the status cannot say which objects exist, so that Health and Absent are right only
	// from Argo CD 3.4 on. See WithExisting.
	MayBePartial bool
	// RendersNothing is true if objects exist, and none is desired.
	RendersNothing bool

	// Probe and Drain are the annotations that the set's controller wipes while it generates the Application.
	Probe, Drain string
	// Deletion is known only of one that has a probe or is being deleted, and is otherwise nil.
	Deletion *Deletion

	// Operation is the running or the last operation, or nil.
	Operation *Operation
	// History has the last two full syncs that succeeded, oldest first.
	History []HistoryEntry

	filter *conceal.Filter
}

// ApplicationOf reads an Application.
func ApplicationOf(object document.Document) *Application {
	spec, status := object.Object("spec"), object.Object("status")
	a := &Application{
		Meta:              metaOf(object, document.RefreshAnnotation),
		Fingerprint:       document.Digest(spec, object.Get("metadata", "labels"), object.Annotation(policy.DependsOnAnnotation)),
		AutoSync:          object.AutoSync() != nil,
		MultiSource:       len(spec.List("sources")) > 0,
		SyncOptions:       spec.Texts("syncPolicy", "syncOptions"),
		Retry:             spec.Object("syncPolicy", "retry"),
		NamespaceMetadata: spec.Object("syncPolicy", "managedNamespaceMetadata"),
		Unannotated:       object.Object("metadata", "annotations") == nil,
		ReusesRenders:     object.Annotation(generatePathsAnnotation) != "",
		ComparedAt:        timeAt(status, "reconciledAt"),
		Synced:            status.Text("sync", "status") == "Synced",
		Health:            rule.Health(status.Text("health", "status")),
		HealthChangedAt:   timeAt(status, "health", "lastTransitionTime"),
		Probe:             object.Annotation(policy.ProbeAnnotation),
		Drain:             object.Annotation(policy.DrainAnnotation),
		Operation:         operationOf(object),
		History:           historyOf(status),
	}
	if owner := setReferenceOf(object); owner != nil {
		a.Set, a.SetUID, a.Policy = owner.Text("name"), owner.Text("uid"), ""
	}
	for required := range strings.SplitSeq(object.Annotation(policy.DependsOnAnnotation), ",") {
		// One more than the limit shows that there are too many.
		if required = strings.TrimSpace(required); required != "" && len(a.DependsOn) <= MaxRequirements {
			a.DependsOn = append(a.DependsOn, ParseName(required, a.Name.Namespace))
		}
	}
	if object.Annotation(document.RefreshAnnotation) == "hard" {
		a.HardRefresh = a.ResourceVersion
	}
	a.readComparison(spec, status)
	a.restoreNulls()
	a.readResources(status.Objects("resources"))
	a.filterMessages(status)
	if a.Probe != "" || a.Deleting {
		a.Deletion = a.DeletionOf(object)
	}
	return a
}

// SyncsNamespaceAs reports whether a sync with CreateNamespace would apply the namespace metadata of those settings.
// Argo CD takes that from the spec, whatever options the spec has.
func (a *Application) SyncsNamespaceAs(settings change.Settings) bool {
	return change.NamespaceDigest(a.NamespaceMetadata) == settings.Namespace
}

// Owner names the target that the Application belongs to: its set, or itself.
func (a *Application) Owner() Ref {
	if a.Set == "" {
		return Ref{Name: a.Name}
	}
	return Ref{Name: Name{a.Name.Namespace, a.Set}, IsSet: true}
}

// OwnerOf is Owner for an Application of which nothing else is needed.
func OwnerOf(object document.Document) Ref {
	return (&Application{Meta: Meta{Name: RefTo(object).Name}, Set: setReferenceOf(object).Text("name")}).Owner()
}

func setReferenceOf(object document.Document) document.Document {
	for _, owner := range object.Objects("metadata", "ownerReferences") {
		if owner.Kind() == document.KindApplicationSet {
			return owner
		}
	}
	return nil
}
