package agent

import (
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/change"
	"github.com/argosync/terraform-provider-argosync/internal/document"
	"github.com/argosync/terraform-provider-argosync/internal/observed"
	"github.com/argosync/terraform-provider-argosync/internal/record"
)

const (
	// autoSyncRetries is the limit that auto-sync uses when the spec has none.
	autoSyncRetries = 5
	outOfSyncOnly   = "ApplyOutOfSyncOnly"
)

// operationFor writes an intent as Argo CD's operation field. An operation inherits nothing from the spec,
// and names every source with its revision so that no later edit or commit can slip in.
func operationFor(application *observed.Application, intent record.Intent, prune bool) document.Document {
	operation := document.Document{}
	operation.Set(observed.AgentName, "initiatedBy", "username")
	if intent.Purpose != record.Rollback { // Sync windows take the rest for a person's.
		operation.Set(true, "initiatedBy", "automated")
	}
	operation.Append(map[string]any{"name": observed.AgentName, "value": string(intent.Purpose) + " " + intent.ID}, "info")
	if intent.Summary != "" {
		operation.Append(map[string]any{"name": "Reason", "value": intent.Summary}, "info")
	}

	sync, sources, options := document.Document{}, intent.Inputs.Sources, application.SyncOptions
	if intent.Purpose != record.Rollout || !intent.Inputs.Equal(application.Target) {
		// Argo CD 2.14 can judge by the diff of the spec, and then skips what differs only from the pinned inputs.
		options = without(options, outOfSyncOnly)
	}
	switch intent.Purpose {
	case record.Rollout, record.Rollback:
		sync["prune"], operation["retry"] = prune, retryOf(application)
	case record.Rehearsal:
		sync["prune"], sync["dryRun"] = true, true
	case record.Probe:
		sync["dryRun"], options = true, append(without(options, "CreateNamespace"), outOfSyncOnly+"=true")
		sources = againstDiffCache(application, intent.Inputs)
	case record.Repair:
		sync["resources"] = intent.Objects
	}
	if intent.Purpose.IsErrand() {
		sync.Set(map[string]any{}, "syncStrategy", "apply") // It runs no hooks.
	}
	if len(options) > 0 {
		sync["syncOptions"] = options
	}
	if application.MultiSource || len(sources) > 1 {
		for _, source := range sources {
			sync["sources"], sync["revisions"] = append(sync.List("sources"), source.Document()), append(sync.List("revisions"), source.Revision)
		}
	} else {
		sync["source"], sync["revision"] = sources[0].Document(), sources[0].Revision
	}
	operation["sync"] = sync
	return operation
}

// retryOf drops refresh, which would move a retry on to the newest revision, held or not.
func retryOf(application *observed.Application) document.Document {
	if application.Retry == nil {
		return document.Document{"limit": autoSyncRetries}
	}
	retry := application.Retry.Clone()
	delete(retry, "refresh")
	return retry
}

// againstDiffCache repeats a source where Argo CD 2.14 would answer a probe from the cached diff of the spec:
// the destination is given by name, and the revisions are the spec's. A repeated source renders the same objects.
func againstDiffCache(application *observed.Application, inputs change.Inputs) []change.Source {
	i := slices.IndexFunc(inputs.Sources, func(s change.Source) bool { return s.Path != "" || s.Ref == "" })
	if i < 0 || inputs.Destination.Name == "" || !slices.Equal(inputs.Revisions(), application.Target.Revisions()) {
		return inputs.Sources
	}
	repeated := inputs.Sources[i]
	repeated.Ref = ""
	return slices.Insert(slices.Clone(inputs.Sources), i, repeated)
}

func without(options []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(options), func(option string) bool { return strings.HasPrefix(option, name+"=") })
}
