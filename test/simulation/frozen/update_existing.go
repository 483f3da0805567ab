package frozen

import (
	"fmt"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Behind Missing, a change of health changes no status. So the tree is read every existingInterval
// for eagerFor after a sync, and then as often as findCause reads it.
const (
	existingInterval = 2 * time.Second
	eagerFor         = time.Minute
)

const awaitingTree = "waiting for Argo CD to say which of its objects exist"

// findExisting corrects the Application's health and absence by its resource tree, where the status may be misleading.
func (u update) findExisting() {
	r, isMissing := &u.record, u.Health == rule.Missing
	switch {
	case !u.MayBePartial || r.New || !isMissing && r.Baseline != nil:
		delete(u.memory.queries, Existing)
	case u.pass.Offline:
		if u.Absent && len(u.Objects) > 1 { // One may be missing, and the others someone else's.
			unsure := *u.Application
			unsure.Absent, u.Application = false, &unsure
		}
		if u.healthUnknown = isMissing && !u.Absent; u.healthUnknown {
			u.note("Argo CD before 3.4 says Missing if one object is, and the others cannot be checked because " + noAccount)
		}
	case !u.Compared || r.Attempt.Outcome == record.Running || r.Attempt.Outcome == record.Applied && !u.fresh:
		u.healthUnknown = isMissing
		delete(u.memory.queries, Existing)
	case u.readTree():
		u.followTree()
	}
}

// readTree reports whether there is an answer. An error stops only an Application that may be new: others can still take a fix.
func (u update) readTree() bool {
	isMissing := u.Health == rule.Missing
	response := u.pass.askExisting(u.app, idleCauseInterval)
	if response != nil && response.Err == nil {
		if u.Application = u.WithExisting(response.Health); isMissing && !u.Absent {
			u.healthOfExisting = u.Health
		}
		return true
	}
	if u.healthUnknown = true; response != nil {
		u.note(fmt.Sprintf("Argo CD does not say which objects exist: %v", response.Err))
	}
	if response == nil || u.record.Baseline == nil {
		u.fresh, u.adopting = false, because(status.Refreshing, awaitingTree)
	}
	return false
}

// followTree reads sooner while the outcome of a rollout is open.
func (u update) followTree() {
	r := &u.record
	if r.Attempt.Outcome != record.Applied && r.Unhealthy == nil || r.Failure != "" || u.isWell() {
		return
	}
	every := causeInterval
	if u.Operation != nil && u.now.Before(u.Operation.FinishedAt.Add(eagerFor)) {
		every = existingInterval
	}
	u.pass.askExisting(u.app, every)
}

// awaitsFirstTree holds back a first record, since distrustHistory asks only once whether the objects exist.
func (u update) awaitsFirstTree() bool {
	if !u.MayBePartial || u.pass.Offline || len(u.History) == 0 && u.Operation == nil || u.readTree() {
		return false
	}
	// The rest of the pass then leaves it alone, as it does any Application that has no record yet.
	uncompared := *u.Application
	uncompared.Compared = false
	u.Application, u.adopting = &uncompared, because(status.Refreshing, awaitingTree)
	return true
}

func (p *pass) askExisting(a *app, every time.Duration) *Response {
	return p.ask(a, Existing, a.record.Attempt.Key, every, nil)
}

// treeReadAt is when the health of its objects was asked for. It is for an Application that has healthOfExisting.
func (a *app) treeReadAt() time.Time {
	if response := a.memory.responseOn(Existing, a.record.Attempt.Key); response != nil {
		return response.at
	}
	return time.Time{}
}
