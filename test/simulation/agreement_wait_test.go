package simulation_test

import (
	"maps"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

var waitSituations = []string{
	"wait says RolledOut", "wait says NeedsPerson", "wait says Failed", "wait says UnderWay", "wait goes on for a true cause",
	"wait for a chart says RolledOut", "wait for a chart says NeedsPerson", "wait for a chart says Failed", "wait for a chart says UnderWay",
}

// checkWaits holds each verdict against the cluster, and against what happens once the site is left alone.
func (s *agreementRun) checkWaits() {
	if !s.catchUp() || slices.ContainsFunc(s.targets, (*target).hidesASecret) {
		return
	}
	verdicts := map[*target]operate.WaitReport{}
	for _, t := range s.governed() {
		s.checkPageIsTrue(t)
		s.checkWaitForChart(t)
		verdict := s.verdictOf(t.scope(), operate.Wait{})
		t.say(byPerson, t.ref().Name.Name, "argosync wait says %s: %s", verdict.Outcome, verdict.Message)
		t.reach("wait says " + string(verdict.Outcome))
		t.checkVerdict(verdict)
		if verdict.Outcome != operate.NeedsPerson || !slices.ContainsFunc(s.targets, (*target).hasTimedPause) {
			verdicts[t] = verdict
		}
	}
	clear(s.rollouts)
	if !s.leaveAlone() {
		return
	}
	for _, t := range s.governed() {
		s.checkVerdictHasHeld(t, verdicts[t])
		s.checkPageIsTrue(t)
		if last := s.verdictOf(t.scope(), operate.Wait{}); last.Outcome == operate.UnderWay {
			t.checkWaitHasACause(last)
		}
	}
}

// hidesASecret reports whether Argo CD calls an Application Synced that lacks the newest password.
// hidesASecret is true where Argo CD has misreported a commit to a Secret, and the agent has no cause to ask again.
func (t *target) hidesASecret() bool {
	if t.policy != nil && !t.policy.Holds(rule.ChangeValues) {
		return false
	}
	return slices.ContainsFunc(t.apps, func(a *application) bool {
		return t.misreports != nil && a.Synced && a.live.password != t.commits[t.head.commit].password
	})
}

// namedBy returns the Application that a failure or a call for a person is about.
func (t *target) namedBy(verdict operate.WaitReport) *application {
	words := strings.Fields(verdict.Message)
	return t.app(strings.TrimSuffix(words[0], ":"))
}

func (t *target) checkVerdict(verdict operate.WaitReport) {
	if verdict.Outcome == operate.Failed && !t.hasFailed(t.namedBy(verdict)) {
		t.violate("wait says that %s has failed, and it has not:\n%s", t.namedBy(verdict).Name.Name, t.statuses())
	}
	if verdict.Outcome != operate.RolledOut {
		return
	}
	for _, awaited := range verdict.Applications {
		a := t.app(awaited.Name)
		if isExcused := awaited.LeftBehind && (t.excused[a] || t.config.tolerates); !isExcused && !t.hasArrived(a) {
			t.violate("wait says that all is rolled out, and %s is not:\n%s", a.Name.Name, t.statuses())
		}
	}
}

// hasArrived reports whether an Application is Healthy with all that it desires. What its chart was when it was deployed will do.
func (t *target) hasArrived(a *application) bool {
	desired := t.renderOf(t.head)
	desired.build = a.live.build
	return t.isWell(a) && (a.live.objects() == desired.objects() || t.runsEmptyChart(a))
}

// isWell is also true of an Application that has no objects, and should have none.
func (t *target) isWell(a *application) bool {
	return a.health == rule.Healthy || t.empty[t.head.chart] && a.live.isAbsent()
}

// runsEmptyChart allows for the objects that a sync leaves where it may not prune.
func (t *target) runsEmptyChart(a *application) bool {
	return t.empty[t.head.chart] && (a.live.isAbsent() || a.deployed.chart == t.head.chart)
}

// hasFailed reports whether the last sync, the health or a check is bad, or the Application was taken back from what it desires.
func (t *target) hasFailed(a *application) bool {
	_, isNoisy := t.noisy[a.live.chart]
	if len(t.noisy) > 0 && t.config.starter != agentStarts { // Auto-sync ships changes together, and a bad reading blames each until it is replaced.
		isNoisy = isNoisy || t.status(a.Name.Name).Reason == status.CheckFailed
	}
	hasFailedSync := a.lastFull != "" && a.outcome != observed.Succeeded
	isTakenBack := t.mayLag && (a.deployed != t.head || !t.ranWith[a].WithSources(nil).Equal(t.specOf(a)))
	return hasFailedSync || a.health != rule.Healthy || isNoisy || isTakenBack
}

func (s *agreementRun) checkWaitForChart(t *target) {
	verdict := s.verdictOf(t.scope(), operate.Wait{Revision: t.inputsOf(t.head).Sources[0].Revision})
	t.reach("wait for a chart says " + string(verdict.Outcome))
	for _, awaited := range verdict.Applications {
		a := t.app(awaited.Name)
		hasChart := a.live.chart == t.head.chart || t.runsEmptyChart(a)
		if isThrough := awaited.Done || verdict.Outcome == operate.RolledOut && !awaited.LeftBehind; isThrough && (!hasChart || !t.isWell(a)) {
			t.violate("wait says that chart %d has reached %s:\n%s", t.head.chart, a.Name.Name, t.statuses())
		}
	}
}

func (s *agreementRun) checkVerdictHasHeld(t *target, verdict operate.WaitReport) {
	for _, awaited := range verdict.Applications {
		a := t.app(awaited.Name)
		switch {
		case len(s.rollouts[a]) == 0:
		case verdict.Outcome == operate.RolledOut && awaited.Done:
			t.violate("wait has said that all is rolled out, and %s then takes %v", a.Name.Name, s.rollouts[a])
		case verdict.Outcome == operate.NeedsPerson && a == t.namedBy(verdict) && t.hasArrived(a):
			t.violate("wait has said that %s needs a person, and it takes %v without one", a.Name.Name, s.rollouts[a])
		}
	}
}

// hasTimedPause is true of a pause that ends by itself. A wait ends at any pause, as its guide says.
func (t *target) hasTimedPause() bool {
	pauses := slices.Collect(maps.Values(t.commands.Pauses))
	for _, pause := range []*record.Pause{t.commands.Pause, t.commandsToAll.Pause} {
		if pause != nil {
			pauses = append(pauses, *pause)
		}
	}
	return slices.ContainsFunc(pauses, func(p record.Pause) bool { return p.InForce(t.now) && !p.Until.IsZero() })
}

// checkWaitHasACause wants a wait that outlasts every timer to have a cause that a status gives, and that may end by itself.
func (t *target) checkWaitHasACause(verdict operate.WaitReport) {
	isExplained := func(awaited operate.AwaitedApplication) bool {
		return !awaited.Done && t.hasCauseToWait(t.app(awaited.Name), 0)
	}
	isAwaited := func(awaited operate.AwaitedApplication) bool { return !awaited.LeftBehind }
	if t.hasOutage() || !slices.ContainsFunc(verdict.Applications, isAwaited) { // The verdict then says that there is none to wait for.
		return
	}
	if slices.ContainsFunc(verdict.Applications, isExplained) {
		t.reach("wait goes on for a true cause")
	} else {
		t.violate("wait goes on for ever, and says: %s\n%s", verdict.Message, t.statuses())
	}
}

// hasCauseToWait follows the statuses from an Application to the head of its queue, and looks there for what they give as the cause.
func (t *target) hasCauseToWait(a *application, depth int) bool {
	const longestQueue = 8
	report := t.status(a.Name.Name)
	switch {
	case t.hasOutage(), t.policy == nil, a.Deleting:
		return true
	case report.Reason == status.Refreshing && !a.Operation.Active(): // It may ask about the cluster of one that it requires.
		return slices.ContainsFunc(t.run.targets, (*target).hasOutage)
	case report.Reason == status.RequirementNotMet && len(a.DependsOn) > observed.MaxRequirements:
		return true
	case report.Reason == status.Frozen, report.Reason == status.SyncWindowClosed, report.Reason == status.TakingOver, report.Reason == status.AutoSyncPending:
		return t.isTrue(a, report)
	case report.Reason == status.Checking, report.Reason == status.CheckInconclusive:
		return len(t.noisy) > 0 || a.health != rule.Healthy
	case a.Operation.Active():
		return t.stallOf(a) != "" || a.hangsInParts || a.Operation.Parked
	case t.offline && a.MayBePartial: // Nothing can tell whether it is Healthy.
		return true
	case a.health != rule.Healthy && (depth > 0 || report.Blocker == nil):
		return true
	case depth > 0 && report.State == status.Failed:
		return t.hasFailed(a)
	case report.Blocker == nil || depth == longestQueue:
		return false
	}
	name := observed.ParseName(report.Blocker.Application, a.Name.Namespace)
	for _, other := range t.run.targets {
		if blocker := other.byName[name.Name]; blocker != nil {
			return other.hasCauseToWait(blocker, depth+1)
		}
	}
	return report.Reason == status.RequirementNotMet // What it requires may yet be created.
}
