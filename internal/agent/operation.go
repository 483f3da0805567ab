package agent

import (
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// autoSyncRetries is the limit that auto-sync uses when the spec has none.
const autoSyncRetries = 5

// operationFor writes an intent as Argo CD's operation field. An operation inherits nothing from the spec,
// and names every source with its revision so that no later edit or commit can slip in.
// manifests are those of a repair from the snapshot.
func operationFor(application *observed.Application, intent record.Intent, prune bool, manifests []string) document.Document {
	operation := document.Document{}
	operation.Set(observed.AgentName, "initiatedBy", "username")
	if intent.Purpose != record.Rollback { // Without automated, a sync window treats the operation as manual.
		operation.Set(true, "initiatedBy", "automated")
	}
	operation.Append(map[string]any{"name": observed.AgentName, "value": string(intent.Purpose) + " " + intent.ID}, "info")
	if intent.Summary != "" {
		operation.Append(map[string]any{"name": "Reason", "value": intent.Summary}, "info")
	}

	sync := document.Document{}
	if intent.Purpose.IsRepairOrPrune() {
		sync["resources"] = intent.Objects
		sync.Set(map[string]any{}, "syncStrategy", "apply") // It runs no hooks.
	}
	if intent.Purpose != record.Repair {
		sync["prune"], operation["retry"] = prune && !intent.DefersPruning, retryOf(application)
	}
	if options := optionsFor(application, intent); len(options) > 0 {
		sync["syncOptions"] = options
	}
	switch sources := intent.Inputs.Sources; {
	case intent.FromSnapshot:
		sync["manifests"] = manifests
		if !application.MultiSource {
			sync["revision"] = sources[0].Revision
		}
	case application.MultiSource || len(sources) > 1:
		for _, source := range sources {
			sync["sources"], sync["revisions"] = append(sync.List("sources"), pin(application, intent, source)), append(sync.List("revisions"), source.Revision)
		}
	default:
		sync["source"], sync["revision"] = pin(application, intent, sources[0]), sources[0].Revision
	}
	operation["sync"] = sync
	return operation
}

// pin writes one source of an operation. Sources that are desired anyway stay as the spec has them, so that the sync
// applies the render that Argo CD compares with.
func pin(application *observed.Application, intent record.Intent, source change.Source) document.Document {
	isDesired := application.Desired.WithSources(intent.Inputs.Sources).Equal(application.Desired)
	// With manifest-generate-paths, Argo CD renames the cached render of the revisions that it reports to those that a sync asks for.
	// A chart's exact version keeps it from that only where nothing else differs, and never for an oci:// source.
	mayBeRenamed := application.ReusesRenders && (!isDesired || source.IsOCI())
	// A hard refresh leaves the cached renders of other revisions as they were. Argo CD 2.14 keeps a pinned ref's apart too.
	hasRef := slices.ContainsFunc(intent.Inputs.Sources, func(s change.Source) bool { return s.Ref != "" })
	mayBeStale := intent.Purpose == record.Rollout && intent.Inputs.Render != "" && (!isDesired || hasRef)

	if intent.Purpose == record.Repair || isDesired && !application.ReusesRenders && !mayBeStale {
		return source.Document()
	}
	if source.Chart != "" {
		source.TargetRevision = source.Revision
	}
	if mayBeRenamed || mayBeStale {
		return change.Uncached(source.Document(), intent.ID)
	}
	return source.Document()
}

func optionsFor(application *observed.Application, intent record.Intent) []string {
	options := intent.Inputs.Settings.Options
	if intent.Purpose != record.Rollout || !intent.Inputs.Equal(application.Desired) {
		// Argo CD 2.14 can judge by the diff of the spec, and then skips what differs only from the pinned inputs.
		options = without(options, "ApplyOutOfSyncOnly")
	}
	wanted := application.Desired.Settings.Namespace
	if intent.Purpose.IsRepairOrPrune() || wanted != "" && wanted != intent.Inputs.Settings.Namespace {
		options = without(options, "CreateNamespace") // It applies the spec's metadata to the Namespace.
	}
	// An ignored field is no drift, so a repair must leave it. Argo CD's own settings can ignore fields too.
	if slices.Contains(application.SyncOptions, change.RespectIgnored) || intent.Purpose == record.Repair {
		options = append(slices.Clip(options), change.RespectIgnored)
	}
	return options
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

func without(options []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(options), func(option string) bool { return strings.HasPrefix(option, name+"=") })
}
