package deployment

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// How often a running sync's objects are looked at, with and without a rule about them. Argo CD 3 announces no change of their health.
const (
	healthInterval  = 2 * time.Second
	awaitedInterval = 5 * time.Second
)

// DescribeAwaited names the Awaited object, with its own word if it has one.
func (t Timing) DescribeAwaited() string {
	return strings.TrimSuffix(t.Awaited.Object.String()+": "+t.Awaited.Message, ": ")
}

// treeInterval says how old the operation's resource tree may get. It is zero while the tree is not needed.
func (t *timer) treeInterval() time.Duration {
	op := t.Operation
	switch {
	case waitsForOthers(op) || op.Phase == observed.Terminating || op.Purpose == record.Repair:
		return 0
	case timesObjects(t.Policy):
		return healthInterval
	case len(op.Awaited()) == 0:
		return 0
	case t.Policy.ShortestTimeout() != nil || t.Needs.HasPassed(op.StartedAt.Add(evidence.SlowAfter), t.Now):
		return awaitedInterval
	}
	return 0
}

// askTree fills in the tree if it can be had, and reports whether a first response is on its way.
func (t *timer) askTree(every time.Duration) (isAwaited bool) {
	trouble := evidence.NoAccount
	if !t.Mode.Offline {
		reply, need := evidence.Health.Ask(t.Facts, t.Operation.Key, every, nil)
		if t.Needs.Add(need); reply.Err == nil {
			t.tree = reply
			return !reply.Arrived
		}
		trouble = fmt.Sprintf("Argo CD does not answer: %v", reply.Err)
	}
	if timesObjects(t.Policy) {
		t.Notes = append(t.Notes, "only hooks are timed, because "+trouble)
	}
	return false
}

// findAwaited picks the object that the operation waits for: one that is not Suspended, if there is any.
func (t *timer) findAwaited() {
	op, awaitsTree := t.Operation, evidence.Health.IsAwaited(t.Facts)
	if every := t.treeInterval(); every > 0 {
		awaitsTree = t.askTree(every)
	}
	objects := op.Awaited()
	if len(objects) == 0 || waitsForOthers(op) {
		return
	}
	if !t.tree.Arrived {
		// The Application's own health leaves hooks out. After a restart, a clock that was stopped stays so until the tree has come.
		t.Suspended = t.Health == rule.Suspended && !op.AwaitsHook() || awaitsTree && !t.timers.ParkedSince.IsZero()
	}
	var causes []observed.Cause
	for _, object := range objects {
		causes = append(causes, t.CauseAt(object, t.tree.Answer))
	}
	stuck := slices.IndexFunc(causes, func(c observed.Cause) bool { return c.Health != rule.Suspended && c.Health != rule.Healthy })
	suspended := slices.IndexFunc(causes, func(c observed.Cause) bool { return c.Health == rule.Suspended })
	if stuck < 0 && suspended >= 0 {
		t.Awaited, t.Suspended = &causes[suspended], true
	} else {
		t.Awaited = &causes[max(0, stuck)]
	}
}
