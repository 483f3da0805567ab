package frozen

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// breakSoak starts the soak again if the Application has been anything but Healthy.
// The Progressing that follows a sync is the exception: see keepOtherSoaks.
func (u update) breakSoak() {
	r := &u.record
	followsSync := r.Attempt.Outcome == record.Running || r.Attempt.Outcome == record.Applied
	switch {
	case u.healthUnknown, u.Health == rule.Progressing && followsSync:
	case u.Health != rule.Healthy:
		u.restartSoak(fmt.Sprintf("was %s", cmp.Or(u.Health, rule.HealthUnknown)))
	case !followsSync && !r.HealthySince.IsZero() && u.HealthChangedAt.After(r.HealthySince):
		u.restartSoak("was not Healthy for a moment") // It came and went between two passes, or while no agent ran.
	}
}

func (u update) restartSoak(why string) {
	r := &u.record
	if !r.HealthySince.IsZero() || len(r.Soaks) > 0 {
		r.HealthySince, r.Soaks, r.SoakBreak = time.Time{}, nil, why
	}
}

// readHealth is for a status that is newer than the last sync.
func (u update) readHealth(adopting bool) {
	r := &u.record
	if u.Health != rule.Healthy {
		return
	}
	u.advance(record.TurnedHealthy)
	switch {
	case !r.HealthySince.IsZero():
	case adopting && u.Operation.Full() && u.fromLongAgo():
		r.HealthySince = latest(u.Operation.FinishedAt, u.HealthChangedAt)
	default:
		r.HealthySince = latest(u.now, u.HealthChangedAt) // Argo CD's clock may be ahead.
	}
}

// keepOtherSoaks is for a deployment. Frequent changes of one class must not keep another's soak from ending.
func (u update) keepOtherSoaks() {
	attempt, soaks := u.record.Attempt, map[string]time.Time{}
	replacesAll := u.record.Baseline == nil || slices.ContainsFunc(u.changesUpTo(attempt.Inputs), (*pendingChange).bringsAll)
	for _, class := range u.policy().Classes {
		hasSoak := slices.ContainsFunc(class.Waves, func(w rule.Wave) bool { return w.Soak != "" })
		untouched := !replacesAll && !u.attemptHas(class.Name)
		if start := u.soakStart(class.Name); hasSoak && untouched && !start.IsZero() {
			soaks[class.Name] = start
		}
	}
	u.record.Soaks = soaks
}

// unreachableInterval is how often a cluster that has stopped answering is asked again.
const unreachableInterval = 5 * time.Second

// followCluster takes in what a later wave has learnt of the Application's cluster.
func (u update) followCluster() {
	r := &u.record
	if response := u.clusterResponse(); response != nil && response.Err == nil {
		r.Unreachable = response.Silence
	}
	if u.pass.Offline {
		r.Unreachable = ""
	}
	if r.Unreachable != "" {
		u.restartSoak("was on a cluster that did not answer")
		u.pass.askCluster(u.app, unreachableInterval)
	}
}

func (a *app) clusterName() string {
	return cmp.Or(a.Desired.Destination.Name, a.Desired.Destination.Server)
}

// clusterSubject makes an answer from before a sync, or from before its health, of no use afterwards.
func (a *app) clusterSubject() string {
	return a.clusterName() + a.record.Attempt.Key + string(a.record.Attempt.Outcome)
}

func (a *app) clusterResponse() *Response { return a.memory.responseOn(Cluster, a.clusterSubject()) }

func (p *pass) askCluster(a *app, every time.Duration) {
	p.ask(a, Cluster, a.clusterSubject(), every, func(q *Query) {
		if last := a.clusterResponse(); last != nil {
			q.StaleVersion = last.Stale
		}
	})
}
