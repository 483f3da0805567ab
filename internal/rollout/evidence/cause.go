package evidence

import (
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const (
	// SlowAfter is how long a sync or its objects may take before the agent asks what they wait for.
	SlowAfter = 10 * time.Second
	// The cause of bad health is looked up again this often: while a rollout waits for its outcome, and otherwise.
	causeInterval     = 10 * time.Second
	idleCauseInterval = time.Minute
)

// FindCause fills in which object keeps an idle Application from being Healthy. Argo CD 3 has that only in the resource tree.
func FindCause(f *Facts, syncs *record.Syncs, results *record.Results) (needs Needs) {
	needs.Add(f.askCause(syncs, results))
	return append(needs, f.followCRD()...)
}

func (f *Facts) askCause(syncs *record.Syncs, results *record.Results) Need {
	f.Cause = observed.Cause{Health: f.Health}
	if f.Health == rule.Healthy || f.Health == rule.Missing || f.Health == "" {
		return Causes.Forget(f)
	}
	if f.Mode.Offline || f.IsSyncing() || f.Error != "" {
		return nil
	}
	if op := f.Operation; op != nil && f.Health == rule.Progressing && !results.Unhealthy.Blocks() {
		if slowAt := op.FinishedAt.Add(SlowAfter); f.Now.Before(slowAt) {
			return WakeAt(slowAt)
		}
	}
	every := idleCauseInterval
	if isOutcomeOpen(syncs, results) && f.Health != rule.Suspended {
		every = causeInterval
	}
	tree, need := Causes.Ask(f, syncs.Attempt.Key+string(f.Health), every, nil)
	if f.CauseAwaited = !tree.Arrived; tree.Arrived {
		f.Cause = f.CauseIn(tree.Answer)
	}
	return need
}
