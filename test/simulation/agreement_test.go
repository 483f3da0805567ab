package simulation_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// frontEnds are the functions behind wait, the dashboard, status and diff. A test may put a faulty one in the place of any.
type frontEnds struct {
	verdictOf func(operate.Scope, operate.Wait) operate.WaitReport
	overview  func(operate.Scope) operate.TargetOverview
	report    func(operate.Scope, operate.Filter) operate.TargetReport
	fateOf    func(preview.Subject, []change.Change, bool) (preview.Fate, string)
}

var realFrontEnds = frontEnds{operate.Scope.Look, operate.Scope.Overview, operate.Scope.Report, preview.Subject.FateOf}

// agreements is the simulator of sites in which someone keeps asking the front ends, and sees whether they were right.
func agreements(seeds int, asked frontEnds) simulator {
	return simulator{seeds: seeds, steps: 3 * 16, begin: func(t *testing.T, r *rand.Rand, log *transcript) run {
		s := &agreementRun{siteRun: newSiteRun(t, r, log), frontEnds: asked, rollouts: map[*application][]release{}}
		for _, each := range s.targets {
			each.onStart = func(a *application, intent record.Intent) {
				if each.checkStart(a, intent); intent.Purpose == record.Rollout {
					s.rollouts[a] = append(s.rollouts[a], releaseOf(intent.Inputs))
				}
			}
		}
		return s
	}}
}

func TestWaitDiffAndTheDashboardAgreeWithWhatHappens(t *testing.T) {
	t.Parallel()
	s := agreements(800, realFrontEnds)
	s.reaches = slices.Concat(waitSituations, pageSituations, fateSituations)
	s.check(t)
}

// agreementRun is a siteRun that stops now and then to hold the front ends to their word.
type agreementRun struct {
	*siteRun
	frontEnds
	// rollouts has what the agent has started since the last question.
	rollouts map[*application][]release
}

func (s *agreementRun) step(number int) {
	s.siteRun.step(number)
	if number%3 != 2 {
		return
	}
	for _, t := range s.governed() {
		s.checkPageAddsUp(t)
	}
	switch s.random.IntN(6) {
	case 0, 1:
		s.checkWaits()
	case 2:
		s.checkFates(s.pickTarget())
	}
}

func (s *agreementRun) finish() { s.checkWaits() }

// governed lists the targets that a front end answers for. It refuses those with something that cannot be read.
func (s *agreementRun) governed() []*target {
	return slices.DeleteFunc(slices.Clone(s.targets), func(t *target) bool { return t.policy == nil || t.damage != nil })
}

// scope is the whole target as it is stored.
func (t *target) scope() operate.Scope {
	view, _ := backend{t.world}.View(t.ref())
	scope := operate.ScopeOf(view.Target, t.site, t.now)
	scope.PauseAll = view.PauseAll
	return scope
}

// catchUp has Argo CD and the agent hear of everything, and reports whether all has then come to rest.
func (s *agreementRun) catchUp() bool {
	for _, t := range s.targets {
		t.pollAll()
	}
	return s.comesToRest()
}

// comesToRest runs until nothing has happened for a while, and reports whether that time has come.
func (s *agreementRun) comesToRest() bool {
	const patience, quietSeconds = 60, 3
	quiet := 0
	for second := 0; second < patience && quiet < quietSeconds; second++ {
		if quiet++; s.tick() {
			quiet = 0
		}
	}
	return quiet == quietSeconds && len(s.violations) == 0
}

// leaveAlone outlasts every soak, grace, timeout and freeze that a seed can draw, and reports whether all is then at rest.
func (s *agreementRun) leaveAlone() (isAtRest bool) {
	for range 4 {
		s.advance(11 * time.Minute)
		isAtRest = s.comesToRest()
	}
	return isAtRest
}

// hasOutage reports whether something keeps the agent from seeing or writing.
func (t *target) hasOutage() bool {
	isCutOff := func(a *application) bool { return t.silent[a.Name.Name] || a.Error != "" }
	return t.outage != nil || t.readOnly || t.staleView || t.damage != nil || t.set.Error != "" || slices.ContainsFunc(t.apps, isCutOff)
}
