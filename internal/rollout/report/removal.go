package report

import (
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/removal"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// shownObjects bounds the status. The record has more.
const shownObjects = 20

// StatusOfRemoval is StatusOf for an Application that is leaving.
func StatusOfRemoval(f *evidence.Facts, r removal.Result, memory *Memory) (status.Status, evidence.Needs) {
	why := r.Why
	overdue, needs := findOverdueWait(f, why, memory)
	if overdue != "" {
		why = why.Noting(overdue)
	}
	pending := status.PendingChange{Kinds: []rule.Change{rule.ChangeRemove}, Key: change.RemoveKey, Summary: removal.Summary, Held: r.State.Removal.IsHeld}
	if pending.Held {
		pending.Disposition = "Held"
	} else if r.Class != nil {
		pending.Classes = []string{r.Class.Name}
	}
	objects := r.Effect.Objects[:min(len(r.Effect.Objects), shownObjects)]
	return status.Status{
		Version: status.Version, Policy: f.PolicyDigest, Wave: f.WaveName, Group: f.Group, State: why.Reason.State(), Reason: why.Reason,
		Explanation: status.Explanation{Detail: why.Message, Notes: why.Notes, Next: why.Next}.Rendered(),
		Pending:     []status.PendingChange{pending}, Removal: &status.Removal{Objects: objects, More: r.Effect.Count - len(objects), Released: r.IsReleased, KeepsObjects: r.KeepsObjects},
		Unfinished: why.Reason.MayBeRolledOut(), Paused: f.Pause != nil && !f.Pause.OfLoss, Overdue: r.IsOverdue || overdue != "",
		Blocker: why.Blocker, Soak: why.Soak, Faults: status.Faults{NoAccount: f.Mode.Offline},
	}, needs
}

// OfRemoval returns the transitions of a removal's step.
func OfRemoval(f *evidence.Facts, r removal.Result) []Transition {
	switch {
	case r.Step == removal.EndSync:
		return []Transition{{Kind: Removed, Reason: "SyncTerminated", Message: "the Application is being deleted"}}
	case r.Step == removal.Delete && !f.Deleting:
		return []Transition{{Kind: Removed, Reason: "RemovalStarted", Message: r.Why.Message}}
	}
	return nil
}

// ProgressOfRemoval is ProgressOf for an Application that is leaving.
func ProgressOfRemoval(f *evidence.Facts, r removal.Result, shown status.Status) history.Leaver {
	stored := r.State.Removal
	leaver := history.Leaver{Removal: history.Removal{
		Name: f.Name.Name, Group: f.Group, Wave: f.WaveName, Cluster: f.ClusterName(), Reason: shown.Reason, Detail: shown.Detail,
		Effect: "with " + r.Effect.Describe(), StartedAt: stored.StartedAt, IsDrained: r.IsDrained,
	}, Approval: stored.Approval}
	if r.Effect.Count > 0 { // The deletion may stall, and a person may then keep them.
		leaver.Effect = "asking Argo CD to delete " + r.Effect.Describe()
	}
	if r.Class != nil {
		leaver.Class = r.Class.Name
	}
	return leaver
}
