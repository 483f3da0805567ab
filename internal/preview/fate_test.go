package preview_test

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func TestAFateIsWhatTheAgentWillDo(t *testing.T) {
	inputsAt := func(r revisions) change.Inputs { return observed.ApplicationOf(inWave("dev", r).Document).Desired }
	chart, values := change.Diff(inputsAt(first), inputsAt(newChart), nil), change.Diff(inputsAt(first), inputsAt(newValues), nil)
	splitAt := func(stop change.Stop) []change.Change {
		return preview.PartsOf(values, []change.Verdict{{
			Position:  1,
			Automatic: change.Portion{Claims: []change.Claim{{rule.ChangeImage}}, Files: []string{"image.yaml"}, Count: 1},
			Held:      change.Portion{Claims: []change.Claim{{rule.ChangeValues}}, Files: []string{"settings.yaml"}, Count: 1},
			Split:     []change.Stop{stop},
		}}, inputsAt(newValues))
	}
	byOverlay, byCommit := splitAt(change.Stop{Revision: newValues.commit, Overlay: `{"helm":{}}`}), splitAt(change.Stop{Revision: "between"})

	guard := ruleOf("ChangeGuard", "data", "maxDeletions: 0")
	charts, images := classRule("charts", "changes: [create, chart_version]"), classRule("images", "changes: [image], inspectCommits: true, onMixed: split")
	gatedCharts := classRule("charts", "changes: [create, chart_version], waves: [{name: dev, approval: true}]")
	deployed := inWave("dev", first)
	source := []any{map[string]any{"repoURL": "https://git.example.com/values", "path": "chart"}}
	oneSource := inWave("dev", first).with("spec.sources", source).with("status.sync.comparedTo.sources", source).
		with("status.sync.revisions", []any{first.commit}).with("status.history", []any{map[string]any{"revisions": []any{first.commit}, "sources": source}})
	noAccount := inWave("dev", first).reporting(status.Status{Reason: status.UpToDate, Faults: status.Faults{NoAccount: true}})
	empty := inWave("dev", newChart).reporting(status.Status{Reason: status.WouldPruneEverything, Pending: []status.PendingChange{{Key: chart[0].Key(), Classes: []string{"all"}}}})
	guarded := inWave("dev", newBoth).reporting(status.Status{Reason: status.Guarded, Pending: []status.PendingChange{
		{Key: chart[0].Key(), Classes: []string{"all"}, Held: true}, {Key: values[0].Key(), Classes: []string{"all"}, Held: true},
	}})
	newerChart := change.Diff(inputsAt(first), inputsAt(first).At(chart[0], "1.2.0"), nil)
	uncreated := func(reason status.Reason, create status.PendingChange) app {
		create.Key = change.CreateKey
		return comparedAt(first, "OutOfSync").reporting(status.Status{Reason: reason, State: reason.State(), Pending: []status.PendingChange{create}})
	}
	byCharts := status.PendingChange{Classes: []string{"charts"}}

	for name, c := range map[string]struct {
		rules       []string
		application app
		changes     []change.Change
		want        preview.Fate
	}{
		"no account":                                  {[]string{charts}, noAccount, chart, preview.Automatic},
		"a guard with no account":                     {[]string{charts, guard}, noAccount, chart, preview.Held},
		"a pinned file":                               {[]string{images}, deployed, byOverlay, preview.PartlyHeld},
		"a guard of a pinned file":                    {[]string{images, guard}, deployed, byOverlay, preview.Held},
		"a guard of a pinned file of the only source": {[]string{images, guard}, oneSource, byOverlay, preview.PartlyHeld},
		"a guard of a split at an earlier commit":     {[]string{images, guard}, deployed, byCommit, preview.PartlyHeld},
		"values beside a chart that renders nothing":  {[]string{classRule("all", "changes: [chart_version, values]")}, empty, values, preview.Held},
		"a chart in the place of a guarded one":       {[]string{classRule("all", "changes: [chart_version, values]"), guard}, guarded, newerChart, preview.Unknown},
		"values before the first sync":                {[]string{charts}, uncreated(status.RequirementNotMet, byCharts), values, preview.Unknown},
		"values after a first sync that has failed":   {[]string{charts}, uncreated(status.SyncFailed, byCharts), values, preview.Unknown},
		"a chart before a first approval":             {[]string{gatedCharts}, uncreated(status.AwaitingApproval, byCharts), chart, preview.NeedsApproval},
		"values before a first sync that is held":     {[]string{images}, uncreated(status.ManualChange, status.PendingChange{Held: true}), values, preview.Held},
	} {
		rules, err := policy.Decode(policy.TextOf(compiled(t, plainSet, c.rules...).Document))
		if err != nil {
			t.Fatal(err)
		}
		subject := preview.Subject{Application: observed.ApplicationOf(c.application.Document), Policy: rules}
		if got, because := subject.FateOf(c.changes, false); got != c.want {
			t.Errorf("%s: %s (%s), want %s", name, got, because, c.want)
		}
	}
}
