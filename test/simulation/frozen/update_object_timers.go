package frozen

import (
	"fmt"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/policy"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// timeObjects runs a timer for each object that has a timed status, and returns the cause if one has run out.
func (u update) timeObjects(tree *Response) *record.Termination {
	if !timesObjects(u.policy()) {
		return nil
	}
	op, timers := u.Operation, &u.record.Timers
	var running []record.ObjectTimer
	for _, object := range objectStatuses(op, tree, timers.Objects) {
		if _, limit := limitFor(u.app, object.Object, object.Status); limit > 0 {
			timer := record.ObjectTimer{Object: object.Object, Status: object.Status, Since: u.now}
			isSame := func(other record.ObjectTimer) bool {
				return other.Object == timer.Object && other.Status == timer.Status
			}
			if i := slices.IndexFunc(timers.Objects, isSame); i >= 0 {
				timer.Since = timers.Objects[i].Since
			}
			running = append(running, timer)
		}
	}
	if tree == nil { // The timers that only the tree can confirm keep their time.
		running = append(running, where(timers.Objects, func(c record.ObjectTimer) bool { return !isHook(op, c.Object) })...)
	}
	timers.Operation, timers.Objects = op.Key, running

	for _, timer := range running {
		name, limit := limitFor(u.app, timer.Object, timer.Status)
		deadline := timer.Since.Add(limit)
		if limit == 0 {
			continue
		}
		if u.now.Before(deadline) {
			u.pass.wakeAt(deadline)
			continue
		}
		hookRuns := isHook(op, timer.Object) && timer.Status == rule.Progressing
		seenSinceDeadline := tree != nil && !tree.at.Before(deadline)
		if !hookRuns && !seenSinceDeadline {
			if tree != nil {
				u.askTree(time.Nanosecond)
			}
			continue
		}
		after := u.now.Sub(timer.Since).Truncate(time.Second)
		cause := u.causeAt(timer.Object, tree)
		message := fmt.Sprintf("rule %q ended the sync: %s was %s for %s", name, cause.Object, timer.Status, after)
		if own := cause.Message; own != "" {
			message += ": " + own
		}
		return &record.Termination{Outcome: record.TimedOut, Rule: name, Object: cause.Object, After: after, Message: message}
	}
	return nil
}

func timesObjects(p *policy.Policy) bool {
	return slices.ContainsFunc(p.Terminations, func(t rule.TerminationRule) bool { return len(t.Resources) > 0 })
}

// objectStatuses lists what the sync has applied, and what has been created since it began, such as Pods.
// A hook that the sync waits for is Progressing unless the tree knows better.
func objectStatuses(op *observed.Operation, tree *Response, timed []record.ObjectTimer) []observed.ObjectHealth {
	var statuses []observed.ObjectHealth
	nodes := map[manifest.Object]rule.Health{}
	if tree != nil {
		for _, node := range tree.Health {
			nodes[node.Object] = node.Status
		}
	}
	applied := map[manifest.Object]bool{}
	for _, result := range op.Results {
		status, exists := nodes[result.Object]
		switch {
		case applied[result.Object] || result.Pruned:
			continue
		case result.Hook && result.Running && (status == "" || status == rule.Healthy):
			status = rule.Progressing
		case result.Hook && !result.Running && status == rule.Progressing:
			continue
		case tree != nil && !exists && !result.Hook:
			status = rule.Missing
		}
		applied[result.Object], statuses = true, append(statuses, observed.ObjectHealth{Object: result.Object, Status: status})
	}
	if tree != nil {
		statuses = append(statuses, where(tree.Health, func(node observed.ObjectHealth) bool {
			// A retry begins with no results, and must not restart a timer.
			isTimed := slices.ContainsFunc(timed, func(c record.ObjectTimer) bool { return c.Object == node.Object })
			return !applied[node.Object] && !isHook(op, node.Object) && (isTimed || !node.CreatedAt.Before(op.StartedAt))
		})...)
	}
	return statuses
}

func isHook(op *observed.Operation, object manifest.Object) bool {
	return slices.ContainsFunc(op.Results, func(r observed.Result) bool { return r.Hook && r.Object == object })
}

// limitFor returns the shortest timeout on an object's status, or zero, with the name of its rule.
func limitFor(a *app, object manifest.Object, status rule.Health) (name string, limit time.Duration) {
	for _, t := range a.policy().Terminations {
		for _, resource := range t.Resources {
			if resource.TimedStatus() == status && resource.Matches(object) && (limit == 0 || resource.Timeout.Value() < limit) {
				name, limit = t.Name, resource.Timeout.Value()
			}
		}
	}
	return name, limit
}
