package observed

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const generatePathsAnnotation = "argocd.argoproj.io/manifest-generate-paths"

// Application is an Application's spec and status.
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
	// ReusesRenders is true where manifest-generate-paths lets Argo CD pass the render of one revision off as another's.
	ReusesRenders bool
	// HardRefresh is a resourceVersion at which a hard refresh was requested. A cache keeps the latest that it has seen.
	HardRefresh string

	// Compared is true if the status is about the present spec. Only then has Target its
	// revisions, and do the other fields of this group mean anything.
	Compared   bool
	Desired    change.Inputs
	ComparedAt time.Time
	// ComparedLocally is true if Argo CD has compared with the manifests of the last operation, and not with the sources.
	ComparedLocally bool
	Synced          bool
	Health          rule.Health
	// HealthChangedAt is zero where Argo CD does not report it.
	HealthChangedAt time.Time
	// OutOfSync lists the target's objects that differ from the cluster or are missing there.
	OutOfSync []rule.Object
	// LeftOver lists the live objects that the target does not have.
	LeftOver []rule.Object
	// Shared lists the objects that Argo CD tracks for another Application.
	Shared []SharedObject
	// Objects has a hash of each of the target's objects.
	Objects []uint32
	// Absent is true if none of the target's objects exists.
	Absent bool
	// RendersNothing is true if objects exist, and the target has none.
	RendersNothing bool

	// Operation is the running or the last operation, or nil.
	Operation *Operation
	// History has the last two full syncs that succeeded, oldest first.
	History []HistoryEntry
}

// ApplicationOf reads an Application.
func ApplicationOf(object document.Document) *Application {
	spec, status := object.Object("spec"), object.Object("status")
	a := &Application{
		Meta:            metaOf(object, document.RefreshAnnotation),
		Fingerprint:     document.Digest(spec, object.Get("metadata", "labels"), object.Annotation(policy.DependsOnAnnotation)),
		AutoSync:        object.AutoSync() != nil,
		MultiSource:     len(spec.List("sources")) > 0,
		SyncOptions:     spec.Texts("syncPolicy", "syncOptions"),
		Retry:           spec.Object("syncPolicy", "retry"),
		ReusesRenders:   object.Annotation(generatePathsAnnotation) != "",
		ComparedAt:      timeAt(status, "reconciledAt"),
		Synced:          status.Text("sync", "status") == "Synced",
		Health:          rule.Health(status.Text("health", "status")),
		HealthChangedAt: timeAt(status, "health", "lastTransitionTime"),
		Operation:       operationOf(object),
		History:         historyOf(status),
	}
	for _, owner := range object.Objects("metadata", "ownerReferences") {
		if owner.Kind() == document.KindApplicationSet {
			a.Set, a.SetUID, a.Policy = owner.Text("name"), owner.Text("uid"), ""
		}
	}
	for required := range strings.SplitSeq(object.Annotation(policy.DependsOnAnnotation), ",") {
		if required = strings.TrimSpace(required); required != "" {
			a.DependsOn = append(a.DependsOn, ParseName(required, a.Name.Namespace))
		}
	}
	if object.Annotation(document.RefreshAnnotation) == "hard" {
		a.HardRefresh = a.ResourceVersion
	}
	a.readComparison(spec, status)
	a.restoreNulls()
	a.readResources(status.Objects("resources"))
	return a
}

// Owner names the target that the Application belongs to: its set, or itself.
func (a *Application) Owner() Ref {
	if a.Set == "" {
		return Ref{Name: a.Name}
	}
	return Ref{Name: Name{a.Name.Namespace, a.Set}, IsSet: true}
}

func (a *Application) readComparison(spec, status document.Document) {
	sync := status.Object("sync")
	a.Desired = change.Inputs{Sources: sourcesOf(spec, sync), Destination: destinationOf(spec), Project: spec.Text("project")}
	a.Desired.Settings = change.NewSettings(a.SyncOptions, spec.Object("syncPolicy", "managedNamespaceMetadata"), spec.Objects("ignoreDifferences"))
	for _, condition := range status.Objects("conditions") {
		if shared, found := sharedObjectOf(condition); found {
			a.Shared = append(a.Shared, shared)
		}
		if slices.Contains([]string{"ComparisonError", "InvalidSpecError", "UnknownError"}, condition.Text("type")) {
			a.Error = Brief(condition.Text("message"))
		}
	}
	if len(a.Desired.Sources) == 0 {
		a.Error = "the Application has neither source nor sources"
	}
	hasOutcome := a.Synced || sync.Text("status") == "OutOfSync"
	// Only a render gives the type of a source. The revision would not tell: Argo CD 3 reports the spec's in its place.
	rendered := status.Text("sourceType") != "" || len(status.List("sourceTypes")) > 0
	a.ComparedLocally = hasOutcome && !rendered
	a.Compared = a.Error == "" && hasOutcome && rendered && !slices.Contains(a.Desired.Revisions(), "") && describes(sync.Object("comparedTo"), spec)
}

func describes(comparedTo, spec document.Document) bool {
	was, is := destinationOf(comparedTo), destinationOf(spec)
	// Argo CD may fill in the name of a cluster that is given by URL, and the reverse.
	sameCluster := (is.Server == "" || was.Server == is.Server) && (is.Name == "" || was.Name == is.Name)
	return sameCluster && was.Namespace == is.Namespace &&
		slices.EqualFunc(document.SourcesOf(comparedTo), document.SourcesOf(spec), sameSource)
}

func sameSource(a, b document.Document) bool {
	return document.Equal(withoutNulls(map[string]any(document.CanonicalSource(a))), withoutNulls(map[string]any(document.CanonicalSource(b))))
}

// restoreNulls gives past syncs the spec's settings where they differ from them only by what a status cannot hold.
func (a *Application) restoreNulls() {
	restore := func(sources []change.Source) {
		for i, wanted := range a.Desired.Sources {
			if len(sources) != len(a.Desired.Sources) || sources[i].Inline == wanted.Inline {
				continue
			}
			withSpecs := sources[i]
			if withSpecs.Inline = wanted.Inline; sameSource(sources[i].Document(), withSpecs.Document()) {
				sources[i] = withSpecs
			}
		}
	}
	if a.Operation != nil {
		restore(a.Operation.Sources)
	}
	for _, deployment := range a.History {
		restore(deployment.Sources)
	}
}

// withoutNulls edits value. Argo CD writes status by merge patch, which loses the nulls in valuesObject.
func withoutNulls(value any) any {
	object, _ := value.(map[string]any)
	for key, item := range object {
		if withoutNulls(item) == nil {
			delete(object, key)
		}
	}
	list, _ := value.([]any)
	for _, item := range list {
		withoutNulls(item)
	}
	return value
}

// sourcesOf joins the sources that one part of an Application lists with the revisions that another does.
func sourcesOf(holder, resolved document.Document) []change.Source {
	revisions := resolved.Texts("revisions")
	if len(holder.List("sources")) == 0 {
		revisions = []string{resolved.Text("revision")}
	}
	written := document.SourcesOf(holder)
	if len(revisions) != len(written) {
		revisions = make([]string, len(written))
	}
	var sources []change.Source
	for i, source := range written {
		sources = append(sources, change.NewSource(source, revisions[i]))
	}
	return sources
}

func destinationOf(holder document.Document) change.Destination {
	d := holder.Object("destination")
	return change.Destination{Server: d.Text("server"), Name: d.Text("name"), Namespace: d.Text("namespace")}
}

func objectOf(entry document.Document) rule.Object {
	// A fleet repeats these many times over, so they share their bytes.
	shared := func(key string) string { return unique.Make(entry.Text(key)).Value() }
	return rule.Object{Group: shared("group"), Kind: shared("kind"), Namespace: shared("namespace"), Name: entry.Text("name")}
}

// quotedCommand matches a command line in an error. It is long, comes before the cause, and may have Helm values.
var quotedCommand = regexp.MustCompile("`([^` ]+ [^` ]+) [^`]*`")

// Brief keeps the start of one of Argo CD's messages, which can run to pages.
func Brief(message string) string {
	const limit = 300
	message, _, _ = strings.Cut(quotedCommand.ReplaceAllString(message, "`$1 ...`"), "\n")
	if len(message) > limit {
		return strings.ToValidUTF8(message[:limit], "") + "..."
	}
	return message
}
