package apply

import (
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// A set's spec is all the manifest's. Its top-level metadata is shared with controllers, the
// agent and other tools, so the manifest owns only the entries that it names.

// keyedMetadata lists the shared fields that are maps.
var keyedMetadata = []string{"labels", "annotations"}

// ownedPart returns live without the metadata that want does not name.
func ownedPart(want, live document.Document) document.Document {
	owned := document.Document{"kind": want.Kind(), "spec": document.Plain(live["spec"]), "metadata": document.Plain(want["metadata"])}
	for _, field := range keyedMetadata {
		for key := range want.Object("metadata", field) {
			switch value := live.Get("metadata", field, key); {
			case key == document.SetRefreshAnnotation: // the controller consumes it
			case value == nil:
				owned.Delete("metadata", field, key)
			default:
				owned.Set(value, "metadata", field, key)
			}
		}
	}
	owned.Set(slices.DeleteFunc(finalizers(want), func(name string) bool { return !slices.Contains(finalizers(live), name) }), "metadata", "finalizers")
	return owned
}

// differences returns where live departs from want, in what want owns.
func differences(want, live document.Document) []manifest.Difference {
	var found []manifest.Difference
	for _, difference := range manifest.Differences(want, ownedPart(want, live)) {
		entries, isObject := difference.From.(map[string]any)
		if !isObject || len(difference.Path) != 2 || difference.Path[0].Key != "metadata" {
			found = append(found, difference)
			continue
		}
		// All of want's entries have gone, and the entries of others may remain.
		for _, key := range document.Keys(entries, nil) {
			found = append(found, manifest.Difference{Path: difference.Path.Key(key), From: entries[key], Removed: true})
		}
	}
	return found
}

// handEdits describes differences by place only, since a value may be a secret.
func handEdits(want, live document.Document) []string {
	edits := []string{}
	for _, difference := range differences(want, live) {
		verb := "changed"
		if difference.Added {
			verb = "added"
		} else if difference.Removed {
			verb = "removed"
		}
		edits = append(edits, difference.Path.String()+" was "+verb)
	}
	return edits
}

// withSharedMetadata returns want with what others have put in live's metadata. Entries that
// previous, the last manifest applied, had and want lacks are left out.
//
// The Argo CD API merges labels and annotations itself, so when merges is set they are
// not sent: ours might be stale.
func withSharedMetadata(want, previous, live document.Document, merges bool) document.Document {
	merged := want.Clone()
	merged.Set(live.Namespace(), "metadata", "namespace")
	if owners := live.Get("metadata", "ownerReferences"); owners != nil && want.Get("metadata", "ownerReferences") == nil {
		merged.Set(owners, "metadata", "ownerReferences")
	}
	for _, name := range finalizers(live) {
		if !slices.Contains(finalizers(previous), name) {
			merged.Append(name, "metadata", "finalizers")
		}
	}
	if merges {
		return merged
	}
	for _, field := range keyedMetadata {
		for key, value := range live.Object("metadata", field) {
			if want.Get("metadata", field, key) == nil && previous.Get("metadata", field, key) == nil {
				merged.Set(value, "metadata", field, key)
			}
		}
	}
	return merged
}

// leftovers warns of the entries that were taken out of the manifest and that live still has.
func leftovers(want, previous, live document.Document) problem.List {
	var left []string
	for _, field := range keyedMetadata {
		for _, key := range document.Keys(previous.Object("metadata", field), nil) {
			if want.Get("metadata", field, key) == nil && live.Get("metadata", field, key) != nil {
				left = append(left, problem.At("metadata", field, key).String())
			}
		}
	}
	for _, name := range finalizers(previous) {
		if !slices.Contains(finalizers(want), name) && slices.Contains(finalizers(live), name) {
			left = append(left, "the finalizer "+name)
		}
	}
	var problems problem.List
	if len(left) > 0 {
		problems.Warnf(problem.At("manifest"), "Metadata stays on the set",
			"The manifest no longer has %s, and the set still does: the Argo CD API cannot remove a set's own labels and annotations, "+
				"nor its finalizers before 3.1. Remove them with `kubectl -n %s edit applicationset %s`. With core = true, apply does it.",
			strings.Join(left, ", "), live.Namespace(), live.Name())
	}
	return problems
}

func finalizers(d document.Document) []string { return d.Texts("metadata", "finalizers") }
