package operate

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func TestDiffSaysWhenTheAgentHasNotSeenAChange(t *testing.T) {
	dev := settledAt("dev", change.Source{RepoURL: "https://charts", Chart: "web", Revision: "1.0.0"})
	for revision, hasNote := range map[string]bool{"1.0.0": false, "1.1.0": true} {
		dev.Desired.Sources[0].Revision = revision
		report, err := new(Session).DiffPending(t.Context(), scopeOf(policy.Policy{AgentStarts: true}, dev), DiffOptions{})
		if err != nil || (report.Note != "") != hasNote {
			t.Errorf("at %s it is %+v and %v", revision, report, err)
		}
	}
}

func TestDiffNamesEachDriftedObject(t *testing.T) {
	a, b := manifest.Object{Kind: "Secret", Name: "a"}, manifest.Object{Kind: "Secret", Name: "b"}
	got := driftDiffs([]status.DriftedObject{{Object: a}, {Object: b}}, []snapshot.Drifted{{Object: a}, {Object: b}})
	if len(got) != 2 || got[0].Object != a || got[1].Object != b {
		t.Errorf("got %+v", got)
	}
}
