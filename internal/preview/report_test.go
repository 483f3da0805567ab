package preview_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func TestForecastSaysThatAReleasedChangeSyncs(t *testing.T) {
	holding := classRule("c", "changes: [create, chart_version]")
	mixed := status.Status{Reason: status.MixedChange, Pending: []status.PendingChange{
		{Kinds: []rule.Change{rule.ChangeChartVersion}, Key: change.Key{Part: change.ChartVersion, Origin: "web", Revision: "1.1.0"}, Classes: []string{"c"}},
	}}
	for name, test := range map[string]struct {
		application app
		after, want string
	}{
		"values":      {comparedAt(newValues, "OutOfSync").listing(rule.ChangeValues), "changes: [any]", "out of sync syncs"},
		"only a hook": {comparedAt(newValues, "Synced").listing(rule.ChangeValues), "changes: [create, values]", "has an undeployed change syncs"},
		"a split":     {comparedAt(newBoth, "OutOfSync").reporting(mixed), "changes: [create, chart_version], onMixed: split", "out of sync syncs"},
		"no split":    {comparedAt(newBoth, "OutOfSync").reporting(mixed), "changes: [chart_version]", "unchanged"},
	} {
		next := compiled(t, plainSet, classRule("c", test.after))
		current, expected := test.application.deployed(first).Document, test.application.Clone()
		expected.Set(next.Document.Template().Get("spec", "syncPolicy"), "spec", "syncPolicy")
		row := preview.Forecast(next, compiled(t, plainSet, holding).Document, []document.Document{current}, []document.Document{expected})[0]
		if got := strings.TrimSpace(fmt.Sprintf("%s %s", row.Effect, row.Outlook)); got != test.want {
			t.Errorf("%s: %q, want %q", name, got, test.want)
		}
	}
}

func planOf(t *testing.T, dependency string, before, after func(set document.Document) []document.Document) string {
	t.Helper()
	result := compiled(t, plainSet, ruleOf("ApplicationDependency", "d", dependency))
	return fmt.Sprint(preview.Proposal{Result: result, Live: result.Document}.Report(before(result.Document), after(result.Document)))
}

func generating(path string, envs ...string) func(document.Document) []document.Document {
	return func(set document.Document) []document.Document {
		var applications []document.Document
		for _, env := range envs {
			application := generatedBy(set, env, "Synced")
			application.Set(path, "spec", "source", "path")
			applications = append(applications, application)
		}
		return applications
	}
}

func TestPlanSaysWhichOrderItCannotKeep(t *testing.T) {
	const (
		teardown = "application: {matchLabels: {env: api}}, requires: [{matchLabels: {env: db}}], teardown: reverse"
		otherSet = "requires: [{applicationSet: db}]"
	)
	all := generating("web", "api", "db", "web")
	for name, test := range map[string]struct {
		dependency string
		after      func(document.Document) []document.Document
		phrase     string
		want       bool
	}{
		"two leave together":     {teardown, generating("web", "web"), "only when the whole set is destroyed. It deletes api, db in any order", true},
		"one leaves":             {teardown, generating("web", "db", "web"), "not ordered", false},
		"a change, across sets":  {otherSet, generating("moved", "api", "db", "web"), "has it in depends_on", true},
		"no change, across sets": {otherSet, all, "depends_on", false},
		"a change, in one set":   {teardown, generating("moved", "api", "db", "web"), "depends_on", false},
		"a generator's values":   {teardown, generating(strings.Repeat("x", 300<<10), "api"), "Inline values are too large. In api:", true},
	} {
		if got := planOf(t, test.dependency, all, test.after); strings.Contains(got, test.phrase) != test.want {
			t.Errorf("%s: %s", name, got)
		}
	}
}
