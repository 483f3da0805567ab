package deployment

import (
	"fmt"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// timeObjects runs a timer for each object that has a timed status, and returns the cause if one has run out.
func (t *timer) timeObjects() *record.Termination {
	if !timesObjects(t.Policy) {
		return nil
	}
	t.timers.Operation, t.timers.Objects = t.Operation.Key, t.runningTimers()
	for _, running := range t.timers.Objects {
		name, limit := limitFor(t.Policy, running.Object, running.Status)
		deadline := running.Since.Add(limit)
		if limit == 0 || !t.Needs.HasPassed(deadline, t.Now) || !t.isConfirmed(running, deadline) {
			continue
		}
		after, cause := t.Now.Sub(running.Since).Truncate(time.Second), t.CauseAt(running.Object, t.tree.Answer)
		message := fmt.Sprintf("rule %q ended the sync: %s was %s for %s", name, cause.Object, running.Status, after)
		if cause.Message != "" {
			message += ": " + cause.Message
		}
		return &record.Termination{Outcome: record.TimedOut, Rule: name, Object: cause.Object, After: after, Message: message}
	}
	return nil
}

// isConfirmed reports whether an object is seen to have had its status at the deadline, and asks for that if not.
func (t *timer) isConfirmed(running record.ObjectTimer, deadline time.Time) bool {
	switch {
	case running.Status == rule.Progressing && isHook(t.Operation, running.Object): // The operation itself says so.
		return true
	case !t.tree.Arrived:
		return false
	case t.tree.AskedAt.Before(deadline):
		t.askTree(time.Nanosecond)
		return false
	}
	return true
}

func (t *timer) runningTimers() []record.ObjectTimer {
	earlier := t.timers.Objects
	var running []record.ObjectTimer
	for _, object := range slices.Concat(t.statusesOfResults(), t.statusesOfCreated()) {
		if _, limit := limitFor(t.Policy, object.Object, object.Status); limit == 0 {
			continue
		}
		next := record.ObjectTimer{Object: object.Object, Status: object.Status, Since: t.Now}
		if i := slices.IndexFunc(earlier, func(e record.ObjectTimer) bool { return e.Object == next.Object && e.Status == next.Status }); i >= 0 {
			next.Since = earlier[i].Since
		}
		running = append(running, next)
	}
	if !t.tree.Arrived { // The timers that only the tree can confirm keep their time.
		running = append(running, list.Where(earlier, func(e record.ObjectTimer) bool { return !isHook(t.Operation, e.Object) })...)
	}
	return running
}

// statusesOfResults lists what the sync has applied. A hook that it waits for is Progressing unless the tree knows better.
func (t *timer) statusesOfResults() []observed.ObjectHealth {
	nodes := map[manifest.Object]rule.Health{}
	for _, node := range t.tree.Answer {
		nodes[node.Object] = node.Status
	}
	var statuses []observed.ObjectHealth
	listed := map[manifest.Object]bool{}
	for _, result := range t.Operation.Results {
		health, exists := nodes[result.Object]
		switch {
		case listed[result.Object] || result.Pruned:
			continue
		case !result.Hook:
			if t.tree.Arrived && !exists {
				health = rule.Missing
			}
		case result.Running && (health == "" || health == rule.Healthy):
			health = rule.Progressing
		case !result.Running && health == rule.Progressing:
			continue
		}
		listed[result.Object], statuses = true, append(statuses, observed.ObjectHealth{Object: result.Object, Status: health})
	}
	return statuses
}

// statusesOfCreated lists the other objects that have been created since the sync began, such as Pods.
func (t *timer) statusesOfCreated() []observed.ObjectHealth {
	hasResult := map[manifest.Object]bool{}
	for _, result := range t.Operation.Results {
		hasResult[result.Object] = hasResult[result.Object] || result.Hook || !result.Pruned
	}
	return list.Where(t.tree.Answer, func(node observed.ObjectHealth) bool {
		// A retry begins with no results, and must not restart a timer.
		isTimed := slices.ContainsFunc(t.timers.Objects, func(e record.ObjectTimer) bool { return e.Object == node.Object })
		return !hasResult[node.Object] && (isTimed || !node.CreatedAt.Before(t.Operation.StartedAt))
	})
}

func timesObjects(p *policy.Policy) bool {
	return slices.ContainsFunc(p.Terminations, func(t rule.TerminationRule) bool { return len(t.Resources) > 0 })
}

func isHook(op *observed.Operation, object manifest.Object) bool {
	return slices.ContainsFunc(op.Results, func(r observed.Result) bool { return r.Hook && r.Object == object })
}

// limitFor returns the shortest timeout on an object's status, or zero, with the name of its rule.
func limitFor(p *policy.Policy, object manifest.Object, health rule.Health) (name string, limit time.Duration) {
	for _, t := range p.Terminations {
		for _, resource := range t.Resources {
			applies := resource.TimedStatus() == health && resource.Matches(object)
			if applies && (limit == 0 || resource.Timeout.Value() < limit) {
				name, limit = t.Name, resource.Timeout.Value()
			}
		}
	}
	return name, limit
}
