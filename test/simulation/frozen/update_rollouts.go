package frozen

import (
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// An Application belongs to a class's rollout from its sync until no other of its group has a change of that class
// left to deploy or to check. If it turns Degraded in that time, it counts against the rollout however long it was Healthy first.

// pollTime is how long Argo CD may take to find a change for the other Applications. Until then a rollout only looks ended.
const pollTime = 5 * time.Minute

// joinRollouts is for an attempt that has succeeded. Its changes take the place of earlier ones of their classes.
func (u update) joinRollouts(at time.Time) {
	r := &u.record
	r.Rollouts = u.besideAttempt(r.Rollouts)
	for _, c := range r.Attempt.Changes {
		if len(u.classesFor(record.Changes{c})) > 0 {
			c.DeployedAt = at
			r.Rollouts = append(r.Rollouts, c)
		}
	}
}

// besideAttempt keeps the changes whose classes the attempt has nothing of. What was released
// is replaced by any change that needs a person, such as its rollback.
func (a *app) besideAttempt(changes record.Changes) record.Changes {
	return where(changes, func(earlier record.Change) bool {
		return !slices.ContainsFunc(a.record.Attempt.Changes, func(c record.Change) bool {
			class := a.policy().ClassFor(c.Claim...)
			return class == a.policy().ClassFor(earlier.Claim...) || isReleased(earlier) && policy.NeedOf(class, policy.NoWave) != policy.NeedsNobody
		})
	})
}

// openRollouts has, for each group and class, the Applications that are not through with it. Those of the latest wave come first.
type openRollouts map[rolloutKey][]*app

func rolloutsOf(t *target) openRollouts {
	open := openRollouts{}
	for _, a := range t.apps {
		classes := slices.Concat(classesOf(where(a.changes, (*pendingChange).mayBeAutomatic)), a.classesFor(a.record.Unchecked))
		if attempt := a.record.Attempt; attempt.Outcome == record.Applied || attempt.Unfinished() {
			classes = append(classes, a.classesFor(attempt.Changes)...)
		}
		for _, class := range classes {
			if key := (rolloutKey{a.group, class}); !slices.Contains(a.leftBehindBy, class) {
				open[key] = append(open[key], a)
			}
		}
	}
	for _, apps := range open {
		slices.SortStableFunc(apps, func(a, b *app) int { return slices.Compare(b.waves, a.waves) })
	}
	return open
}

// awaits reports whether a later wave has something of the class left. Under a class that finishes, the wave itself counts too.
func (open openRollouts) awaits(a *app, class *rule.RolloutClass) bool {
	apps := open[rolloutKey{a.group, class}]
	if len(apps) == 0 {
		return false
	}
	order := slices.Compare(apps[0].waves, a.waves)
	return order > 0 || order == 0 && class.OnNewer == rule.NewerFinish
}

// goesOn reports whether a change that the Application has deployed is still on its way to another.
func (open openRollouts) goesOn(a *app, c record.Change) bool {
	return slices.ContainsFunc(open[rolloutKey{a.group, a.policy().ClassFor(c.Claim...)}], func(other *app) bool { return other != a })
}

// leaveRollouts forgets the rollouts that have ended, and returns those that go on.
// allKnown is false while an Application's pending changes are not.
func (u update) leaveRollouts(open openRollouts, allKnown bool) record.Changes {
	r := &u.record
	goesOn := func(c record.Change) bool { return open.goesOn(u.app, c) }
	if allKnown {
		r.Rollouts = where(r.Rollouts, func(c record.Change) bool { return goesOn(c) || u.now.Before(c.DeployedAt.Add(pollTime)) })
	}
	return where(r.Rollouts, goesOn)
}
