package preview

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// ReadsLabels reports whether a set has a cluster generator, and names one of some labels where that could bear on what it generates.
func ReadsLabels(set document.Document, keys []string) bool {
	if !hasClusterGenerator(set) {
		return false
	}
	text := string(document.Document{"spec": observed.NamingOf(set)["spec"]}.JSON())
	return slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(text, key) })
}

func hasClusterGenerator(set document.Document) bool {
	for kind := range observed.Generators(set) {
		if kind == "clusters" {
			return true
		}
	}
	return false
}

// selects reports whether any cluster generator of a set takes a cluster with some labels. One with a templated selector may.
func selects(set document.Document, clusterLabels map[string]string) bool {
	all := labels.Merge(clusterLabels, labels.Set{"argocd.argoproj.io/secret-type": "cluster"})
	for kind, settings := range observed.Generators(set) {
		var written metav1.LabelSelector
		if kind != "clusters" || json.Unmarshal(settings.Object("selector").JSON(), &written) != nil {
			continue
		}
		if selector, err := metav1.LabelSelectorAsSelector(&written); err == nil && selector.Matches(all) || strings.Contains(written.String(), "{{") {
			return true
		}
	}
	return false
}

// Drain is the removal of some labels from a cluster.
type Drain struct {
	Cluster string
	// Names are its name and its URL.
	Names []string
	// Labels are all that the cluster has now. Owned are those to go, and count as there, since a drain may have been interrupted.
	Labels, Owned map[string]string
	// Sets have their Applications on the cluster.
	Sets []SetOnCluster
}

// SetOnCluster is a set with those of its Applications that deploy to one cluster.
type SetOnCluster struct {
	Set          document.Document
	Applications []document.Document
	// Elsewhere are its other Applications.
	Elsewhere []document.Document
}

var (
	clusterParameter = regexp.MustCompile(`\{\{[^}]*\b(server|name|nameNormalized)\b`)
	betweenWords     = regexp.MustCompile(`[^a-z0-9]+`)
)

// Narrow leaves a set those Applications that it may generate for the cluster. isSure is true if it deploys them there.
// One that deploys to a hub has those that mention the cluster, or else all.
func (d Drain) Narrow(s SetOnCluster) (_ SetOnCluster, isSure bool) {
	destination := s.Set.Template().Object("spec", "destination")
	if !hasClusterGenerator(s.Set) || clusterParameter.MatchString(destination.Text("server")+destination.Text("name")) {
		return s, true
	}
	words := func(text string) string { return betweenWords.ReplaceAllString(" "+strings.ToLower(text)+" ", " ") }
	all := slices.Concat(s.Applications, s.Elsewhere)
	s.Applications = list.Where(all, func(a document.Document) bool {
		text := words(fmt.Sprintln(a.Name(), a.Get("metadata", "labels"), a.Sources()))
		return slices.ContainsFunc(d.Names, func(name string) bool { return strings.Contains(text, words(name)) })
	})
	if len(s.Applications) == 0 {
		s.Applications = all
	}
	return s, false
}

// Sort goes by the selectors of the cluster generators. The sets that are going lose the cluster. Those that are unsure deploy
// to a hub, or keep the cluster and use the labels in some other way: they have only the Applications that have not left them for another reason.
// A drain consents to no other removal.
func (d Drain) Sort() (going, unsure []SetOnCluster) {
	before, after := labels.Merge(d.Labels, d.Owned), d.otherLabels()
	keys := slices.Collect(maps.Keys(d.Owned))
	for _, s := range d.Sets {
		switch s, isSure := d.Narrow(s); {
		case len(s.Applications) == 0 || !selects(s.Set, before):
		case isSure && !selects(s.Set, after):
			going = append(going, s)
		case ReadsLabels(s.Set, keys):
			s.Applications = list.Where(s.Applications, func(a document.Document) bool {
				return !status.IsLeaving(a) || a.Annotation(policy.DrainAnnotation) != ""
			})
			unsure = append(unsure, s)
		}
	}
	return going, unsure
}

// otherLabels are those of the cluster that are not Owned.
func (d Drain) otherLabels() map[string]string {
	others := maps.Clone(d.Labels)
	maps.DeleteFunc(others, func(key, _ string) bool { _, isOwned := d.Owned[key]; return isOwned })
	return others
}

func isDrained(application document.Document) bool {
	return application.Annotation(policy.DrainAnnotation) == policy.DrainConsents
}

// ApplicationsOf lists those of some sets.
func ApplicationsOf(sets []SetOnCluster) (applications []document.Document) {
	for _, s := range sets {
		applications = append(applications, s.Applications...)
	}
	return applications
}

// Check names the Applications that go. It refuses a drain in which Argo CD would delete something before what requires it.
func (d Drain) Check() (problems problem.List) {
	going, unsure := d.Sort()
	applications, mayGo := ApplicationsOf(going), document.Names(ApplicationsOf(unsure))
	losing := slices.Concat(going, list.Where(unsure, func(s SetOnCluster) bool { return len(s.Applications) > 0 && !selects(s.Set, d.otherLabels()) }))
	for _, s := range losing {
		p, _ := policy.Decode(policy.TextOf(s.Set))
		switch remover := policy.RemoverOf(s.Set); {
		case remover == policy.RemoverNobody, remover == policy.RemoverAgent && p.HoldsRemovals:
			problems.Warnf(nil, s.Set.Name()+" is protected", "The drain of %s waits until a person has removed %s.", d.Cluster, problem.Enumerate(document.Names(s.Applications)))
		case remover == policy.RemoverArgoCD && s.goesLater(losing):
			problems.Errorf(nil, "Cluster cannot be drained in order",
				"Argo CD would delete the Applications of %s on %s at once, although others have to go before them. "+
					"Apply enforcement = \"agent\" to that set first, so that the agent removes them.", s.Set.Name(), d.Cluster)
		}
	}
	if len(applications) > 0 {
		problems.Warnf(nil, "Applications on "+d.Cluster+" are deleted",
			"Destroying the enrollment removes %s, dependents first.%s", problem.Enumerate(document.Names(applications)), ObjectsOf(applications))
	}
	if len(mayGo) > 0 {
		problems.Warnf(nil, "Applications on "+d.Cluster+" may be deleted",
			"Their sets use the labels in a way that plan cannot judge. Destroying the enrollment removes those of %s that are no longer generated without them.", problem.Enumerate(mayGo))
	}
	if left := list.Without(d.otherRemovals(), append(document.Names(applications), mayGo...)); len(left) > 0 {
		problems.Warnf(nil, "Other removals on "+d.Cluster+" are not part of the drain",
			"The enrollment's labels would not generate %s, so its destroy neither consents to that nor waits. See `argosync status` before the cluster goes.", problem.Enumerate(left))
	}
	return problems
}

// otherRemovals has the Applications that are leaving, and those that the agent has yet to find out about.
func (d Drain) otherRemovals() (names []string) {
	for _, s := range d.Sets {
		isLost := hasClusterGenerator(s.Set) && !selects(s.Set, labels.Merge(d.Labels, d.Owned))
		names = append(names, document.Names(list.Where(s.Applications, func(a document.Document) bool { return isLost || status.IsLeaving(a) }))...)
	}
	return names
}

// CheckRelabel names the Applications that are no longer generated once the Owned labels are replaced by others.
func (d Drain) CheckRelabel(next map[string]string) (problems problem.List) {
	after := labels.Merge(d.otherLabels(), next)
	for _, s := range d.Sets {
		s, isSure := d.Narrow(s)
		if len(s.Applications) == 0 || !selects(s.Set, d.Labels) || selects(s.Set, after) {
			continue
		}
		fate := map[policy.Remover]string{
			policy.RemoverArgoCD: "Argo CD deletes each at once.", policy.RemoverNobody: "Each stays until someone deletes it.",
			policy.RemoverAgent: "The agent deletes each once its rules or `argosync release` let it.",
		}
		problems.Warnf(nil, s.Set.Name()+" loses "+d.Cluster, "With these labels it %s %s. %s%s",
			map[bool]string{true: "no longer generates", false: "may no longer generate"}[isSure], problem.Enumerate(document.Names(s.Applications)), fate[policy.RemoverOf(s.Set)], ObjectsOf(s.Applications))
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
