package evidence

import (
	"fmt"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Argo CD 3.0 to 3.3 call a whole Application Missing if one object is, and a change of health behind that changes no
// status. So the tree is read every existingInterval for eagerFor after a sync, and then as often as FindCause reads it.
const (
	existingInterval = 2 * time.Second
	eagerFor         = time.Minute
)

// FindExisting corrects the Application's health and absence by its resource tree, where the status may be misleading.
// It also returns a note for the status, or "".
func FindExisting(f *Facts, syncs *record.Syncs, results *record.Results) (needs Needs, note string) {
	isMissing, outcome := f.Health == rule.Missing, syncs.Attempt.Outcome
	if isDeployed := !isMissing && syncs.Baseline != nil; isDeployed || !f.MayBePartial || syncs.New {
		needs.Add(Existing.Forget(f))
		return needs, ""
	}
	if f.Mode.Offline {
		return nil, f.doubtMissing()
	}
	if awaitsStatus := outcome == record.Applied && !f.Fresh; awaitsStatus || !f.Compared || outcome == record.Running {
		f.HealthUnknown = isMissing
		needs.Add(Existing.Forget(f))
		return needs, ""
	}
	isRead, need, note := f.readTree(syncs)
	if needs.Add(need); isRead && isOutcomeOpen(syncs, results) && !f.IsWell() {
		every := causeInterval
		if f.Operation != nil && f.Now.Before(f.Operation.FinishedAt.Add(eagerFor)) {
			every = existingInterval
		}
		needs.Add(AskExisting(f, &syncs.Attempt, every))
	}
	return needs, note
}

// isOutcomeOpen reports whether the Application's health has yet to show that its last sync has passed or failed.
func isOutcomeOpen(syncs *record.Syncs, results *record.Results) bool {
	return results.Failure == "" && (syncs.Attempt.Outcome == record.Applied || results.Unhealthy != nil)
}

// doubtMissing is all that an agent with no account can do. It returns a note, or "".
func (f *Facts) doubtMissing() string {
	if f.Absent && len(f.Objects) > 1 { // One may be missing, and the others someone else's.
		unsure := *f.Application
		unsure.Absent, f.Application = false, &unsure
	}
	if f.HealthUnknown = f.Health == rule.Missing && !f.Absent; f.HealthUnknown {
		return "Argo CD before 3.4 says Missing if one object is, and the others cannot be checked because " + NoAccount
	}
	return ""
}

// readTree applies the tree if there is one. An error stops only an Application that may be new: others can still take a fix.
func (f *Facts) readTree(syncs *record.Syncs) (isRead bool, need Need, note string) {
	isMissing := f.Health == rule.Missing
	tree, need := Existing.Ask(f, f.treeSubject(&syncs.Attempt), idleCauseInterval, nil)
	if tree.IsAnswered() {
		if f.Application = f.WithExisting(tree.Answer); isMissing && !f.Absent {
			f.HealthOfExisting = f.Health
		}
		return true, need, ""
	}
	if f.HealthUnknown = true; tree.Arrived {
		note = fmt.Sprintf("Argo CD does not say which objects exist: %v", tree.Err)
	}
	if !tree.Arrived || syncs.Baseline == nil {
		f.Fresh, f.AwaitsTree = false, true
	}
	return false, need, note
}

// FindExistingAtFirstSight is FindExisting for an idle Application that has no record of its own, since a first record
// asks only once whether the objects exist. Until the tree has come, the Application counts as not Compared.
func FindExistingAtFirstSight(f *Facts, earlier *record.Syncs) (need Need, note string) {
	if wasNeverSynced := len(f.History) == 0 && f.Operation == nil; wasNeverSynced || !f.MayBePartial || f.Mode.Offline {
		return nil, ""
	}
	isRead, need, note := f.readTree(earlier)
	if !isRead {
		uncompared := *f.Application
		uncompared.Compared = false
		f.Application, f.AwaitsTree = &uncompared, true
	}
	return need, note
}

// treeSubject changes with each sync, and with the destination, whose objects are others.
func (f *Facts) treeSubject(attempt *record.Attempt) string {
	return fmt.Sprint(attempt.Key, f.Desired.Destination)
}

// AskExisting is the need for a tree that is no older than every.
func AskExisting(f *Facts, attempt *record.Attempt, every time.Duration) Need {
	_, need := Existing.Ask(f, f.treeSubject(attempt), every, nil)
	return need
}

// TreeReadAt is when the health of the objects was asked for. It is for an Application that has HealthOfExisting.
func TreeReadAt(f *Facts, attempt *record.Attempt) time.Time {
	return Existing.Reply(f, f.treeSubject(attempt)).AskedAt
}
