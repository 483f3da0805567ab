package simulation_test

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// mistaking makes wait give one outcome in the place of another.
func mistaking(right, wrong operate.Outcome) func(*frontEnds) {
	return func(f *frontEnds) {
		f.verdictOf = func(scope operate.Scope, wait operate.Wait) operate.WaitReport {
			verdict := scope.Look(wait)
			if verdict.Outcome == right && wait.Revision == "" {
				verdict.Outcome = wrong
			}
			return verdict
		}
	}
}

// editingRows makes the dashboard get each row wrong.
func editingRows(edit func(*operate.Row)) func(*frontEnds) {
	return func(f *frontEnds) {
		f.overview = func(scope operate.Scope) operate.TargetOverview {
			page := scope.Overview()
			for i := range page.Rows {
				edit(&page.Rows[i])
			}
			return page
		}
	}
}

// misleadingFate makes diff go by a subject that is not the agent's, or overlook the guards.
func misleadingFate(edit func(subject *preview.Subject, isGuarded *bool)) func(*frontEnds) {
	return func(f *frontEnds) {
		f.fateOf = func(subject preview.Subject, changes []change.Change, isGuarded bool) (preview.Fate, string) {
			edit(&subject, &isGuarded)
			return subject.FateOf(changes, isGuarded)
		}
	}
}

func TestEachFaultPlantedInAFrontEndIsNoticed(t *testing.T) {
	t.Parallel()
	for violation, fault := range map[string]func(*frontEnds){
		"wait says that all is rolled out": mistaking(operate.NeedsPerson, operate.RolledOut),
		"has failed, and it has not":       mistaking(operate.NeedsPerson, operate.Failed),
		"wait goes on for ever":            mistaking(operate.NeedsPerson, operate.UnderWay),
		"without one": func(f *frontEnds) {
			f.verdictOf = func(scope operate.Scope, wait operate.Wait) operate.WaitReport {
				verdict := scope.Look(wait)
				for _, a := range verdict.Applications {
					if a.Standing == status.StandingFrozen || a.Standing == status.StandingUnderWay {
						verdict.Outcome, verdict.Message = operate.NeedsPerson, a.Name
					}
				}
				return verdict
			}
		},

		"its row does not show that": editingRows(func(row *operate.Row) { row.Health = rule.Healthy }),
		"its row shows no drift":     editingRows(func(row *operate.Row) { row.Drift = nil }),
		"has the version":            editingRows(func(row *operate.Row) { row.Version = row.Sources[0].Desires }),
		"and its filter keeps":       editingRows(func(row *operate.Row) { row.Failure = "an old one" }),
		"status and the page differ": func(f *frontEnds) {
			f.report = func(scope operate.Scope, _ operate.Filter) operate.TargetReport {
				return scope.Report(operate.Filter{})
			}
		},

		"the agent holds it back": misleadingFate(func(_ *preview.Subject, isGuarded *bool) { *isGuarded = false }),
		"the agent ships all of it": misleadingFate(func(subject *preview.Subject, _ *bool) {
			subject.Policy = new(*subject.Policy)
			subject.Policy.Observe = true
		}),
	} {
		t.Run(violation, func(t *testing.T) {
			faulty := realFrontEnds
			fault(&faulty)
			seed, _ := agreements(1000, faulty).firstToBreak(t, violation)
			t.Logf("Seed %d notices it.", seed)
		})
	}
}
