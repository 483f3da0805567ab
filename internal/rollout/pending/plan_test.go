package pending_test

import (
	"fmt"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func policyOf(t *testing.T, classes string) *policy.Policy {
	t.Helper()
	text, err := yaml.YAMLToJSON([]byte("{version: 1, agentStarts: true, classes: [" + classes + "]}"))
	if err != nil {
		t.Fatal(err)
	}
	p, err := policy.Decode(string(text))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// inputs has a chart, and value files from a repository.
func inputs(chart, commit, path string) change.Inputs {
	return change.Inputs{Sources: []change.Source{
		{RepoURL: "https://charts.example.com", Chart: "web", Revision: chart},
		{RepoURL: "https://git.example.com/config", Path: path, Ref: "values", Revision: commit},
	}}
}

func planOf(p *policy.Policy, from, to change.Inputs) pending.Plan {
	return pending.PlanOf(p, policy.ModeOf(p, false, false), to, change.Diff(from, to, nil))
}

func TestWhatShipsBesideAHeldChange(t *testing.T) {
	const splits, holds = "{name: charts, changes: [chart_version], onMixed: split}", "{name: charts, changes: [chart_version], onMixed: hold}"
	for name, test := range map[string]struct {
		class string
		to    change.Inputs
		// ships has the revisions of the sync, or is empty if the changes are mixed.
		ships string
	}{
		"nothing is held":                 {holds, inputs("2", "a", ""), "[2 a]"},
		"values are held, and it splits":  {splits, inputs("2", "b", ""), "[2 a]"},
		"values are held, and it holds":   {holds, inputs("2", "b", ""), ""},
		"a path cannot be left out of it": {splits, inputs("2", "a", "web"), ""},
	} {
		plan := planOf(policyOf(t, test.class), inputs("1", "a", ""), test.to)
		ships := ""
		shippable, mixed := plan.Shippable()
		if len(shippable) > 0 {
			ships = fmt.Sprint(plan.InputsWith(shippable).Revisions())
		}
		if ships != test.ships || (mixed != nil) != (test.ships == "") {
			t.Errorf("%s: it ships %q, with %+v, want %q", name, ships, mixed, test.ships)
		}
	}
}

func TestOneCutServesFilesRevisionsAndBoth(t *testing.T) {
	p := policyOf(t, "{name: images, changes: [image], inspectCommits: true, onMixed: split}")
	portion := func(file string, kinds ...rule.Change) change.Portion {
		claim := rule.FileChange{Path: file, Kinds: kinds, Uninspected: rule.ChangeValues}.Claim()
		return change.Portion{Claims: []change.Claim{claim}, Files: []string{file}, Count: 1}
	}
	image, values := portion("tag.yaml", rule.ChangeImage, rule.ChangeValues), portion("values.yaml", rule.ChangeValues)
	verdict := func(automatic, held change.Portion, split ...change.Stop) *change.Verdict {
		return &change.Verdict{Position: 1, ID: "files", Automatic: automatic, Held: held, Split: split}
	}
	for name, test := range map[string]struct {
		at change.Point
		// sides has the summary of each, and stop the commit, the overlay and the files that a sync of the first has.
		sides, stop string
	}{
		"at a revision":       {change.Point{Revision: "c"}, "values a -> c, values c -> d", "c  "},
		"at its start":        {change.Point{Revision: "a"}, "values a -> d", "a  "},
		"at its end":          {change.Point{Revision: "d"}, "values a -> d", "d  "},
		"by files":            {change.Point{Files: verdict(image, values, change.Stop{Revision: "d", Overlay: "{}"})}, "image a -> d in tag.yaml, values a -> d in values.yaml", "d {} files"},
		"by an early commit":  {change.Point{Files: verdict(image, values, change.Stop{Revision: "b"})}, "image a -> b in tag.yaml, values a -> d in values.yaml", "b  files"},
		"at inspected files":  {change.Point{Revision: "c", Files: verdict(image, change.Portion{})}, "image a -> c in tag.yaml, values c -> d", "c  files"},
		"at a split revision": {change.Point{Revision: "c", Files: verdict(image, values, change.Stop{Revision: "c", Overlay: "{}"})}, "image a -> c in tag.yaml, values c -> d", "c {} files"},
		"before held files":   {change.Point{Revision: "c", Files: verdict(change.Portion{}, values)}, "values a -> d", "a  "},
	} {
		whole := planOf(p, inputs("1", "a", ""), inputs("1", "d", ""))
		cut, _ := whole.Cut(whole.Items()[0], test.at, pending.Automatic, pending.Deferred, nil)
		stop := cut.InputsWith(cut.Automatic()).Sources[1]
		if got := fmt.Sprint(stop.Revision, " ", stop.Overlay, " ", stop.Files); cut.Items().Summary() != test.sides || got != test.stop {
			t.Errorf("%s: %q stops at %q, want %q at %q", name, cut.Items().Summary(), got, test.sides, test.stop)
		}
		if pinned := cut.InputsWith(nil); !pinned.Equal(inputs("1", "a", "")) {
			t.Errorf("%s: with both sides pinned, a sync has %+v", name, pinned)
		}
		if len(whole.Items()) != 1 || whole.Items()[0].Disposition() != pending.Held {
			t.Errorf("%s: the plan that was cut has changed", name)
		}
	}
}
