package guard_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// at names inputs by their render: words like "Job=1", or "?" for one that is not to be had.
func at(objects string) change.Inputs {
	return change.Inputs{Sources: []change.Source{{Revision: objects}}, Destination: change.Destination{Namespace: "shop"}}
}

func render(inputs change.Inputs) (manifest.Render, error) {
	if inputs.Sources[0].Revision == "?" {
		return nil, errors.New("no render")
	}
	var objects manifest.Render
	for word := range strings.FieldsSeq(inputs.Sources[0].Revision) {
		kind, content, _ := strings.Cut(word, "=")
		objects = append(objects, document.Document{"apiVersion": "v1", "kind": kind, "metadata": map[string]any{"name": "a"}, "spec": content})
	}
	return objects, nil
}

// cluster takes words like "Job", with a mark: * differs from the desired render, + is missing, and ! has Prune=false.
func cluster(words string) (resources []manifest.Resource) {
	for word := range strings.FieldsSeq(words) {
		r := manifest.Resource{Live: document.Document{}, Desired: document.Document{}, Modified: strings.Contains(word, "*")}
		if r.Object = (manifest.Object{Kind: strings.Trim(word, "*+!"), Namespace: "shop", Name: "a"}); r.Kind == "CRD" {
			r.Namespace = ""
		}
		if strings.Contains(word, "!") {
			r.Live.Set("Prune=false", "metadata", "annotations", "argocd.argoproj.io/sync-options")
		} else if strings.Contains(word, "+") {
			r.Live = nil
		}
		resources = append(resources, r)
	}
	return resources
}

func TestEffects(t *testing.T) {
	for name, c := range map[string]struct {
		baseline, next, desired, cluster string
		prunes                           bool
		want                             string
	}{
		"each action":                  {"PVC CRD=1 Pod", "CRD=2 Pod Job", "", "PVC CRD* Pod Job+", true, "[{delete PVC shop/a} {update CRD a} {create Job shop/a}]"},
		"a removal that is not pruned": {"PVC Pod", "Pod", "", "PVC Pod", false, "[{delete PVC shop/a}]"},
		"a leftover":                   {"Pod", "Pod", "", "PVC Pod", false, "[]"},
		"a leftover that is pruned":    {"Pod", "Pod", "", "PVC Pod", true, "[{delete PVC shop/a}]"},
		"a leftover that is spared":    {"Pod", "Pod", "", "PVC! Pod", true, "[]"},
		"what is held":                 {"PVC CRD=1", "PVC CRD=1", "CRD=2", "PVC CRD*", true, "[]"},
		"only what is held hides it":   {"PVC Pod", "Pod", "PVC Pod", "PVC Pod", true, "[{delete PVC shop/a}]"},
		"no baseline":                  {"?", "CRD=1 Pod=2", "", "CRD Pod*", true, "[{update Pod shop/a}]"},
		"no baseline, and a split":     {"?", "CRD=1 Pod=1", "CRD=1 Pod=2", "CRD Pod", true, "[{update Pod shop/a}]"},
		"a Secret's masked values":     {"Secret", "Secret", "", "Secret*", true, "[{update Secret shop/a}]"},
		"a Secret that stays":          {"Secret", "Secret", "", "Secret", true, "[]"},
		"hooks":                        {"Job=1 Pod Role", "Job=2 Pod", "", "", true, "[{update Job shop/a}]"},
		"no render":                    {"Pod", "?", "Pod", "Pod", true, "no render"},
	} {
		baseline := at(c.baseline)
		sync := guard.Sync{Baseline: &baseline, Next: at(c.next), Desired: at(cmp.Or(c.desired, c.next)), Policy: &policy.Policy{Prune: c.prunes}}
		effects, err := sync.Effects(render, slices.Values(cluster(c.cluster)))
		var texts []string
		for _, e := range effects {
			texts = append(texts, fmt.Sprintf("{%s %s}", e.Action, e.Object))
		}
		got := fmt.Sprint(texts)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestARenderChangeIsNotComparedWithItself(t *testing.T) {
	baseline, next := at("CRD=2"), at("CRD=2")
	next.Render = "republished"
	effects, err := guard.Sync{Baseline: &baseline, Next: next, Desired: next, Policy: &policy.Policy{}}.Effects(render, slices.Values(cluster("CRD* PVC")))
	if len(effects) != 2 || err != nil {
		t.Errorf("got %v, %v; want the update and the deletion", effects, err)
	}
}

func TestObjection(t *testing.T) {
	effects := []guard.Effect{
		{Action: rule.ActionDelete, Object: manifest.Object{Kind: "PVC", Namespace: "shop", Name: "data"}},
		{Action: rule.ActionDelete, Object: manifest.Object{Kind: "Job", Namespace: "shop", Name: "once"}},
		{Action: rule.ActionUpdate, Object: manifest.Object{Kind: "CRD", Name: "routes"}},
	}
	holding := func(kind rule.Glob, actions ...rule.Action) rule.ChangeGuard {
		return rule.ChangeGuard{Hold: []rule.GuardedObjects{{ObjectPattern: rule.ObjectPattern{Kind: kind}, Actions: actions}}}
	}
	for _, c := range []struct {
		guard rule.ChangeGuard
		want  string
	}{
		{holding("C*"), `guard "data" holds it, as it would update CRD routes`},
		{holding("{PVC,CRD}", rule.ActionDelete), `guard "data" holds it, as it would delete PVC shop/data`},
		{holding("CRD", rule.ActionCreate), ""},
		{rule.ChangeGuard{MaxDeletions: new(2)}, ""},
		{rule.ChangeGuard{MaxDeletions: new(1)}, `guard "data" has max_deletions 1, and it would delete PVC shop/data, delete Job shop/once`},
	} {
		if c.guard.Name = "data"; guard.Objection([]rule.ChangeGuard{c.guard}, effects) != c.want {
			t.Errorf("got %q, want %q", guard.Objection([]rule.ChangeGuard{c.guard}, effects), c.want)
		}
	}
}
