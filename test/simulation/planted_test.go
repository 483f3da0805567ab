package simulation_test

import (
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/dump"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/window"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// plant returns the simulator of sites whose agent sees each input as the fault leaves it. The policy is a shallow copy.
func plant(fault func(*decide.Input, *policy.Policy)) simulator {
	return sites(1000, func(s *siteRun) {
		for _, t := range s.targets {
			t.editInput = func(input *decide.Input) {
				input.Target.Policy = new(*input.Target.Policy)
				fault(input, input.Target.Policy)
				t.hideWhatIsDamaged(input)
			}
		}
	})
}

// firstToBreak finds a seed whose first violation says the text.
func (s simulator) firstToBreak(t *testing.T, text string) (int, violation) {
	t.Helper()
	for seed := range s.seeds {
		if found := s.play(t, seed, s.allSteps(), &transcript{}).violations; len(found) > 0 && strings.Contains(found[0].text, text) {
			return seed, found[0]
		}
	}
	t.Fatalf("none of %d seeds says %q", s.seeds, text)
	return 0, violation{}
}

func TestEachPlantedFaultIsNoticedAndShrinksToAFewSteps(t *testing.T) {
	t.Parallel()
	const fewSteps = 8
	for violation, fault := range map[string]func(*decide.Input, *policy.Policy){
		"and people have only released": func(_ *decide.Input, p *policy.Policy) { p.Guards = nil },
		"which it requires, is ready":   func(_ *decide.Input, p *policy.Policy) { p.Dependencies = nil },
		"outlasts its timeout":          func(_ *decide.Input, p *policy.Policy) { p.Terminations = nil },
		"in a freeze":                   func(_ *decide.Input, p *policy.Policy) { p.Freezes = nil },
		"only observes":                 func(_ *decide.Input, p *policy.Policy) { p.Observe = false },
		"does not say prune":            func(_ *decide.Input, p *policy.Policy) { p.Prune = true },
		"nobody has released": func(_ *decide.Input, p *policy.Policy) {
			p.Classes = append([]rule.RolloutClass{{Changes: []rule.Change{rule.ChangeValues}}}, p.Classes...)
		},
		"while a sync window is closed": func(in *decide.Input, _ *policy.Policy) { in.Windows["global"] = window.Windows{} },
		"starts in a pause":             func(in *decide.Input, _ *policy.Policy) { in.PauseAll = nil },
		"with no account asks":          func(in *decide.Input, _ *policy.Policy) { in.Offline = false },
	} {
		t.Run(violation, func(t *testing.T) {
			s := plant(fault)
			seed, broken := s.firstToBreak(t, violation)
			steps := s.shrink(t, seed, broken)
			log := s.play(t, seed, steps, &transcript{recording: true})
			if len(steps) > fewSteps || len(log.violations) == 0 || log.violations[0].format != broken.format {
				t.Errorf("seed %d shrinks to %d steps, with the violations %v:\n%s", seed, len(steps), log.violations, log)
			}
			t.Logf("Seed %d shrinks from %d steps to %d:\n%s", seed, s.steps, len(steps), log)
		})
	}
}

func TestASeedAlwaysTellsTheSameStory(t *testing.T) {
	t.Parallel()
	for _, s := range []simulator{sites(40, nil), turnovers(20)} {
		for seed := range s.seeds {
			tell := func() string { return s.play(t, seed, s.allSteps(), &transcript{recording: true}).String() }
			if first, second := tell(), tell(); first != second {
				t.Fatalf("seed %d tells\n%s\nand then\n%s", seed, first, second)
			}
		}
	}
}

func TestAPassLeavesItsInputAloneAndDependsOnNothingElse(t *testing.T) {
	t.Parallel()
	const every = 12 // To look at everything takes far longer than a pass.
	sites(40, func(s *siteRun) {
		passes := 0
		for _, t := range s.targets {
			t.editInput = func(input *decide.Input) {
				t.hideWhatIsDamaged(input)
				if passes++; passes%every != 0 {
					return
				}
				before := dump.ForHash(input.Target)
				if first, second := new(agent).decide(*input), new(agent).decide(*input); !reflect.DeepEqual(first.Decisions, second.Decisions) {
					t.violate("two agents decide otherwise about %s", input.Target.Ref)
				}
				if dump.ForHash(input.Target) != before {
					t.violate("a pass edits what it is given of %s", input.Target.Ref)
				}
			}
		}
	}).check(t)
}
