package outcome

import (
	"fmt"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/clock"
	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// restartChecks is for a deployment. Readings from before it say nothing of the classes that it has changes of.
func restartChecks(state State, attempt *record.Attempt, p *policy.Policy) State {
	state.Readings = list.Where(state.Readings, func(readings record.Readings) bool {
		if readings.HasFailed() {
			return len(pending.NotReplaced(p, readings.Failed, attempt.Changes)) > 0
		}
		return !pending.Touches(p, attempt.Changes, readings.Class)
	})
	if state.Unchecked = pending.NotReplaced(p, state.Unchecked, attempt.Changes); attempt.Purpose != record.Rollback {
		state.Unchecked = append(state.Unchecked, attempt.Changes...) // runChecks drops those that have no checks.
	}
	return state
}

// runChecks takes the readings of what the Application has deployed, and those that a later wave waits for.
func (j *judging) runChecks() {
	r := j.Results
	if len(j.Policy.Checks) == 0 {
		r.Readings, r.Unchecked = nil, nil
		return
	}
	kept := list.Where(r.Readings, func(readings record.Readings) bool { return readings.HasFailed() && j.isStillChecked(readings) })
	var unchecked record.Changes
	for _, class := range j.Policy.AutomaticClasses() {
		deployed := list.Where(r.Unchecked, func(c record.Change) bool { return j.Policy.ClassFor(c.Claim...) == class })
		passed := true
		for _, name := range j.WaveOf(class).Checks {
			spec := j.Policy.Check(name)
			readings := j.readingsOf(class, spec)
			if !readings.Passed && !readings.HasFailed() && j.isDueForCheck(class, len(deployed) > 0) {
				readings = j.read(readings, class, spec, deployed)
			}
			if !readings.At.IsZero() && !slices.ContainsFunc(kept, func(k record.Readings) bool { return k.Class == class.Name && k.Check == name }) {
				kept = append(kept, readings)
			}
			passed = passed && readings.Passed
		}
		if !passed {
			unchecked = append(unchecked, deployed...)
		}
	}
	r.Readings, r.Unchecked = kept, unchecked
}

// isStillChecked reports whether the policy still has a check that has failed, for the changes that it has failed with.
func (j *judging) isStillChecked(failed record.Readings) bool {
	return slices.ContainsFunc(failed.Failed.Classes(j.Policy), func(class *rule.RolloutClass) bool {
		return slices.Contains(j.WaveOf(class).Checks, failed.Check) && document.Digest(j.Policy.Check(failed.Check)) == failed.Spec
	})
}

func (j *judging) isDueForCheck(class *rule.RolloutClass, hasDeployed bool) bool {
	comesFirst := func(c *pending.Item) bool { return !hasDeployed && c.IsAutomatic() && c.IsOf(class) }
	isWanted := hasDeployed || slices.Contains(j.others.Awaiting, class)
	return isWanted && !j.Results.HealthySince.IsZero() && j.WhyNotReady(comesFirst) == nil
}

func (v *View) readingsOf(class *rule.RolloutClass, spec *rule.Check) record.Readings {
	fresh := record.Readings{Class: class.Name, Check: spec.Name, Spec: document.Digest(spec)}
	for _, stored := range v.Results.Readings {
		if stored.Class == fresh.Class && stored.Check == fresh.Check && stored.Spec == fresh.Spec {
			return stored
		}
	}
	return fresh
}

// firstReadingAt is the end of a check's delay, for a Healthy Application. An earlier reading could measure what ran before.
func (v *View) firstReadingAt(class *rule.RolloutClass, spec *rule.Check) time.Time {
	return v.Results.SoakStart(class.Name).Add(spec.FirstAfter())
}

// read asks for the next reading once it is due, and counts it once it has come.
func (j *judging) read(readings record.Readings, class *rule.RolloutClass, spec *rule.Check, deployed record.Changes) record.Readings {
	if !j.hasPassed(clock.Latest(j.firstReadingAt(class, spec), readings.At.Add(spec.Every()))) {
		return readings
	}
	healthySince, topic := j.Results.SoakStart(class.Name), evidence.Check.For(class.Name+" "+spec.Name)
	reply, need := topic.Ask(j.Evidence(), document.Digest(readings.Spec, j.Syncs.Deployment, healthySince, readings.At), 0, func() check.Request {
		return check.Request{Check: spec, Subject: check.Subject{Name: j.Name.Name, Namespace: j.Desired.Destination.Namespace, Cluster: j.ClusterName(), Labels: j.Labels}}
	})
	if j.needs.Add(need); !reply.Arrived {
		return readings
	}
	readings.Last, readings.At = reply.Answer, reply.AskedAt
	j.needs.Add(topic.Forget(j.Evidence()), evidence.WakeAt(readings.At.Add(spec.Every())))
	switch readings.Last.Outcome {
	case check.Good:
		readings.Good++
		readings.Passed = readings.Good >= spec.Needed() && !readings.At.Before(healthySince.Add(j.WaveOf(class).Soak.Value()))
	case check.Bad:
		readings.Bad++
	default:
	}
	if readings.Bad > spec.MaxFailures {
		// With no change of its own to blame, it only keeps later waves waiting, and may still pass.
		readings.Failed, readings.Good, readings.Bad = deployed, 0, 0
	}
	return readings
}

// failedChecks gives a sync that is under way the benefit of the doubt, for the classes that it has changes of.
func (v *View) failedChecks() []record.Readings {
	attempt := &v.Syncs.Attempt
	return list.Where(v.Results.Readings, func(readings record.Readings) bool {
		if attempt.Outcome == record.Running {
			return len(pending.NotReplaced(v.Policy, readings.Failed, attempt.Changes)) > 0
		}
		return readings.HasFailed()
	})
}

// WhyUnchecked returns nil once the Application has passed the checks that a class has for its wave.
func (v *View) WhyUnchecked(class *rule.RolloutClass) *explain.Why {
	var first *explain.Why
	for _, name := range v.WaveOf(class).Checks {
		spec := v.Policy.Check(name)
		readings, subject := v.readingsOf(class, spec), fmt.Sprintf("check %q of %s", name, v.NameOf(v.Evidence()))
		isDelayed := readings.At.IsZero() && spec.FirstAfter() > spec.Every()
		switch {
		case readings.Passed:
		case readings.Last.Outcome == check.Inconclusive:
			return explain.Because(status.CheckInconclusive, "%s shows nothing: %s", subject, readings.Last.Text).
				Behind(v.Name, status.NeedsHealth).WithNext(status.Run("argosync skip %s", v.Name).After("correct that, or"))
		case first != nil:
		case readings.Last.Outcome == check.Bad:
			first = explain.Because(status.Checking, "%s has a bad reading: %s", subject, readings.Last.Text)
		case isDelayed && !v.Results.HealthySince.IsZero():
			first = explain.Because(status.Checking, "%s takes its first reading at %s", subject, record.FormatTime(v.firstReadingAt(class, spec)))
		case readings.Good < spec.Needed():
			first = explain.Because(status.Checking, "%s has %d of %d good readings", subject, readings.Good, spec.Needed())
		default:
			first = explain.Because(status.Checking, "%s is good, and is read until the soak ends", subject)
		}
	}
	if first == nil {
		return nil
	}
	return first.Behind(v.Name, status.NeedsHealth)
}

// HasStuckCheck reports whether a check of the class can neither pass nor fail: its last reading shows nothing,
// or is bad with no change to blame.
func (v *View) HasStuckCheck(class *rule.RolloutClass) bool {
	return slices.ContainsFunc(v.Results.Readings, func(r record.Readings) bool {
		blamesNothing := r.Last.Outcome == check.Bad && !slices.Contains(v.Results.Unchecked.Classes(v.Policy), class)
		return r.Class == class.Name && (r.Last.Outcome == check.Inconclusive || blamesNothing)
	})
}
