package change_test

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

func twoSources(chartURL, valuesURL, revision string) change.Inputs {
	return change.Inputs{Sources: []change.Source{{RepoURL: chartURL, Path: "web", Revision: revision}, {RepoURL: valuesURL, Ref: "values", Revision: revision}}}
}

func TestSpellingsOfOneRepositoryMoveTogether(t *testing.T) {
	for urls, isOne := range map[[2]string]bool{
		{"https://git.example.com/org/web.git", "https://git.example.com/org/web"}:   true,
		{"https://git.example.com/org/web", "https://Git.example.com/Org/Web.git "}:  true,
		{"git@git.example.com:org/web.git", "ssh://git@git.example.com/org/web"}:     true,
		{"https://git.example.com/org/web.git", "https://git.example.com/org/other"}: false,
		{"https://git.example.com/org/web.git", "git@git.example.com:org/web.git"}:   false,
	} {
		after := twoSources(urls[0], urls[1], "2")
		if changes := change.Diff(twoSources(urls[0], urls[1], "1"), after, nil); (len(changes) == 1) != isOne {
			t.Errorf("%q give %d changes", urls, len(changes))
		}
		a, b := after.Sources[0], after.Sources[1]
		if (a.Track() == b.Track()) != isOne || (a.Artifact() == b.Artifact()) != isOne || (a.Origin() == b.Origin()) != isOne {
			t.Errorf("%q are %q and %q", urls, a.Artifact(), b.Artifact())
		}
	}
}

func TestANewSpellingBringsNoCommitAlong(t *testing.T) {
	const url = "https://git.example.com/org/web"
	before, after := twoSources(url+".git", url+".git", "1"), twoSources(url, url, "2")
	changes := change.Diff(before, after, nil)
	if len(changes) != 2 || changes[1].Part != change.Commit {
		t.Fatalf("the changes are %+v", changes)
	}
	if pinned := change.Pin(after, changes[1:]); !pinned.Equal(twoSources(url, url, "1")) {
		t.Errorf("without the commit it deploys %+v", pinned)
	}
}

func TestChartRepositoriesThatDifferInCaseStayApart(t *testing.T) {
	if a, b := (change.Source{RepoURL: "https://example.com/A", Chart: "web"}), (change.Source{RepoURL: "https://example.com/a", Chart: "web"}); a.Origin() == b.Origin() {
		t.Errorf("both are %q", a.Origin())
	}
}
