package simulation_test

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
)

// This file has commands that return what the CLI prints for them.

// rollBack returns the Applications that go back, and none if it is refused.
func (w *world) rollBack(name string) []string { return w.rollBackTo(name, "") }

func (w *world) rollBackTo(name, revision string) (names []string) {
	w.command(strings.TrimSuffix("rollback --to "+revision, " --to "), name, func(ctx context.Context, s *operate.Session, scope operate.Scope) error {
		plan, err := operate.PlanRollback(scope, revision)
		if err != nil {
			return err
		}
		for _, impact := range plan.Changes {
			names = append(names, impact.Application)
		}
		return s.RollBack(ctx, plan, "")
	})
	return names
}

// resumption is what a resume has done. The hold is that for lost memory.
type resumption struct{ endedHold, endedPause, retried bool }

func (w *world) resume(name string) (did resumption) {
	w.command("resume", name, func(ctx context.Context, s *operate.Session, scope operate.Scope) error {
		resumed, err := s.Resume(ctx, scope, "")
		if err == nil {
			did = resumption{endedHold: resumed.EndedLoss != "", endedPause: resumed.EndedPause, retried: !resumed.EndedPause && resumed.EndedLoss == ""}
		}
		return err
	})
	return did
}

// retry reports whether the command was accepted.
func (w *world) retry(name string) bool {
	return w.command("retry", name, func(ctx context.Context, s *operate.Session, scope operate.Scope) error {
		_, err := s.Retry(ctx, scope, "")
		return err
	})
}

// skipWave reports whether the command was accepted.
func (w *world) skipWave(wave string) bool {
	return w.command("skip --wave "+wave, wholeTarget, func(ctx context.Context, s *operate.Session, scope operate.Scope) error {
		_, err := s.SkipWave(ctx, scope, wave, "")
		return err
	})
}

// releaseHeld ships all that is held, and returns the summary for each Application.
func (w *world) releaseHeld() map[string]string { return w.releaseIn("") }

// releaseIn is for one wave, or for all if the name is empty.
func (w *world) releaseIn(wave string) map[string]string {
	summaries, verb, options := map[string]string{}, "release", operate.ReleaseOptions{}
	if wave != "" {
		verb, options.Selector = "release -l env="+wave, labels.SelectorFromSet(labels.Set{"env": wave})
	}
	w.command(verb, wholeTarget, func(ctx context.Context, s *operate.Session, scope operate.Scope) error {
		plans, err := operate.PlanReleases([]operate.Scope{scope}, options)
		if err != nil {
			return err
		}
		for _, shipment := range plans[0].Parts {
			summaries[shipment.Application] = shipment.Summary
		}
		return s.Release(ctx, plans[0], "")
	})
	return summaries
}
