package simulation_test

import (
	"fmt"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// checkNoneIsFailing holds a start against the health that Argo CD has reported, since no agent can know more.
func (s *simulation) checkNoneIsFailing(a *application, next release) {
	for _, earlier := range s.apps {
		seen, stored := s.seenApps[earlier.Name.Name], s.records[earlier.Name.Name]
		tookIt := earlier.deployed.chart == next.chart && earlier.deployed.image == next.image && next.chart > 1
		if earlier == a || earlier.wave > a.wave || !tookIt || s.forgotten[earlier] || s.recreated[earlier] {
			continue
		}
		// A report from before its sync says nothing of the change, and a newer change may be the fix.
		isAboutIt := stored.Attempt.Outcome == record.Closed && stored.Baseline != nil && releaseOf(*stored.Baseline) == earlier.deployed
		desired := releaseOf(seen.Desired)
		hasNewer := desired.chart != next.chart || desired.image != next.image
		if seen.Health == rule.Degraded && isAboutIt && !seen.Operation.Active() && (earlier.wave < a.wave || !hasNewer) {
			s.violate("%s takes %v while %s is Degraded with it", a.Name.Name, next, earlier.Name.Name)
		}
	}
}

// checkReasons lets all come to rest that can without a person, and holds each status against the cluster itself.
func (s *simulation) checkReasons() {
	for _, a := range s.apps {
		s.poll(a.Name.Name)
	}
	const quietRounds = 4
	var untrue []string
	for round, quiet := 0, 0; round < 2*roundsToSettle && quiet < quietRounds; round++ {
		s.round(true)
		untrue = nil
		for _, a := range s.apps {
			if report := s.status(a.Name.Name); !s.isTrue(a, report) {
				untrue = append(untrue, fmt.Sprintf("%s is %s with %v, and says %+v", a.Name.Name, a.health, a.deployed, report))
			}
		}
		if quiet++; len(untrue) > 0 {
			quiet = 0
		}
	}
	if len(untrue) > 0 {
		s.violate("at %v, a reason is not true:\n%s", s.head, strings.Join(untrue, "\n"))
	}
}

// isTrue is false for every reason that should pass by itself.
func (s *simulation) isTrue(a *application, report status.Status) bool {
	lacksAutomatic := func(a *application) bool {
		return a.live.applies == 0 || a.deployed.chart != s.head.chart || a.deployed.image != s.head.image
	}
	lacksHeld := a.live.values != s.commits[s.head.commit] || a.live.message != s.head.message || a.live.build != s.builds[a.live.chart]
	syncFailed := func(a *application) bool { return a.lastFull != "" && a.outcome != observed.Succeeded }
	isUnwell := func(a *application) bool { return a.health != rule.Healthy || syncFailed(a) }
	var blocker *application
	if report.Blocker != nil && report.Blocker.Application != "" {
		blocker = s.app(observed.ParseName(report.Blocker.Application, "").Name)
	}
	waitsFor := func(fits func(*application) bool) bool {
		return blocker != nil && blocker.wave <= a.wave && fits(blocker)
	}

	switch report.Reason {
	case status.UpToDate:
		// Only a hard refresh finds a republished chart.
		isCurrent := a.live.values == s.commits[s.head.commit] && a.live.message == s.head.message
		return !lacksAutomatic(a) && isCurrent && (a.health == rule.Healthy || strings.Contains(report.Message, string(a.health)))
	case status.ManualChange:
		return a.deployed.chart == s.head.chart && (lacksHeld || a.deployed.commit != s.head.commit)
	case status.MixedChange:
		return lacksAutomatic(a) && (lacksHeld || a.deployed.commit != s.head.commit)
	case status.RolledBack:
		return a.deployed != s.head
	case status.AwaitingApproval:
		return s.approval && a.wave == waveNumbers["prod"] && lacksAutomatic(a)
	case status.EarlierWave:
		return lacksAutomatic(a) && waitsFor(func(b *application) bool { return b.wave < a.wave && (isUnwell(b) || lacksAutomatic(b)) })
	case status.MemoryLost:
		return len(s.forgotten) > 0
	case status.RolloutHalted:
		if blocker == nil { // The ledger has a verdict, which may be from long ago.
			if a.deployed == s.head { // Its predecessor ran that, and it has nothing else to start on.
				return a.live.applies == 0 && s.hasGoneWrong
			}
			return s.hasGoneWrong || isUnwell(a)
		}
		return lacksAutomatic(a) && waitsFor(func(b *application) bool { return isUnwell(b) || b.deployed != s.head })
	case status.NoStartingPoint:
		return s.recreated[a] && a.live.applies == 0 && s.hasGoneWrong && a.deployed != s.head
	case status.AwaitingRecovery, status.MaxUpdateReached:
		return lacksAutomatic(a) && waitsFor(isUnwell)
	case status.AwaitingHealth, status.Unhealthy:
		return a.health != rule.Healthy && strings.Contains(report.Message, string(a.health))
	case status.SyncFailed:
		return syncFailed(a)
	case status.UnknownBaseline:
		return s.forgotten[a] || s.recreated[a]
	default:
		return false
	}
}
