package simulation_test

import (
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/dev/seeded"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

var fateSituations = []string{
	"diff says Automatic", "diff says BehindPerson", "diff says NeedsApproval", "diff says PartlyHeld", "diff says Held",
	"diff knows of a guard", "what is Automatic ships", "what is Automatic waits",
}

// checkFates asks what would become of a new chart or commit, publishes that, and lets all settle with no fault and no person.
func (s *agreementRun) checkFates(t *target) {
	if slices.ContainsFunc(s.targets, (*target).hasOutage) {
		for _, each := range s.targets {
			each.endFaults()
		}
	}
	if t.config.starter != agentStarts && t.config.starter != agentObserves {
		return
	}
	if oneIn(s.random, 5) {
		defer t.gateFirstWave()()
	}
	if !s.catchUp() || !s.leaveAlone() {
		return
	}
	was, next := t.head, t.prepareRevision()
	fates := map[*application]preview.Fate{}
	for _, a := range t.apps {
		if t.hasPlainFate(a, next) {
			fates[a] = s.askFate(t, a, next)
		}
	}
	if t.head = next; next.chart != was.chart {
		t.notePublished(next.chart)
	}
	clear(s.rollouts)
	if !s.catchUp() || !s.leaveAlone() {
		return
	}
	for _, a := range t.apps {
		if fate, isAsked := fates[a]; isAsked {
			t.checkFate(a, fate, t.shareOf(s.rollouts[a], was, next))
		}
	}
}

// gateFirstWave makes dev wait for an approval, which no seed draws, and returns what undoes that.
func (t *target) gateFirstWave() (undo func()) {
	before := t.config.fields
	t.config.fields = slices.Clone(before)
	for i, field := range before {
		t.config.fields[i] = strings.ReplaceAll(field, "{name: dev,", "{name: dev, approval: true,")
	}
	t.say(byPerson, t.ref().Name.Name, "makes wave dev need an approval")
	t.applyPolicy()
	return func() {
		t.config.fields = before
		t.say(byPerson, t.ref().Name.Name, "makes wave dev need no approval")
		t.applyPolicy()
		t.run.run(2)
	}
}

// prepareRevision returns the head with a new chart or commit, which the repositories have and no Application follows yet.
func (t *target) prepareRevision() release {
	next, v := t.head, t.commits[t.head.commit]
	switch seeded.Pick(t.random, "chart", "chart", "chart without claims", "setting", "tag", "setting and tag") {
	case "chart":
		next.chart = len(t.charts) + 1
		t.charts[next.chart] = t.charts[t.head.chart].unforced()
		return next
	case "chart without claims":
		next.chart = len(t.charts) + 1
		t.charts[next.chart] = nil
		return next
	case "setting":
		v.setting = len(t.commits) * 2 // No commit has had it.
	case "tag":
		v.tag = len(t.commits) * 2
	default:
		v.setting, v.tag = len(t.commits)*2, len(t.commits)*2
	}
	next.commit, t.commits = len(t.commits), append(t.commits, v)
	return next
}

// hasPlainFate is false where diff says Unknown whatever FateOf does, and for an Application that the agent does not report on.
func (t *target) hasPlainFate(a *application, next release) bool {
	mayRepeatARollback := next.commit != t.head.commit && t.status(a.Name.Name).Reason == status.RolledBack
	return !mayRepeatARollback && !a.Deleting && !a.AutoSync
}

// askFate moves one source on from what Argo CD's history has, as diff does, and gives FateOf the changes and the word of the guards.
func (s *agreementRun) askFate(t *target, a *application, next release) preview.Fate {
	from := t.head
	if len(a.History) > 0 {
		from = from.at(releaseOf(change.Inputs{Sources: a.History[len(a.History)-1].Sources}))
	}
	to := from
	if next.chart != t.head.chart {
		to.chart = next.chart
	} else {
		to.commit = next.commit
	}
	before, after := a.Desired.WithSources(t.inputsFor(a, from).Sources), a.Desired.WithSources(t.inputsFor(a, to).Sources)
	changes := change.Diff(before, after, t.policy.ImageKeys())
	if t.policy.Inspects() {
		question := commit.Question{Application: a.Name.Name, Before: before, After: after, Policy: t.policy, InLaterWave: a.wave > 0, Tools: a.Tools}
		verdicts, err := commit.Judge(question, repository(t.commits), func(_, _ []string) (bool, error) { return false, nil })
		if err != nil {
			t.t.Fatal(err)
		}
		changes = preview.PartsOf(changes, verdicts, after)
	}
	guards, err := t.judge(a, &guard.Sync{Baseline: &before, Next: after, Desired: after, Policy: t.policy})
	isGuarded := t.config.guarded && (err != nil || guards.Objection != "")
	if isGuarded {
		t.reach("diff knows of a guard")
	}
	approvals := rule.ApprovalsOf(t.policy.Approvals, func(string) []rule.Artifact { return a.Desired.Artifacts() })
	fate, because := s.fateOf(preview.Subject{Application: &a.Application, Policy: t.policy, Approvals: approvals}, changes, isGuarded)
	t.say(byPerson, a.Name.Name, "argosync diff says of %v: %s", to, status.Join(string(fate), because))
	t.reach("diff says " + string(fate))
	return fate
}

// share is how much of a revision the agent has started to deploy.
type share string

const (
	nothing    share = "nothing"
	aPart      share = "a part"
	everything share = "all"
)

// shareOf goes by what the rollouts render of the difference between two heads.
func (t *target) shareOf(rollouts []release, was, next release) share {
	before, after, most := t.renderOf(was), t.renderOf(next), nothing
	for _, r := range rollouts {
		got := t.renderOf(r)
		var has []bool
		for _, field := range [][3]int{{before.chart, after.chart, got.chart}, {before.setting, after.setting, got.setting}, {before.tag, after.tag, got.tag}} {
			if field[0] != field[1] {
				has = append(has, field[2] == field[1])
			}
		}
		if !slices.Contains(has, false) {
			return everything
		} else if slices.Contains(has, true) {
			most = aPart
		}
	}
	return most
}

func (t *target) checkFate(a *application, fate preview.Fate, shipped share) {
	switch {
	case fate == preview.Unknown:
	case fate == preview.Automatic && shipped == everything:
		t.reach("what is Automatic ships")
	case fate == preview.PartlyHeld && shipped != nothing: // Its held part may be older than the revision.
	case fate != preview.Automatic && fate != preview.PartlyHeld:
		if shipped != nothing {
			t.violate("diff has said %s of %s, and the agent ships %s of it", fate, a.Name.Name, shipped)
		}
	case t.waitsBeyondFate(a):
		t.reach("what is Automatic waits")
	default:
		t.violate("diff has said %s of %s, and the agent holds it back:\n%s", fate, a.Name.Name, t.statuses())
	}
}

// waitsBeyondFate reports whether the status truthfully shows a wait that a fate does not speak of.
func (t *target) waitsBeyondFate(a *application) bool {
	report := t.status(a.Name.Name)
	switch {
	case report.Blocker != nil, report.Reason == status.EarlierWave:
		return report.State == status.Waiting && t.isTrue(a, report)
	case report.State == status.Failed:
		return t.hasFailed(a)
	default:
		return t.hasCauseToWait(a, 0)
	}
}
