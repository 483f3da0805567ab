package apply

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// No API tells whether the ApplicationSet controller does progressive syncs, and one that does
// not ignores the steps and syncs everything at once. The only evidence is the rollout status
// that it writes, so apply gets that from a set that cannot sync before it writes one that can.

var errProgressiveOff = errors.New("progressive syncs are off")

// cacheLag allows for the controller's cache to be behind the Applications that it has just made.
const cacheLag = 2 * time.Second

// requireProgressive fails unless progressive syncs are on for a namespace. It calls prove if that is not known yet.
func (s *Server) requireProgressive(namespace string, prove func() error) error {
	return s.require(namespace, errProgressiveOff, prove)
}

func progressiveOff(name string) problem.List {
	return problem.Failure(problem.At("rules"), "Progressive syncs are off",
		"%s relies on RollingSync, and this Argo CD would ignore its steps and sync every Application at once. "+
			"Set applicationsetcontroller.enable.progressive.syncs: \"true\" in the ConfigMap argocd-cmd-params-cm, "+
			"restart argocd-applicationset-controller, and apply again. Or set enforcement = \"agent\", which does not need them.", name)
}

// prepareRollout returns once it is safe to write a set that relies on RollingSync.
// guarded is that set with nothing allowed to sync.
func (w *setWriter) prepareRollout(ctx context.Context, guarded document.Document) error {
	restart := sync.OnceValue(func() error { return w.restartRollout(ctx, guarded) })
	err := w.requireProgressive(guarded.Namespace(), func() error {
		if !canBeGuarded(guarded) {
			return w.proveByTrialSet(ctx, guarded)
		}
		if err := restart(); err != nil {
			return err
		}
		return w.proveProgressive(ctx, guarded)
	})
	if err != nil {
		return err
	}
	return restart()
}

// canBeGuarded is false for a set whose templatePatch may switch auto-sync back on.
func canBeGuarded(guarded document.Document) bool {
	return !strings.Contains(guarded.Text("spec", "templatePatch"), "automated")
}

// restartRollout gives an existing set's Applications their new spec, and empties its rollout status.
//
// A status that comes back is then fresh evidence, where 2.14 keeps an old one for ever. And the
// steps start from what Argo CD makes of the new spec: otherwise RollingSync takes the earlier
// "Synced" for done, and skips a wave or the whole change.
func (w *setWriter) restartRollout(ctx context.Context, guarded document.Document) error {
	if w.live == nil || !canBeGuarded(guarded) {
		return nil
	}
	idle := guarded.Clone()
	idle.Delete("spec", "strategy")
	if err := w.reconcile(ctx, idle); err != nil {
		return err
	}
	if hasRolloutStatus(w.live) {
		return errProgressiveOff
	}
	err := pollWithin(ctx, controllerPatience, twice(func() (bool, error) {
		applications, err := w.applications(ctx, w.live)
		return !slices.ContainsFunc(applications, func(a document.Document) bool {
			return !observed.ApplicationOf(a).SpecCompared && !hasError(a)
		}), err
	}))
	if timedOut(err) && ctx.Err() == nil {
		return nil // one Application that Argo CD cannot compare must not strand the others
	}
	return err
}

// proveProgressive writes guarded, and watches for a rollout status.
func (w *setWriter) proveProgressive(ctx context.Context, guarded document.Document) error {
	// 3.x sets this condition even on a set with no Applications. 2.14 leaves an old one in place.
	trustCondition := condition(w.live, "RolloutProgressing") == nil
	proven := func() bool {
		return hasRolloutStatus(w.live) || trustCondition && condition(w.live, "RolloutProgressing") != nil
	}
	// The first pass makes the Applications, and the second reports on them.
	for range 2 {
		if err := w.awaitPass(ctx, guarded); err != nil || proven() {
			return err
		}
	}
	applications, err := w.applications(ctx, w.live)
	if err != nil {
		return err
	}
	if len(applications) == 0 && !isTrialSet(w.live) {
		return w.proveByTrialSet(ctx, w.live)
	}
	if err := pollWithin(ctx, cacheLag, func() (bool, error) { err := w.read(ctx); return proven(), err }); !timedOut(err) {
		return err
	}
	if err := w.awaitPass(ctx, guarded); err != nil || proven() {
		return err
	}
	return errProgressiveOff
}

// proveByTrialSet gets the evidence for a set that cannot give it, such as an empty one or someone else's.
func (s *Server) proveByTrialSet(ctx context.Context, set document.Document) error {
	trial := newTrialSet(set)
	trial.Append(map[string]any(generatorOfOne()), "spec", "generators")
	trial.Set("RollingSync", "spec", "strategy", "type")
	trial.Set([]any{map[string]any{"maxUpdate": 0}}, "spec", "strategy", "rollingSync", "steps")
	trial.Set("https://kubernetes.default.svc", "spec", "template", "spec", "destination", "server")
	return s.withTrialSet(ctx, "for progressive syncs", trial, func(w *setWriter) error { return w.proveProgressive(ctx, trial) })
}

func hasRolloutStatus(set document.Document) bool {
	return len(set.List("status", "applicationStatus")) > 0
}
