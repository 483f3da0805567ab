package outcome

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/clock"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// BreakSoak starts the soak again if the Application has been anything but Healthy.
// The Progressing that follows a sync is the exception, since the soaks of other classes go on through it.
func BreakSoak(state State, attempt *record.Attempt, f *evidence.Facts) State {
	followsSync := attempt.Outcome == record.Running || attempt.Outcome == record.Applied
	switch {
	case f.HealthUnknown, f.Health == rule.Progressing && followsSync:
	case f.Health != rule.Healthy:
		return restartSoak(state, "was "+string(cmp.Or(f.Health, rule.HealthUnknown)))
	case !followsSync && !state.HealthySince.IsZero() && f.HealthChangedAt.After(state.HealthySince):
		return restartSoak(state, "was not Healthy for a moment") // It came and went between two passes, or while no agent ran.
	}
	return state
}

func restartSoak(state State, why string) State {
	if !state.HealthySince.IsZero() || len(state.Soaks) > 0 {
		state.HealthySince, state.Soaks, state.SoakBreak = time.Time{}, nil, why
	}
	return state
}

// StartSoak is for a status that is newer than the last sync. A first record takes Argo CD's word for how long that has been.
func StartSoak(state State, isFirstRecord bool, f *evidence.Facts) State {
	switch {
	case f.Health != rule.Healthy || !state.HealthySince.IsZero():
	case isFirstRecord && f.Operation.Full() && f.IsLongAfterOperation():
		state.HealthySince = clock.Latest(f.HealthChangedAt, f.Operation.FinishedAt)
	default:
		state.HealthySince = clock.Latest(f.HealthChangedAt, f.Now) // Argo CD's clock may be ahead.
	}
	return state
}

// otherSoaks returns the start of each soak that a deployment leaves running, because it has nothing of that class.
// Frequent changes of one class must not keep another's soak from ending.
func otherSoaks(state *State, before *record.Syncs, shipped pending.Items, p *policy.Policy) map[string]time.Time {
	if before.Baseline == nil || shipped.BringAll() {
		return nil
	}
	soaks := map[string]time.Time{}
	for _, class := range p.Classes {
		hasSoak := slices.ContainsFunc(class.Waves, func(w rule.Wave) bool { return w.Soak != "" })
		if start := state.SoakStart(class.Name); hasSoak && !start.IsZero() && !pending.Touches(p, before.Attempt.Changes, class.Name) {
			soaks[class.Name] = start
		}
	}
	return soaks
}

// FollowCluster takes in what has been learnt of the Application's cluster, which is asked while others wait for it.
func FollowCluster(state State, attempt *record.Attempt, f *evidence.Facts) (State, evidence.Need) {
	if reply := evidence.ClusterReply(f, attempt); reply.IsAnswered() {
		state.Unreachable = reply.Answer.Silence
	}
	if f.Mode.Offline {
		state.Unreachable = ""
	}
	if state.Unreachable == "" {
		return state, nil
	}
	return restartSoak(state, "was on a cluster that did not answer"), evidence.AskCluster(f, attempt, evidence.UnreachableInterval)
}

// HowToReach is the way on from a cluster that does not answer.
const HowToReach = "restore Argo CD's connection to it, and the rollout goes on"

// DescribeSilence is for an Application whose cluster does not answer.
func (v *View) DescribeSilence() string {
	return fmt.Sprintf("cluster %s does not answer: %s", v.ClusterName(), v.Results.Unreachable)
}
