package operate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// waitingWith gives the Application of the group "certs" another pending approval.
func waitingWith(id, summary string, keys ...change.Key) Scope {
	scope := gatedSet()
	scope.Members[0].Record.PendingApprovals = []record.PendingApproval{{ID: id, Wave: "prod", Summary: summary, Keys: keys}}
	return scope
}

func TestASummaryApprovesOnlyWhatItNamesExactly(t *testing.T) {
	chart, commit := change.Key{Part: change.ChartVersion, Revision: "3"}, change.Key{Part: change.Commit, Revision: "bbb"}
	inline := change.Key{Part: change.Inline, Edit: "replicas"}
	for _, c := range []struct {
		summary string
		keys    []change.Key
		want    bool
	}{
		{"chart 2 -> 3", []change.Key{chart}, true},
		{"chart 2 -> 3, values aaa -> bbb", []change.Key{chart, commit}, true},
		{"create", []change.Key{change.CreateKey}, true},
		{"values (replicas)", []change.Key{inline}, false},
		{"image aaaaaaa -> bbbbbbb", []change.Key{inline}, false},
		{"chart 2 -> 3, values (replicas)", []change.Key{chart, inline}, false},
		{"source repoURL", []change.Key{{Edit: "repoURL"}}, false},
		{"chart 2 -> 3, ... and 1 more", slices.Repeat([]change.Key{chart}, 6), false},
	} {
		plan, err := planApproval(waitingWith("first", c.summary, c.keys...), "prod", c.summary)
		if c.want && (fmt.Sprint(plan.ids) != "[first]" || !slices.Equal(plan.keys, c.keys)) {
			t.Errorf("%q gives %+v and %v", c.summary, plan, err)
		}
		if !c.want && (len(plan.ids) > 0 || !strings.Contains(fmt.Sprint(err), "a newer edit could also read")) {
			t.Errorf("%q gives %+v and %v, want a refusal", c.summary, plan, err)
		}
	}
}

func TestAnIDApprovesOneGroupAndNoNewerEdit(t *testing.T) {
	inline := change.Key{Part: change.Inline, Edit: "replicas"}
	seen, newer := waitingWith("first", "values (replicas)", inline), waitingWith("second", "values (replicas)", inline)
	shown, err := AwaitingApproval(seen, "prod")
	if err != nil || len(shown) != 2 {
		t.Fatalf("got %+v and %v, want one for each group", shown, err)
	}
	if plan, err := planApproval(seen, "prod", shown[0].ID); fmt.Sprint(plan.ids) != "[first]" {
		t.Errorf("the ID gives %+v and %v", plan, err)
	}
	if plan, err := planApproval(newer, "prod", shown[0].ID); err == nil {
		t.Errorf("the ID approves the newer edit: %+v", plan)
	}
}

func TestAnIDReleasesNoNewerEdit(t *testing.T) {
	holding := func(id string) []Scope {
		scope := gatedSet()
		scope.Members[0].Record.Releasable = &record.Releasable{Held: record.ChangeSet{IDs: []string{id}, Summary: "values (replicas)"}}
		return []Scope{scope}
	}
	shown, err := PlanReleases(holding("first"), ReleaseOptions{})
	if err != nil {
		t.Fatal(err)
	}
	exactly := ReleaseOptions{Expected: ReleaseID(shown)}
	if _, err := PlanReleases(holding("first"), exactly); err != nil {
		t.Error(err)
	}
	if plans, err := PlanReleases(holding("second"), exactly); err == nil {
		t.Errorf("the ID releases the newer edit: %+v", plans[0].Parts)
	}
}

func TestAReleaseNamesTheRejectionThatStopsIt(t *testing.T) {
	for name, c := range map[string]struct {
		version string
		cause   ledger.Cause
		stops   bool
	}{
		"of what is held":        {"2", ledger.Cause{Application: "dev"}, true},
		"of what runs":           {"1", ledger.Cause{Application: "dev"}, false},
		"that concerns only dev": {"2", ledger.Cause{Application: "dev", Alone: true}, false},
	} {
		s := newSite(chartAt("1"), "dev", "prod")
		s.member("prod").Desired = *chartAt("2")
		s.member("prod").Record.Releasable = &record.Releasable{Held: record.ChangeSet{IDs: []string{"2"}, Summary: "chart 1 -> 2"}}
		s.condemn(c.version, ledger.Verdict{Rejected: true, Causes: []ledger.Cause{c.cause}})
		plans, err := PlanReleases([]Scope{s.scopeFor("web")}, ReleaseOptions{})
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(plans[0].Obstacles(), "\n"); strings.Contains(got, "chart 2 was rolled back") != c.stops || (got != "") != c.stops {
			t.Errorf("a rejection %s gives %q", name, got)
		}
	}
}
