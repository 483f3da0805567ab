package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Enrollment is what an argosync_enrollment asks for.
type Enrollment struct {
	// Cluster is a name or a URL.
	Cluster string
	Labels  map[string]string
	// Owned are the labels of the last successful apply. They are nil for a create.
	Owned map[string]string
}

// InCluster and InLabels are the paths of an enrollment's arguments.
var (
	InCluster = problem.At("cluster")
	InLabels  = problem.At("labels")
)

func keysOf(labels map[string]string) []string { return slices.Sorted(maps.Keys(labels)) }

// Check makes the checks of a plan that need no server.
func (e Enrollment) Check() (problems problem.List) {
	for _, key := range keysOf(e.Labels) {
		switch causes := slices.Concat(validation.IsQualifiedName(key), validation.IsValidLabelValue(e.Labels[key])); {
		case key == argocd.ClusterSecretLabel:
			problems.Errorf(InLabels.Key(key), "Label is Argo CD's", "Without this label Argo CD would lose the cluster, so an enrollment cannot own it. Remove it here.")
		case len(causes) > 0:
			problems.Errorf(InLabels.Key(key), "Invalid label", "Kubernetes refuses %s=%q: %s. Correct it.", key, e.Labels[key], causes[0])
		}
	}
	return problems
}

// PlanEnrollment says why Enroll would refuse, and what other labels would drop. The cluster may be registered by the same apply.
func (s *Server) PlanEnrollment(ctx context.Context, e Enrollment) problem.List {
	cluster, err := s.findCluster(ctx, e.Cluster)
	switch {
	case errors.Is(err, argocd.ErrNotFound):
		var problems problem.List
		problems.Warnf(InCluster, "Cluster is not registered yet", "Argo CD has no cluster %q that this account may see. Apply fails unless it has by then.", e.Cluster)
		return problems
	case err != nil:
		return Deferred(e.Cluster, InCluster, err)
	}
	problems := e.checkOwnership(cluster)
	if e.Owned == nil {
		return problems
	}
	w := s.watchCluster(e.Cluster, cluster, keysOf(e.Owned))
	if err := w.read(ctx); err != nil {
		return append(problems, Deferred(e.Cluster, InCluster, err)...)
	}
	return append(problems, w.drainOf(e.Owned).CheckRelabel(e.Labels)...)
}

// NamesOfCluster returns a cluster as it is written and, where Argo CD knows it, its name and its URL.
func (s *Server) NamesOfCluster(ctx context.Context, written string) []string {
	cluster, err := s.findCluster(ctx, written)
	if err != nil { // PlanEnrollment reports that.
		return []string{written}
	}
	return []string{written, cluster.Name, cluster.Server}
}

// checkOwnership lets a label be taken over that has the same value, since an interrupted apply may have set it.
func (e Enrollment) checkOwnership(cluster argocd.Registration) (problems problem.List) {
	for _, key := range keysOf(e.Labels) {
		_, isOwned := e.Owned[key]
		if value, isSet := cluster.Labels[key]; isSet && !isOwned && value != e.Labels[key] {
			problems.Errorf(InLabels.Key(key), "Label is someone else's",
				"Cluster %s has %s=%s, and this enrollment has not set that. Write the same value, or take the label off first. To own it, import the enrollment with the ID %q.",
				e.Cluster, key, value, e.Cluster+ImportedKeys+strings.Join(keysOf(e.Labels), ","))
		}
	}
	return problems
}

// Enroll gives the cluster its labels, and returns when its Applications are Healthy or wait for a person.
func (s *Server) Enroll(ctx context.Context, e Enrollment) problem.List {
	var cluster argocd.Registration
	err := pollWithin(ctx, troubleGrace, func() (_ bool, err error) { // The server's cache may not have a new cluster yet.
		if cluster, err = s.findCluster(ctx, e.Cluster); errors.Is(err, argocd.ErrNotFound) {
			return false, nil
		}
		return true, err
	})
	switch {
	case timedOut(err):
		return problem.Failure(InCluster, "Cluster is not registered",
			"Argo CD has no cluster %q that this account may see. Correct the name, or have this resource depend on the one that registers it.", e.Cluster)
	case err != nil:
		return serverProblem(InCluster, err)
	}
	if problems := e.checkOwnership(cluster); problems.HasError() {
		return problems
	}
	dropped := list.Without(keysOf(e.Owned), keysOf(e.Labels))
	keys := slices.Concat(keysOf(e.Labels), dropped)
	if err := s.watchCluster(e.Cluster, cluster, keys).forgetDrain(ctx); err != nil {
		return serverProblem(nil, err)
	}
	if err := s.label(ctx, e.Cluster, e.Labels, dropped); err != nil {
		return serverProblem(InLabels, err)
	}
	problems := s.awaitArrivals(ctx, e, cluster, keys)
	if problems.HasError() && e.Owned == nil {
		problems.Warnf(nil, "Enrollment is not in the state yet",
			"%s has its labels, and the next apply carries on with it. It is kept out of the state because Terraform would taint it, "+
				"and replacing it would drain the cluster. To destroy it instead, first import it with the ID %q.", e.Cluster, e.Cluster+ImportedKeys+strings.Join(keysOf(e.Labels), ","))
	}
	return problems
}

// RefreshEnrollment lists the owned labels that the cluster lacks or has otherwise. exists is false if the cluster has gone.
func (s *Server) RefreshEnrollment(ctx context.Context, e Enrollment) (edits []string, exists bool, problems problem.List) {
	cluster, err := s.findCluster(ctx, e.Cluster)
	if errors.Is(err, argocd.ErrNotFound) {
		problems.Warnf(nil, "Cluster "+e.Cluster+" has left Argo CD",
			"Argo CD has no such cluster that this account may see, so its enrollment leaves the state without a drain. "+
				"Applications that it has left behind are ordinary removals, and may wait for a person. Run: argosync status")
		return nil, false, problems
	} else if err != nil {
		return nil, true, serverProblem(InCluster, err)
	}
	return differing(cluster, e.Labels), true, nil
}

func differing(cluster argocd.Registration, labels map[string]string) []string {
	return list.Where(keysOf(labels), func(key string) bool {
		value, isSet := cluster.Labels[key]
		return !isSet || value != labels[key]
	})
}

// ImportedKeys divides the cluster from the keys of its labels in the ID of an import.
const ImportedKeys = "#"

// ImportEnrollment reads an ID such as "eu3#addons,env", and returns the cluster with those of its labels.
func (s *Server) ImportEnrollment(ctx context.Context, id string) (Enrollment, problem.List) {
	name, keys, _ := strings.Cut(id, ImportedKeys)
	cluster, err := s.findCluster(ctx, name)
	if err != nil {
		return Enrollment{}, problem.Failure(nil, "Enrollment is not imported", "%s Write the cluster and the labels to own, as in eu3#addons,env.", problem.Sentence(err))
	}
	e := Enrollment{Cluster: name, Labels: map[string]string{}}
	for key := range strings.FieldsFuncSeq(keys, func(r rune) bool { return r == ',' }) {
		value, isSet := cluster.Labels[key]
		if !isSet {
			return e, problem.Failure(nil, "Enrollment is not imported", "Cluster %s has no label %q. %s", name, key, problem.Suggest(key, keysOf(cluster.Labels)))
		}
		e.Labels[key] = value
	}
	return e, e.Check()
}

func (s *Server) findCluster(ctx context.Context, cluster string) (argocd.Registration, error) {
	return ask(ctx, s, func() (argocd.Registration, error) { return s.client.FindCluster(ctx, cluster) })
}

// label returns once the server shows the cluster with some labels and without others. The Argo CD API replaces all labels
// with no precondition, so they must also outlast the write of another apply that had read them before.
func (s *Server) label(ctx context.Context, name string, set map[string]string, remove []string) error {
	var safeAt time.Time
	err := pollWithin(ctx, troubleGrace, func() (bool, error) {
		s.labelling.Lock()
		defer s.labelling.Unlock()
		readAt := time.Now()
		cluster, err := s.findCluster(ctx, name)
		if err != nil || len(differing(cluster, set)) == 0 && !list.Overlap(keysOf(cluster.Labels), remove) {
			return readAt.After(safeAt), err
		}
		_, err = ask(ctx, s, func() (any, error) { return nil, s.client.LabelCluster(ctx, cluster, set, remove) })
		if !s.client.Core() {
			safeAt = time.Now().Add(max(2*raceWindow, 2*time.Since(readAt)))
		}
		switch {
		case err == nil, errors.Is(err, argocd.ErrUnreachable):
			return false, err
		case lostRace.MatchString(err.Error()):
			return false, nil
		}
		return false, errors.New(err.Error()) // Argo CD may not reach the cluster, which no wait ends.
	})
	if timedOut(err) && ctx.Err() == nil {
		err = errors.New("something keeps putting the earlier ones back; check what else manages the cluster's Secret")
	}
	if err != nil {
		return fmt.Errorf("cannot write the labels of cluster %s: %w", name, err)
	}
	return nil
}
