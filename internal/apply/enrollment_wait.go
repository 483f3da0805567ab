package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// clusterWatch follows the Applications that sets generate for one cluster, through an enrollment or a drain.
type clusterWatch struct {
	*Server
	name    string
	cluster argocd.Registration
	// keys are those of the labels that have changed.
	keys []string
	// mayGo are the only Applications that a drain consents to the removal of.
	mayGo []observed.Name
	// generated has the Applications of a set by the digest of its naming. Under core, the sets have
	// been refreshed in place of that, and the lists are nil.
	generated map[string][]document.Document

	// sets has those that read the labels or have an Application there, and all has every Application by name.
	sets     []preview.SetOnCluster
	all      map[observed.Name]document.Document
	progress map[observed.Name]progress
	busyAt   time.Time
}

func (s *Server) watchCluster(name string, cluster argocd.Registration, keys []string) *clusterWatch {
	return &clusterWatch{Server: s, name: name, cluster: cluster, keys: keys, generated: map[string][]document.Document{}, busyAt: time.Now()}
}

func (w *clusterWatch) isOnCluster(application document.Document) bool {
	destination := application.Object("spec", "destination")
	return w.cluster.Is(destination.Text("server")) || w.cluster.Is(destination.Text("name"))
}

// read lists the sets and their Applications.
func (w *clusterWatch) read(ctx context.Context) error {
	sets, err := w.listSets(ctx, "")
	if err != nil {
		return err
	}
	applications, err := w.list(ctx, func() ([]argocd.Object, error) { return w.client.ListApplications(ctx, "") })
	if err != nil {
		return err
	}
	owned, elsewhere := map[observed.Ref][]document.Document{}, map[observed.Ref][]document.Document{}
	w.sets, w.all = nil, make(map[observed.Name]document.Document, len(applications))
	for _, application := range applications {
		w.all[observed.RefTo(application).Name] = application
		if owner := observed.OwnerOf(application); w.isOnCluster(application) {
			owned[owner] = append(owned[owner], application)
		} else {
			elsewhere[owner] = append(elsewhere[owner], application)
		}
	}
	for _, set := range sets {
		if own := owned[observed.RefTo(set)]; !isTrialSet(set) && (len(own) > 0 || preview.ReadsLabels(set, w.keys)) {
			w.sets = append(w.sets, preview.SetOnCluster{Set: set, Applications: own, Elsewhere: elsewhere[observed.RefTo(set)]})
		}
	}
	return nil
}

// drainOf describes the removal of some labels, with the sets as they were last read.
func (w *clusterWatch) drainOf(owned map[string]string) preview.Drain {
	return preview.Drain{Cluster: w.name, Names: []string{w.cluster.Name, w.cluster.Server}, Labels: w.cluster.Labels, Owned: owned, Sets: w.sets}
}

// generatedBy returns the Applications that a set generates with the cluster's present labels.
// Under core only the controller can generate, so it returns nil once that has been through the set.
func (w *clusterWatch) generatedBy(ctx context.Context, set document.Document) ([]document.Document, error) {
	naming := observed.NamingOf(set)
	key := document.Digest(naming)
	generated, isKnown := w.generated[key]
	if isKnown {
		return generated, nil
	}
	var err error
	if w.client.Core() {
		err = w.regenerate(ctx, set)
	} else {
		generated, err = w.list(ctx, func() ([]argocd.Object, error) { return w.client.Generate(ctx, naming) })
	}
	if err != nil {
		return nil, fmt.Errorf("cannot tell what the set %s generates for %s: %w", set.Name(), w.name, err)
	}
	w.generated[key] = generated
	return generated, nil
}

// regenerate returns once the controller has made a whole pass over a set. See replacesSpec for why that takes two requests.
func (s *Server) regenerate(ctx context.Context, set document.Document) error {
	for range 2 {
		_, stored, err := s.update(ctx, observed.RefTo(set), func(live document.Document) (document.Document, error) {
			return annotated(live, document.SetRefreshAnnotation, "true"), nil
		})
		if err != nil {
			return err
		}
		w := &setWriter{Server: s, live: stored}
		if err := pollWithin(ctx, controllerPatience, func() (bool, error) { err := w.read(ctx); return w.reconciled(), err }); timedOut(err) {
			return w.controllerIsLate()
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (w *clusterWatch) answerOf(name observed.Name) status.Answer {
	application := w.all[name]
	if application == nil {
		return status.Answer{}
	}
	return status.Read(observed.ApplicationOf(application), policy.Digest(policy.TextOf(application)))
}

// take logs what has changed, and reports whether nothing has been under way for a time.
func (w *clusterWatch) take(ctx context.Context, message string, next map[observed.Name]progress, quiet time.Duration) (isAtRest bool) {
	for name, p := range next {
		if p != w.progress[name] {
			w.log.Info(ctx, message, map[string]any{"cluster": w.name, "application": name.Name, "state": p.reason})
		}
	}
	if w.progress = next; len(next) == 0 || len(w.at(underWay, troubled, degraded)) > 0 {
		w.busyAt = time.Now()
	}
	return time.Since(w.busyAt) >= quiet
}

func (w *clusterWatch) at(stages ...stage) []observed.Name {
	names := slices.SortedFunc(maps.Keys(w.progress), observed.Name.Compare)
	return list.Where(names, func(name observed.Name) bool { return slices.Contains(stages, w.progress[name].stage) })
}

// describe gives a line to each of the first Applications at one of some stages.
func (w *clusterWatch) describe(ctx context.Context, stages ...stage) string {
	var names []string
	for _, name := range w.at(stages...) {
		names = append(names, name.String())
	}
	return listed(ctx, names, func(ctx context.Context, text string) string {
		name := observed.ParseName(text, "")
		if application := w.all[name]; application.Get("metadata", "deletionTimestamp") != nil {
			return name.Name + " " + w.whyNotDeleted(ctx, application)
		}
		return name.Name + " " + w.withCause(ctx, w.all[name], w.progress[name].reason)
	})
}

// awaitArrivals returns when the cluster has Applications, and each is Healthy or waits for a person, or when one fails.
func (s *Server) awaitArrivals(ctx context.Context, e Enrollment, cluster argocd.Registration, keys []string) (problems problem.List) {
	w, since, failedAtFirst := s.watchCluster(e.Cluster, cluster, keys), time.Now(), map[string]bool{}
	err := poll(ctx, func() (bool, error) {
		next, err := w.judgeArrivals(ctx, since, failedAtFirst)
		if err != nil {
			return false, err
		}
		isAtRest := w.take(ctx, "Enrollment progress", next, agentLag)
		if len(w.at(failed)) > 0 {
			return false, errRolloutFailed
		}
		return isAtRest, nil
	})
	switch {
	case errors.Is(err, errRolloutFailed):
		problems.Errorf(nil, "Enrollment failed", "%s has its labels, and an Application there has failed:\n\n%s\n\nCorrect the cause and apply again.", e.Cluster, w.describe(ctx, failed))
	case timedOut(err) && len(w.progress) == 0:
		problems.Errorf(InLabels, "No set selects the cluster",
			"%s has its labels, and the time ran out before any set that this account may see generated an Application for it. Compare the labels with the selectors of the cluster generators.", e.Cluster)
	case timedOut(err):
		problems.Errorf(nil, "Enrollment is not finished", "%s has its labels, and the time ran out before its Applications were up:\n\n%s\n\nCorrect any that has failed. The others go on: apply again to wait more, or raise timeouts.",
			e.Cluster, w.describe(ctx, underWay, troubled, degraded))
	case err != nil:
		return serverProblem(nil, fmt.Errorf("%s has its labels, and whether its Applications come up is not known: %w", e.Cluster, err))
	case len(w.at(needsPerson)) > 0:
		problems.Warnf(nil, "Applications wait for a person", "Apply did not wait for these Applications on %s:\n\n%s", e.Cluster, w.describe(ctx, needsPerson))
	}
	if err != nil {
		return problems
	}
	for _, refusal := range w.drainOf(e.Labels).Check().Errors() { // A destroy is a bad time to learn of it.
		problems.Warnf(nil, refusal.Summary, "%s", refusal.Detail)
	}
	return problems
}

// judgeArrivals has an entry for each Application on the cluster, and for each that a set has yet to make.
func (w *clusterWatch) judgeArrivals(ctx context.Context, since time.Time, failedAtFirst map[string]bool) (map[observed.Name]progress, error) {
	if err := w.read(ctx); err != nil {
		return nil, err
	}
	all := map[observed.Name]progress{}
	for _, s := range w.sets {
		own := argoCDProgress(s.Set, s.Applications, since)
		if policy.StarterOf(s.Set) == policy.StarterAgent {
			own = agentProgress(s.Set, s.Applications, failedAtFirst, w.answerOf)
		}
		var names []string
		readsLabels := preview.ReadsLabels(s.Set, w.keys)
		if readsLabels {
			generated, err := w.generatedBy(ctx, s.Set)
			if err != nil {
				return nil, err
			}
			names = document.Names(list.Where(generated, w.isOnCluster))
			for _, application := range s.Applications {
				wasDropped := !w.client.Core() && !slices.Contains(names, application.Name()) && observed.ApplicationOf(application).CreatedAt.Before(since)
				if wasDropped && !status.IsLeaving(application) && policy.RemoverOf(s.Set) == policy.RemoverAgent { // A new one may be waiting to take over its objects.
					own[application.Name()] = progress{underWay, "is no longer generated, and the agent has yet to find that out"}
				}
			}
			for _, name := range names {
				if _, exists := own[name]; !exists {
					own[name] = progress{underWay, status.Join("has not been made by the set "+s.Set.Name(), setError(s.Set))}
				}
			}
		}
		for _, application := range list.Where(s.Applications, status.IsLeaving) {
			name, isDeleting := application.Name(), application.Get("metadata", "deletionTimestamp") != nil
			switch {
			case slices.Contains(names, name), w.client.Core() && readsLabels && isDeleting:
				own[name] = progress{underWay, "was no longer generated, and is about to come back"}
			case own[name].stage != needsPerson: // Its grace may be long, and no add-on waits for it.
				own[name] = progress{healthy, own[name].reason}
			}
		}
		for name, p := range own {
			all[observed.Name{Namespace: s.Set.Namespace(), Name: name}] = p
		}
	}
	return all, nil
}
