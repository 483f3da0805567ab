package preview

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// ReadsLabels reports whether a set has a cluster generator, and names one of some labels where that could bear on what it generates.
func ReadsLabels(set document.Document, keys []string) bool {
	for kind := range observed.Generators(set) {
		if kind == "clusters" {
			text := string(document.Document{"spec": observed.NamingOf(set)["spec"]}.JSON())
			return slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(text, key) })
		}
	}
	return false
}

// selects reports whether any cluster generator of a set takes a cluster with some labels.
func selects(set document.Document, clusterLabels map[string]string) bool {
	all := labels.Merge(clusterLabels, labels.Set{"argocd.argoproj.io/secret-type": "cluster"})
	for kind, settings := range observed.Generators(set) {
		var written metav1.LabelSelector
		if kind != "clusters" || json.Unmarshal(settings.Object("selector").JSON(), &written) != nil {
			continue
		}
		if selector, err := metav1.LabelSelectorAsSelector(&written); err == nil && selector.Matches(all) {
			return true
		}
	}
	return false
}

// Drain is the removal of some labels from a cluster.
type Drain struct {
	Cluster string
	// Labels are all that the cluster has now, and Keys are those to go.
	Labels map[string]string
	Keys   []string
	// Sets have their Applications on the cluster.
	Sets []SetOnCluster
}

// SetOnCluster is a set with those of its Applications that deploy to one cluster.
type SetOnCluster struct {
	Set          document.Document
	Applications []document.Document
}

// Check names the Applications that go. It refuses a drain in which Argo CD would delete something before what requires it.
// It goes by the selectors of the cluster generators alone.
func (d Drain) Check() (problems problem.List) {
	after := maps.Clone(d.Labels)
	maps.DeleteFunc(after, func(key, _ string) bool { return slices.Contains(d.Keys, key) })
	going := list.Where(d.Sets, func(s SetOnCluster) bool {
		return len(s.Applications) > 0 && selects(s.Set, d.Labels) && !selects(s.Set, after)
	})
	var applications []document.Document
	for _, s := range going {
		applications = append(applications, s.Applications...)
		p, _ := policy.Decode(policy.TextOf(s.Set))
		switch remover := policy.RemoverOf(s.Set); {
		case remover == policy.RemoverNobody, remover == policy.RemoverAgent && p.HoldsRemovals:
			problems.Warnf(nil, s.Set.Name()+" is protected", "The drain of %s waits until a person has removed %s.", d.Cluster, problem.Enumerate(namesOf(s.Applications)))
		case remover == policy.RemoverArgoCD && s.goesLater(going):
			problems.Errorf(nil, "Cluster cannot be drained in order",
				"Argo CD would delete the Applications of %s on %s at once, although others have to go before them. "+
					"Apply enforcement = \"agent\" to that set first, so that the agent removes them.", s.Set.Name(), d.Cluster)
		}
	}
	if len(applications) > 0 {
		problems.Warnf(nil, "Applications on "+d.Cluster+" are deleted",
			"Destroying the enrollment removes %s, dependents first.%s", problem.Enumerate(namesOf(applications)), ObjectsOf(applications))
	}
	return problems
}

// goesLater reports whether the set orders its Applications on the cluster, or whether another set requires one of them.
func (s SetOnCluster) goesLater(all []SetOnCluster) bool {
	steps := map[int]bool{}
	for _, application := range s.Applications {
		steps[automation{steps: s.Set.Steps()}.positionOf(application)] = true
	}
	return len(steps) > 1 || slices.ContainsFunc(all, func(other SetOnCluster) bool { return other.requires(s) })
}

func (s SetOnCluster) requires(other SetOnCluster) bool {
	isOthers := func(name observed.Name) bool {
		return slices.ContainsFunc(other.Applications, func(a document.Document) bool { return observed.RefTo(a).Name == name })
	}
	namesOther := func(r rule.Requirement) bool {
		isSet := r.ApplicationSet != "" && observed.ParseName(r.ApplicationSet, s.Set.Namespace()) == observed.RefTo(other.Set).Name
		return isSet || r.Application != "" && isOthers(observed.ParseName(r.Application, s.Set.Namespace()))
	}
	if p, err := policy.Decode(policy.TextOf(s.Set)); err == nil {
		if slices.ContainsFunc(p.Dependencies, func(d rule.ApplicationDependency) bool { return slices.ContainsFunc(d.Requires, namesOther) }) {
			return true
		}
	}
	return slices.ContainsFunc(s.Applications, func(a document.Document) bool {
		return slices.ContainsFunc(observed.ApplicationOf(a).DependsOn, isOthers)
	})
}
