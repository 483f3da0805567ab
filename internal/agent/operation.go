package agent

import (
	"cmp"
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
	if intent.FromSnapshot {
		sync["manifests"] = append(slices.Clip(manifests), placeholder(intent))
	}
	if sources := intent.Inputs.Sources; application.MultiSource || len(sources) > 1 {
		for _, source := range sources {
			sync["sources"], sync["revisions"] = append(sync.List("sources"), pin(application, intent, source)), append(sync.List("revisions"), source.Revision)
		}
	} else {
		sync["source"], sync["revision"] = pin(application, intent, sources[0]), sources[0].Revision
	}
	// Auto-sync holds nothing back. Without sources, every release applies the render that it compares with.
	if intent.Purpose == record.Repair && application.AutoSync {
		delete(sync, "source")
		delete(sync, "sources")
	}
	operation["sync"] = sync
	return operation
}

// placeholder is a manifest that a repair sends along and does not apply. Argo CD compares with a repair's manifests until
// its result is replaced. Should no agent be left to do that, this one keeps the Application OutOfSync, and so auto-sync does.
func placeholder(intent record.Intent) string {
	namespace := cmp.Or(intent.Objects[0].Namespace, intent.Inputs.Destination.Namespace, "default")
	metadata := map[string]any{"name": "argosync-repair-in-progress", "namespace": namespace}
	return string(document.Document{"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}.JSON())
}

// pin writes one source of an operation. Sources that are desired anyway stay as the spec has them, so that the sync
// applies the render that Argo CD compares with.
func pin(application *observed.Application, intent record.Intent, source change.Source) document.Document {
	// The name also keeps auto-sync from taking a repair from the snapshot for its own try at these sources.
	if intent.FromSnapshot || intent.OwnRender {
		return change.Uncached(source.Document(), intent.ID)
	}
	isDesired := application.Desired.WithSources(intent.Inputs.Sources).Equal(application.Desired)
	// With manifest-generate-paths, Argo CD renames the cached render of the revisions that it reports to those that a sync asks for.
	// A chart's exact version keeps it from that only where nothing else differs, and never for an oci:// source.
	mayBeRenamed := application.ReusesRenders && (!isDesired || source.IsOCI())
	// A hard refresh leaves the cached renders of other revisions as they were. Argo CD 2.14 keeps a pinned ref's apart too.
	mayBeStale := intent.Purpose == record.Rollout && intent.Inputs.Render != "" && (!isDesired || intent.Inputs.HasRef())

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
	if intent.TakesOver {
		options = without(options, "FailOnSharedResource")
	}
	holdsMetadata := application.NamespaceMetadata != nil && !application.SyncsNamespaceAs(intent.Inputs.Settings)
	if !intent.CreatesNamespace && (intent.Purpose.IsRepairOrPrune() || holdsMetadata) {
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
