package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// A drain keeps no state of its own, so one that was interrupted is simply made again. Its consent is an annotation on each
// Application that is no longer generated. That lasts only while the drain runs: later, an edit of any rule that has held it,
// even in the apply that enrolls the cluster again, would have Applications deleted with no plan to say so.

var errNeedsPerson = errors.New("the drain waits for a person")

// PlanDrain says what Drain would take off the cluster, and why it would refuse.
func (s *Server) PlanDrain(ctx context.Context, e Enrollment) problem.List {
	_, problems, err := s.checkDrain(ctx, e)
	return append(problems, Deferred(e.Cluster, nil, err)...)
}

// checkDrain returns no watch if the cluster has gone.
func (s *Server) checkDrain(ctx context.Context, e Enrollment) (*clusterWatch, problem.List, error) {
	cluster, err := s.findCluster(ctx, e.Cluster)
	if errors.Is(err, argocd.ErrNotFound) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	w := s.watchCluster(e.Cluster, cluster, keysOf(e.Labels))
	if err := w.read(ctx); err != nil {
		return nil, nil, err
	}
	drain := w.drainOf(e.Labels)
	going, unsure := drain.Sort()
	for _, application := range preview.ApplicationsOf(append(going, unsure...)) {
		w.mayGo = append(w.mayGo, observed.RefTo(application).Name)
	}
	return w, drain.Check(), nil
}

// Drain takes the labels off, consents to the removals that follow, and returns when those Applications are gone.
func (s *Server) Drain(ctx context.Context, e Enrollment) problem.List {
	w, problems, err := s.checkDrain(ctx, e)
	switch {
	case err != nil:
		return serverProblem(nil, err)
	case w == nil || problems.HasError():
		return problems.Errors()
	}
	if err := s.label(ctx, e.Cluster, nil, w.keys); err != nil {
		return serverProblem(nil, err)
	}
	asked := map[observed.Ref]bool{}
	err = poll(ctx, twice(func() (bool, error) {
		next, err := w.judgeDepartures(ctx, asked)
		if err != nil {
			return false, err
		}
		if w.take(ctx, "Drain progress", next, troubleGrace) {
			return false, errNeedsPerson
		}
		return len(next) == 0, nil
	}))
	if err == nil {
		return nil
	}
	stopping := w.stopDrain(ctx)
	return append(w.explainUnfinished(ctx, err), stopping...)
}

func (w *clusterWatch) explainUnfinished(ctx context.Context, err error) problem.List {
	const again = "Its labels are off. Destroy again to finish, or apply to enroll it again."
	switch {
	case errors.Is(err, errNeedsPerson):
		return problem.Failure(nil, "Drain waits for a person", "%s is not drained:\n\n%s\n\n%s", w.name, w.describe(ctx, needsPerson), again)
	case timedOut(err):
		return problem.Failure(nil, "Drain is not finished", "The time ran out before %s was drained:\n\n%s\n\n%s", w.name, w.describe(ctx, underWay, needsPerson), again)
	}
	return problem.Failure(nil, "Drain is not finished", "%s %s", problem.Sentence(fmt.Errorf("cluster %s may not be drained: %w", w.name, err)), again)
}

// judgeDepartures consents to the removal of each Application that has to go, and returns an entry for each.
func (w *clusterWatch) judgeDepartures(ctx context.Context, asked map[observed.Ref]bool) (map[observed.Name]progress, error) {
	if err := w.read(ctx); err != nil {
		return nil, err
	}
	all := map[observed.Name]progress{}
	for _, s := range w.sets {
		if s.Applications = list.Where(slices.Concat(s.Applications, s.Elsewhere), w.isPartOfDrain); len(s.Applications) == 0 {
			continue
		}
		going, err := w.goingOf(ctx, s, asked)
		if err != nil {
			return nil, err
		}
		remover := policy.RemoverOf(s.Set)
		own := agentProgress(s.Set, going, map[string]bool{}, w.answerOf)
		for _, application := range going {
			name, isDeleting := observed.RefTo(application).Name, application.Get("metadata", "deletionTimestamp") != nil
			switch {
			case remover == policy.RemoverAgent && application.Annotation(policy.DrainAnnotation) != policy.DrainConsents && !isDeleting:
				all[name], err = progress{underWay, "is about to be removed"}, errors.Join(err, w.consent(ctx, application))
			case remover == policy.RemoverAgent && status.IsLeaving(application):
				all[name] = own[name.Name]
			case isDeleting:
				all[name] = progress{underWay, "is being deleted"}
			case remover == policy.RemoverAgent:
				all[name] = progress{underWay, status.Join("has not been taken up by the agent; run: argosync doctor", setError(s.Set))}
			case remover == policy.RemoverNobody:
				all[name] = progress{needsPerson, "stays, since the applicationsSync of " + s.Set.Name() + " keeps Argo CD from deleting it; run: argocd app delete " + name.String()}
			default:
				all[name] = progress{underWay, status.Join("has not been deleted by the set "+s.Set.Name(), setError(s.Set))}
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (w *clusterWatch) isPartOfDrain(application document.Document) bool {
	return slices.Contains(w.mayGo, observed.RefTo(application).Name)
}

// goingOf returns those of a set's Applications on the cluster that it no longer generates. Under core, each gets the
// consent once, and those go that still have it after a pass of the controller. asked has the sets where that is done.
func (w *clusterWatch) goingOf(ctx context.Context, s preview.SetOnCluster, asked map[observed.Ref]bool) ([]document.Document, error) {
	generated, err := w.generatedBy(ctx, s.Set)
	if err != nil || !w.client.Core() {
		names := document.Names(generated)
		return list.Where(s.Applications, func(a document.Document) bool { return !slices.Contains(names, a.Name()) }), err
	}
	if ref := observed.RefTo(s.Set); !asked[ref] {
		for _, application := range s.Applications {
			err = errors.Join(err, w.consent(ctx, application))
		}
		if err == nil {
			err = w.regenerate(ctx, s.Set)
		}
		if err == nil {
			s.Applications, err = w.listApplications(ctx, ref.Name)
		}
		if asked[ref] = err == nil; err != nil {
			return nil, err
		}
	}
	return list.Where(s.Applications, func(a document.Document) bool {
		return w.isPartOfDrain(a) && (a.Annotation(policy.DrainAnnotation) != "" || status.IsLeaving(a))
	}), nil
}

func (w *clusterWatch) consent(ctx context.Context, application document.Document) error {
	return w.markDrain(ctx, application, policy.DrainConsents)
}

// markDrain sets an Application's DrainAnnotation, or takes that off if the value is empty.
func (w *clusterWatch) markDrain(ctx context.Context, application document.Document, value string) error {
	_, _, err := w.update(ctx, observed.RefTo(application), func(live document.Document) (document.Document, error) {
		if live = annotated(live, policy.DrainAnnotation, value); value == "" {
			live.Delete("metadata", "annotations", policy.DrainAnnotation)
		}
		return live, nil
	})
	if err != nil && !errors.Is(err, argocd.ErrNotFound) {
		return fmt.Errorf("cannot change the consent to the removal of %s: %w", application.Name(), err)
	}
	return nil
}

// withdrawConsent gives another mark to those Applications that have one, and that Argo CD is not deleting yet.
func (w *clusterWatch) withdrawConsent(ctx context.Context, applications []document.Document, value string) (err error) {
	for _, application := range applications {
		if mark := application.Annotation(policy.DrainAnnotation); mark != "" && mark != value && application.Get("metadata", "deletionTimestamp") == nil {
			err = errors.Join(err, w.markDrain(ctx, application, value))
		}
	}
	return err
}

// stopDrain follows a drain that has not finished, also after Ctrl-C or its timeout.
func (w *clusterWatch) stopDrain(ctx context.Context) (problems problem.List) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), troubleGrace)
	defer cancel()
	err := w.read(ctx)
	if err == nil {
		err = w.withdrawConsent(ctx, list.Where(slices.Collect(maps.Values(w.all)), w.isPartOfDrain), policy.DrainStopped)
	}
	if err != nil {
		problems.Warnf(nil, "Drain goes on", "%s The agent may go on deleting the Applications on %s. To stop that, run: argosync pause SET", problem.Sentence(err), w.name)
	}
	return problems
}

// forgetDrain takes off the marks that an unfinished drain has left for the cluster. One that still runs makes them again.
func (w *clusterWatch) forgetDrain(ctx context.Context) error {
	err := w.read(ctx)
	for _, s := range w.sets {
		s, _ = w.drainOf(nil).Narrow(s)
		err = errors.Join(err, w.withdrawConsent(ctx, s.Applications, ""))
	}
	return err
}
