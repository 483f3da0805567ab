package change_test

import (
	"fmt"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

func TestASourceAndItsChangeAreOfTheSameKinds(t *testing.T) {
	for want, source := range map[string]change.Source{
		"[chart_version]":    {RepoURL: "https://charts.example.com", Chart: "web"},
		"[manifests]":        {RepoURL: "https://git.example.com/web", Path: "web"},
		"[values]":           {RepoURL: "https://git.example.com/web", Ref: "values"},
		"[manifests values]": {RepoURL: "https://git.example.com/web", Path: "web", Ref: "values"},
	} {
		before, after := source, source
		before.Revision, after.Revision = "1", "2"
		changes := change.Diff(change.Inputs{Sources: []change.Source{before}}, change.Inputs{Sources: []change.Source{after}}, nil)
		if len(changes) != 1 || fmt.Sprint(changes[0].Kinds()) != want || fmt.Sprint(source.Kinds()) != want {
			t.Errorf("the source is %v and its changes are %+v, want %s", source.Kinds(), changes, want)
		}
	}
}
