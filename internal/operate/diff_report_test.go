package operate

import (
	"strings"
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

func TestDiffGivesTheCauseWhereAChartDoesNotRender(t *testing.T) {
	dev := settledAt("dev", change.Source{RepoURL: "https://charts", Chart: "web", Revision: "1.0.0"})
	dev.Compared, dev.Error = false, "replicas must be a number"
	report, err := new(Session).DiffPending(t.Context(), scopeOf(policy.Policy{AgentStarts: true}, dev), DiffOptions{})
	if err != nil || !strings.Contains(report.Note, dev.Error) || strings.Contains(report.Note, "yet to judge") {
		t.Errorf("got %+v and %v", report, err)
	}
}

func TestDiffListsWhatIsNotPruned(t *testing.T) {
	secret := manifest.Object{Kind: "Secret", Namespace: "web", Name: "key"}
	for _, kept := range [][]manifest.Object{nil, {secret}} {
		dev := settledAt("dev", change.Source{RepoURL: "https://charts", Chart: "web", Revision: "1.0.0"})
		dev.LeftOver, dev.Record.Guards.Kept = []manifest.Object{secret}, kept
		report, err := new(Session).DiffPending(t.Context(), scopeOf(policy.Policy{AgentStarts: true}, dev), DiffOptions{})
		isListed := len(report.Objects) == 1 && report.Objects[0].Object == secret && report.Objects[0].Change == ObjectRemoved
		if err != nil || !isListed || strings.Contains(report.Note, "argosync release") != (kept != nil) {
			t.Errorf("with %v kept it is %+v and %v", kept, report, err)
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
