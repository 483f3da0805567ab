package observed

import (
	"cmp"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// IsSyncing reports whether a sync runs that is not one of the agent's repairs or prunes.
func (a *Application) IsSyncing() bool { return a.Operation.Active() && !a.Operation.IsRepairOrPrune() }

// Runs reports whether the last operation, running or not, is the one that the agent meant to start.
func (a *Application) Runs(intent *record.Intent) bool {
	return intent != nil && a.Operation != nil && a.Operation.Key == intent.ID
}

// IsWell is true of Suspended too, which Argo CD gives only if every other object is Healthy.
func (a *Application) IsWell() bool { return a.Health == rule.Healthy || a.Health == rule.Suspended }

// DesiresSources reports whether a sync of these sources pins nothing in them.
func (a *Application) DesiresSources(sources []change.Source) bool {
	return a.Desired.WithSources(sources).Equal(a.Desired)
}

// DeploysTo reports whether the spec still has the destination and the project of some inputs.
func (a *Application) DeploysTo(inputs change.Inputs) bool {
	return inputs.Destination == a.Desired.Destination && inputs.Project == a.Desired.Project
}

// CanDeploy is false where the spec has moved on from some inputs in a way that an operation cannot override.
func (a *Application) CanDeploy(inputs change.Inputs) bool {
	return a.DeploysTo(inputs) && (a.MultiSource || len(inputs.Sources) == 1)
}

// ClusterName is the name or the URL of the destination.
func (a *Application) ClusterName() string { return a.Desired.Destination.Cluster() }

// IsInCluster reports whether the Application deploys to the cluster that Argo CD runs in.
func (a *Application) IsInCluster() bool {
	return a.Desired.Destination.Server == "https://kubernetes.default.svc" || a.Desired.Destination.Name == "in-cluster"
}

// OtherOwner returns the Application that Argo CD may track an object for, unless it is this one. See isSurelyShared for the doubt.
func (a *Application) OtherOwner(object manifest.Object) string {
	for _, shared := range a.Shared {
		if shared.mayBe(object) && a.Renders(object) {
			return shared.Owner
		}
	}
	return ""
}

// NameObjects lists some of the Application's objects for a message, through its Filter.
func (a *Application) NameObjects(objects []manifest.Object) string {
	return manifest.Enumerate(a.Filter().Objects(objects))
}

// UnsyncableLists explains which of some objects an ignored field may keep a sync from changing, or returns "".
func (a *Application) UnsyncableLists(objects []manifest.Object) string {
	custom := list.Where(objects, func(object manifest.Object) bool { return !object.IsBuiltIn() })
	if len(custom) == 0 || len(a.Desired.Settings.Ignored) == 0 {
		return ""
	}
	return "Argo CD cannot sync a list of " + a.NameObjects(custom) + " while a field of its items is ignored; if one is, exclude the object instead"
}

// ExplainFailure adds to Argo CD's message about a failed sync the objects that it leaves out.
func (a *Application) ExplainFailure(message string) string {
	if hint := a.UnsyncableLists(a.OutOfSync); hint != "" && strings.Contains(message, "normalize target resources") {
		return message + "; " + hint
	}
	return cmp.Or(message, "Argo CD gives no cause")
}

// WasSyncedByAgent reports whether the last operation, or else the last entry of the history, is one of an agent's.
func (a *Application) WasSyncedByAgent() bool {
	if a.Operation != nil {
		return a.Operation.Purpose != ""
	}
	return len(a.History) > 0 && a.History[len(a.History)-1].By == AgentName
}
