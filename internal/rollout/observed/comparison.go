package observed

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

func (a *Application) readComparison(spec, status document.Document) {
	sync := status.Object("sync")
	a.Desired = change.Inputs{Sources: sourcesOf(spec, sync), Destination: destinationOf(spec), Project: spec.Text("project")}
	a.Desired.Settings = change.NewSettings(a.SyncOptions, a.NamespaceMetadata, spec.Objects("ignoreDifferences"))
	for _, condition := range status.Objects("conditions") {
		if shared, found := sharedObjectOf(condition); found {
			a.Shared, a.Home = append(a.Shared, shared), status.Text("controllerNamespace")
		}
		if condition.Text("type") == "SyncError" {
			a.SyncError = Brief(condition.Text("message"))
		}
		if slices.Contains([]string{"ComparisonError", "InvalidSpecError", "UnknownError"}, condition.Text("type")) {
			a.Error = Brief(condition.Text("message"))
		}
	}
	if len(a.Desired.Sources) == 0 && spec["sourceHydrator"] != nil {
		a.Error = "the agent cannot follow a sourceHydrator; use source or sources"
	} else if len(a.Desired.Sources) == 0 {
		a.Error = "the Application has neither source nor sources"
	}
	hasOutcome := a.Synced || sync.Text("status") == "OutOfSync"
	// Only a render gives the type of a source. The revision would not tell: Argo CD 3 reports the spec's in its place.
	rendered := status.Text("sourceType") != "" || len(status.List("sourceTypes")) > 0
	if a.Tools = status.Texts("sourceTypes"); !a.MultiSource {
		a.Tools = []string{status.Text("sourceType")}
	}
	a.ComparedLocally = hasOutcome && !rendered
	a.SpecCompared = sync.Object("comparedTo") != nil && describes(sync.Object("comparedTo"), spec)
	resolved := !slices.Contains(a.Desired.Revisions(), "")
	a.Compared = a.SpecCompared && a.Error == "" && hasOutcome && rendered && resolved
}

func describes(comparedTo, spec document.Document) bool {
	was, is := destinationOf(comparedTo), destinationOf(spec)
	// Argo CD may fill in the name of a cluster that is given by URL, and the reverse.
	sameCluster := (is.Server == "" || was.Server == is.Server) && (is.Name == "" || was.Name == is.Name)
	hydrated := spec["sourceHydrator"] != nil // Its source is not in the spec.
	return sameCluster && was.Namespace == is.Namespace && (hydrated || SameSources(comparedTo, spec))
}

// SameSources reports whether two parts of an Application, such as its spec and a sync's result, have the same sources.
func SameSources(a, b document.Document) bool {
	return slices.EqualFunc(document.SourcesOf(a), document.SourcesOf(b), sameSource)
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
