package frozen

import (
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// restartChecks is for a deployment. Readings from before it say nothing of the classes that it has changes of.
func (u update) restartChecks() {
	r := &u.record
	r.Readings = where(r.Readings, func(readings record.Readings) bool {
		if readings.HasFailed() {
			return len(u.besideAttempt(readings.Failed)) > 0
		}
		return !u.attemptHas(readings.Class)
	})
	r.Unchecked = u.besideAttempt(r.Unchecked)
	if r.Attempt.Purpose != record.Rollback {
		r.Unchecked = append(r.Unchecked, r.Attempt.Changes...) // runChecks drops those that have no checks.
	}
}

// runChecks takes the readings of what the Application has deployed, and those that a later wave waits for.
func (u update) runChecks(open openRollouts) {
	r := &u.record
	kept := where(r.Readings, func(readings record.Readings) bool { return readings.HasFailed() && u.isChecked(readings) })
	var unchecked record.Changes
	for _, class := range u.target.automaticClasses() {
		deployed := where(r.Unchecked, func(c record.Change) bool { return u.policy().ClassFor(c.Claim...) == class })
		passed := true
		for _, name := range u.waveOf(class).Checks {
			spec := u.policy().Check(name)
			readings := u.readingsOf(class, spec)
			if !readings.Passed && !readings.HasFailed() && u.isDueForCheck(class, len(deployed) > 0, open) {
				readings = u.read(readings, class, spec, deployed)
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

// isChecked reports whether the policy still has a check that has failed, for the changes that it has failed with.
func (a *app) isChecked(failed record.Readings) bool {
	return slices.ContainsFunc(a.classesFor(failed.Failed), func(class *rule.RolloutClass) bool {
		return slices.Contains(a.waveOf(class).Checks, failed.Check) && document.Digest(a.policy().Check(failed.Check)) == failed.Spec
	})
}

func (a *app) isDueForCheck(class *rule.RolloutClass, hasDeployed bool, open openRollouts) bool {
	comesFirst := func(c *pendingChange) bool {
		return !hasDeployed && c.isAutomatic() && slices.Contains(c.classes, class)
	}
	return (hasDeployed || open.awaits(a, class)) && !a.record.HealthySince.IsZero() && a.whyNotReady(comesFirst) == nil
}

func (a *app) readingsOf(class *rule.RolloutClass, spec *rule.Check) record.Readings {
	fresh := record.Readings{Class: class.Name, Check: spec.Name, Spec: document.Digest(spec)}
	for _, stored := range a.record.Readings {
		if stored.Class == fresh.Class && stored.Check == fresh.Check && stored.Spec == fresh.Spec {
			return stored
		}
	}
	return fresh
}

// firstReadingAt is the end of a check's delay, for a Healthy Application. An earlier reading could measure what ran before.
func (a *app) firstReadingAt(class *rule.RolloutClass, spec *rule.Check) time.Time {
	return a.soakStart(class.Name).Add(spec.FirstAfter())
}

// read asks for the next reading once it is due, and counts it once it has come.
func (u update) read(readings record.Readings, class *rule.RolloutClass, spec *rule.Check, deployed record.Changes) record.Readings {
	healthySince := u.soakStart(class.Name)
	if !u.hasPassed(latest(u.firstReadingAt(class, spec), readings.At.Add(spec.Every()))) {
		return readings
	}
	subject := document.Digest(readings.Spec, u.record.Deployment, healthySince, readings.At)
	response := u.pass.ask(u.app, Topic(class.Name+" "+spec.Name), subject, 0, func(q *Query) {
		of := check.Subject{Name: u.Name.Name, Namespace: u.Desired.Destination.Namespace, Cluster: u.clusterName(), Labels: u.Labels}
		q.Topic, q.Check = Check, &check.Request{Check: spec, Subject: of}
	})
	if response == nil {
		return readings
	}
	delete(u.memory.queries, response.key)
	readings.Last, readings.At = response.Reading, response.at
	switch response.Reading.Outcome {
	case check.Good:
		readings.Good++
		readings.Passed = readings.Good >= spec.Needed() && !readings.At.Before(healthySince.Add(u.waveOf(class).Soak.Value()))
	case check.Bad:
		readings.Bad++
	default:
	}
	if readings.Bad > spec.MaxFailures {
		// With no change of its own to blame, it only keeps later waves waiting, and may still pass.
		readings.Failed, readings.Good, readings.Bad = deployed, 0, 0
	}
	u.pass.wakeAt(readings.At.Add(spec.Every()))
	return readings
}

// failedChecks gives a sync that is under way the benefit of the doubt, for the classes that it has changes of.
func (a *app) failedChecks() []record.Readings {
	return where(a.record.Readings, func(readings record.Readings) bool {
		return readings.HasFailed() && (a.record.Attempt.Outcome != record.Running || len(a.besideAttempt(readings.Failed)) > 0)
	})
}
