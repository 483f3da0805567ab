package apply

import (
	"context"
	"errors"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// A controller that has a policy of its own ignores a set's applicationsSync in silence, and no API tells.
// So apply has a trial set stop generating an Application, and looks whether that stays.

var errDeletesAnyway = errors.New("the controller ignores applicationsSync")

// checkApplicationsSync refuses a write that relies on the field, if the controller ignores it. It asks before the write
// that begins to rely on it, and before each that may change which Applications the set generates.
func (s *Server) checkApplicationsSync(ctx context.Context, result *compile.Result, live document.Document) (problems problem.List) {
	want := result.Document
	if !result.StopsDeletions || live != nil && policy.RemoverOf(live) == policy.RemoverOf(want) && !preview.MayRename(live, want) {
		return nil
	}
	err := s.require(want.Namespace(), errDeletesAnyway, func() error { return s.proveApplicationsSync(ctx, want) })
	switch at := problem.At("rules"); {
	case err == nil:
	case errors.Is(err, errDeletesAnyway):
		problems.Errorf(at, "Argo CD would delete Applications past the rules",
			"%s relies on applicationsSync: create-update, and this ApplicationSet controller ignores that. It would delete an Application as soon as it is no longer generated. "+
				"Set applicationsetcontroller.enable.policy.override: \"true\" in the ConfigMap argocd-cmd-params-cm, restart argocd-applicationset-controller, and apply again. "+
				"Or leave removals to Argo CD: give the manifest spec.syncPolicy.applicationsSync: sync, and do without deletion_protection.", want.Name())
	case argocd.IsOutage(err), ctx.Err() != nil:
		return serverProblem(InManifest, err)
	default: // The set is no worse off than without the field.
		problems.Warnf(at, "Removals were not checked",
			"%s relies on applicationsSync: create-update, and whether the ApplicationSet controller obeys that is not known. %s", want.Name(), problem.Sentence(err))
	}
	return problems
}

// proveApplicationsSync has a trial set generate three Applications, one after the other. The set's status comes from
// the controller's cache. Once that has the third, it has also seen any deletion of the first.
func (s *Server) proveApplicationsSync(ctx context.Context, set document.Document) error {
	trial := newTrialSet(set)
	trial.Append(map[string]any(generatorOfOne()), "spec", "generators")
	trial.Set(policy.CreateAndUpdate, policy.ApplicationsSyncField...)
	trial.Set("https://kubernetes.default.svc", "spec", "template", "spec", "destination", "server")
	return s.withTrialSet(ctx, "of applicationsSync", trial, func(w *setWriter) error {
		has := func(suffix string) bool {
			return slices.ContainsFunc(w.live.Objects("status", "resources"), func(r document.Document) bool { return r.Text("name") == trial.Name()+suffix })
		}
		for _, suffix := range []string{"-1", "-2", "-3"} {
			trial.Set(trial.Name()+suffix, "spec", "template", "metadata", "name")
			err := pollWithin(ctx, controllerPatience, func() (bool, error) {
				if err := w.awaitPass(ctx, trial); err != nil {
					return false, err
				}
				return has(suffix), newSetError(w.live, "")
			})
			if err != nil {
				return err
			}
		}
		if !has("-1") {
			return errDeletesAnyway
		}
		return nil
	})
}
