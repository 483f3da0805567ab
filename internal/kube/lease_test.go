package kube_test

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

func TestAnAgentCoversWhatItSelectsAndWatches(t *testing.T) {
	target := &observed.Meta{Name: observed.Name{Namespace: "team-a", Name: "web"}, Labels: map[string]string{"team": "a"}}
	for _, c := range []struct {
		coverage kube.Coverage
		want     bool
	}{
		{kube.Coverage{}, true},
		{kube.Coverage{Selector: "team=a", Namespaces: []string{"argocd", "team-a"}}, true},
		{kube.Coverage{Selector: "!team"}, false},
		{kube.Coverage{Namespaces: []string{"argocd"}}, false},
		{kube.Coverage{Selector: "team in"}, false},
	} {
		if got := c.coverage.Covers(target); got != c.want {
			t.Errorf("%+v covers it: %t", c.coverage, got)
		}
	}
}
