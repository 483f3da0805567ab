package frozen

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// How often a running sync's objects are looked at, with and without a rule about them. Argo CD 3 announces no change of their health.
const (
	healthInterval  = 2 * time.Second
	awaitedInterval = 5 * time.Second
)

// askHealth returns the resource tree of a running operation, or nil while that is not needed or not to be had.
func (u update) askHealth() *Response {
	op := u.Operation
	switch {
	case op.Parked || op.Unconfirmed != "" || op.Phase == observed.Terminating || op.Purpose == record.Repair:
		return nil
	case timesObjects(u.policy()):
		return u.askTree(healthInterval)
	case len(op.Awaited()) == 0:
		return nil
	case shortestTimeout(u.policy()) != nil || u.hasPassed(op.StartedAt.Add(slowAfter)):
		return u.askTree(awaitedInterval)
	}
	return nil
}

func (u update) askTree(every time.Duration) *Response {
	trouble := noAccount
	if !u.pass.Offline {
		response := u.pass.ask(u.app, Health, u.Operation.Key, every, nil)
		if response == nil || response.Err == nil {
			return response
		}
		trouble = fmt.Sprintf("Argo CD does not answer: %v", response.Err)
	}
	if timesObjects(u.policy()) {
		u.note("only hooks are timed, because " + trouble)
	}
	return nil
}

// findAwaited picks the object that a running operation waits for: one that is not Suspended, if there is any.
func (u update) findAwaited(tree *Response) {
	op := u.Operation
	objects := op.Awaited()
	if len(objects) == 0 || op.Parked || op.Unconfirmed != "" {
		return
	}
	if tree == nil {
		// The Application's own health leaves hooks out.
		u.suspended = u.Health == rule.Suspended && !op.AwaitsHook() || !u.record.Timers.ParkedSince.IsZero() && u.isAboutToLearnHealth()
	}
	var causes []observed.Cause
	for _, object := range objects {
		causes = append(causes, u.causeAt(object, tree))
	}
	stuck := slices.IndexFunc(causes, func(c observed.Cause) bool { return c.Health != rule.Suspended && c.Health != rule.Healthy })
	suspended := slices.IndexFunc(causes, func(c observed.Cause) bool { return c.Health == rule.Suspended })
	if stuck < 0 && suspended >= 0 {
		u.awaited, u.suspended = &causes[suspended], true
	} else {
		u.awaited = &causes[max(0, stuck)]
	}
}

// isAboutToLearnHealth is true after a restart, for the moment until the first response.
func (a *app) isAboutToLearnHealth() bool {
	asked := a.memory.queries[Health]
	return asked != nil && asked.response == nil
}

func (a *app) causeAt(object manifest.Object, tree *Response) observed.Cause {
	if tree == nil {
		return a.CauseAt(object, nil)
	}
	return a.CauseAt(object, tree.Health)
}

func describeAwaited(cause observed.Cause) string {
	return strings.TrimSuffix(cause.Object.String()+": "+cause.Message, ": ")
}
