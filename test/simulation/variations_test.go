package simulation_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// variation is one way to set up a scenario whose outcome must be the same in all.
type variation struct {
	// kind is that of the change which rolls out.
	kind partKind
	// class, dev and staging are more settings for the class and its first two waves.
	class, dev, staging string
	// hasPairs puts two Applications into dev and into prod.
	hasPairs, pinsChart bool
}

var variations = map[string]variation{
	"a chart":                 {},
	"a chart in the template": {pinsChart: true},
	"a commit":                {kind: gitPart},
	"an inline image":         {kind: inlinePart},
	"a chart that finishes":   {class: finish},
	"a commit that finishes":  {kind: gitPart, class: finish},
	"two in a wave":           {hasPairs: true},
	"a soak":                  {dev: "soak: 2m"},
}

func inEachVariation(t *testing.T, play func(*testing.T, variation)) {
	t.Helper()
	for name, v := range variations {
		t.Run(name, func(t *testing.T) { play(t, v) })
	}
}

// scene is a world that remembers what has been live.
type scene struct {
	*world
	kind partKind
	// first is the part of that kind which all ran at the beginning.
	first part
	// applied has the parts of each sync that has gone live, by Application.
	applied map[string][]parts
}

// begin has dev1, staging1 and prod1 under one class for creations and the variation's kind of change.
func (v variation) begin(t *testing.T, prod string, fields ...string) *scene {
	t.Helper()
	names := []string{"dev1", "staging1", "prod1"}
	if v.hasPairs {
		names = append(names, "dev2", "prod2")
	}
	return v.beginWith(t, names, prod, fields...)
}

func (v variation) beginWith(t *testing.T, names []string, prod string, fields ...string) *scene {
	t.Helper()
	changes := []string{"chart_version", "values", "image"}[v.kind]
	w := newWorld(t, strings.Replace(chartsWith(v.class, v.dev, v.staging, prod, fields...), "chart_version", changes, 1), names...)
	w.pinsChart, w.reads = v.pinsChart, w.readFlaws
	w.deployAll()
	w.settle()
	s := &scene{world: w, kind: v.kind, first: w.desired()[v.kind], applied: map[string][]parts{}}
	w.onApply = func(a *application, _ observed.Operation, next content) {
		s.applied[a.Name.Name] = append(s.applied[a.Name.Name], next.parts())
	}
	return s
}

// calm outlasts every grace, soak and wait that ends by itself within minutes.
func (s *scene) calm() {
	s.pollAll()
	s.settle()
	s.wait(15 * time.Minute)
	s.wait(15 * time.Minute)
}

func (s *scene) rollOut() part {
	p := s.publishPart(s.kind)
	s.calm()
	return p
}

// rollOutFlawed publishes a change with a flaw that shows in dev1 alone.
func (s *scene) rollOutFlawed(effect effect) part { return s.rollOutWith(flaw{effect, "dev1"}) }

// failIn publishes a change that turns one Application Degraded.
func (s *scene) failIn(name string) part { return s.rollOutWith(flaw{turnsDegraded, name}) }

func (s *scene) rollOutWith(f flaw) part {
	p := s.publishPart(s.kind)
	s.spoil(p, f)
	s.calm()
	return p
}

// syncPastApproval has a person sync one Application to a change that its wave has not approved, and then publishes a newer one.
func (s *scene) syncPastApproval(name string) (unapproved part) {
	unapproved = s.rollOut()
	s.syncByHand(s.app(name))
	s.calm()
	s.rollOut()
	return unapproved
}

// forgetSyncs starts afresh what expectNeverGot and expectStarted look at.
func (s *scene) forgetSyncs() {
	clear(s.applied)
	s.started = nil
}

func (s *scene) expectRuns(p part, names ...string) {
	s.t.Helper()
	for _, name := range names {
		if a := s.app(name); !a.live.parts().has(p) {
			s.t.Fatalf("%s runs %v, want %v:\n%s", name, a.live.parts()[p.kind], p, s.statuses())
		}
	}
}

func (s *scene) expectNeverGot(p part, names ...string) {
	s.t.Helper()
	for _, name := range names {
		if slices.ContainsFunc(s.applied[name], func(ps parts) bool { return ps.has(p) }) {
			s.t.Fatalf("%s has got %v; the agent started %v:\n%s", name, p, s.started, s.statuses())
		}
	}
}

// expectNames wants a status to have some words, such as those of a command.
func (s *scene) expectNames(name, words string) {
	s.t.Helper()
	if report := s.status(name); !strings.Contains(string(report.Reason)+": "+report.Message, words) {
		s.t.Errorf("%s says %s %q, want %q in that", name, report.Reason, report.Message, words)
	}
}

func (s *scene) membersOf(wave string) []*application {
	return slices.DeleteFunc(slices.Clone(s.apps), func(a *application) bool { return a.wave != waveNumbers[wave] })
}
