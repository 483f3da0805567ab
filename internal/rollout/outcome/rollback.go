package outcome

import (
	"errors"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Why an Application cannot be rolled back.
var (
	// ErrOthersSync means that the agent does not start the syncs, so it cannot keep a change from coming back.
	ErrOthersSync = errors.New("the agent does not start the syncs")
	// ErrNothingGood means that no earlier good deployment is known, or none that a sync can bring back.
	ErrNothingGood = errors.New("no earlier good deployment is known")
	// ErrRolledBack means that the last sync was a rollback, so another must say where it goes.
	ErrRolledBack = errors.New("its last change is rolled back already")
	// ErrSpecMoved means that the spec has changed in a way that an operation cannot override.
	ErrSpecMoved = errors.New("cannot roll back across a change of destination, project or source list")
)

// Rollback goes from the inputs that it rejects to those that it deploys.
type Rollback struct{ From, To change.Inputs }

// RollbackOf says whether an Application can be rolled back under a policy, which may be nil, and to what.
// The agent and `argosync rollback` both ask here. The Rollback is filled in for ErrSpecMoved too.
func RollbackOf(p *policy.Policy, past Past, wish record.Wish) (Rollback, error) {
	if p == nil || !p.AgentSyncs() {
		return Rollback{}, ErrOthersSync
	}
	from, attempt := past.Syncs.Tried(), &past.Syncs.Attempt
	if from == nil || past.Syncs.New || wish.To == "" && isOnlyRender(attempt.Changes) {
		return Rollback{}, ErrNothingGood
	}
	switch {
	case attempt.Purpose != record.Rollback || wish.To != "":
	case attempt.HasFailed():
		return Rollback{*from, attempt.Inputs}.checked(past.Application)
	case attempt.Unfinished() || wish.Change == change.Key{}:
		return Rollback{}, ErrRolledBack
	}
	if wish.Change == attempt.BypassedKey { // It stands for all that a person's sync has brought.
		wish.Change = change.Key{}
	}
	if wish.Change.Part == change.ChartVersion && !slices.Contains(from.Marks(), wish.Change.Mark()) {
		return Rollback{}, ErrRolledBack
	}
	isLast := true
	for good := range past.Good() {
		// No sync can bring back what it takes from the spec, or an earlier render of the same inputs.
		good.Settings.Namespace, good.Settings.Ignored, good.Render = from.Settings.Namespace, from.Settings.Ignored, from.Render
		if good.Equal(*from) {
			continue
		}
		if to, fits := wayBack(*from, good, wish, isLast); fits {
			return Rollback{*from, to}.checked(past.Application)
		}
		isLast = false
	}
	return Rollback{}, ErrNothingGood
}

func (r Rollback) checked(application *observed.Application) (Rollback, error) {
	if !application.CanDeploy(r.To) {
		return r, ErrSpecMoved
	}
	return r, nil
}

// isOnlyRender is true of a sync that no other can take back, since the inputs before it were the same.
func isOnlyRender(changes record.Changes) bool {
	return len(changes) > 0 && !slices.ContainsFunc(changes, func(c record.Change) bool { return c.Key.Part != change.Content })
}

// wayBack returns what to deploy of a good deployment, if that is what a person has wished for. isLast is false if a later
// good one has the change to take back: the changes since that one then stay.
func wayBack(from, good change.Inputs, wish record.Wish, isLast bool) (to change.Inputs, fits bool) {
	switch {
	case wish.To != "":
		return good, good.HasRevision(wish.To)
	case wish.Change == change.Key{}:
		return good, true
	}
	undone := list.Where(change.Diff(good, from, nil), func(c change.Change) bool { return c.Key().Subject() == wish.Change.Subject() })
	if isLast || slices.ContainsFunc(undone, change.Change.BringsAll) {
		return good, len(undone) > 0
	}
	return change.Pin(from, undone), len(undone) > 0
}
