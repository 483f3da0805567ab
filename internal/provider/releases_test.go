package provider_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// awaitReport waits until the agent's report on an env lists just these pending changes.
func (f *fleet) awaitReport(env, want string) {
	f.t.Helper()
	sandboxtest.Eventually(f.t, func() error {
		report, reported := status.Of(f.argo.Application(f.t, f.name+"-"+env).Object)
		var summaries []string
		for _, pending := range report.Pending {
			summaries = append(summaries, pending.Summary)
		}
		if got := strings.Join(summaries, ", "); !reported || got != want {
			return fmt.Errorf("the agent reports %q as pending, want %q", got, want)
		}
		return nil
	})
}

// awaitComparison refreshes an env until Argo CD reports the sync status at the commit.
func (f *fleet) awaitComparison(env, commit, syncStatus string) {
	f.t.Helper()
	sandboxtest.Eventually(f.t, func() error {
		f.argo.Refresh(f.t, f.name+"-"+env)
		sync := document.Document(f.argo.Application(f.t, f.name+"-"+env).Object).Object("status", "sync")
		if sync.Text("status") != syncStatus || !slices.Contains(sync.Texts("revisions"), commit) {
			return fmt.Errorf("%s is %s at %v, want %s at %s", env, sync.Text("status"), sync.Texts("revisions"), syncStatus, commit)
		}
		return nil
	})
}

func TestValuesThatTheAgentNeverSawAreNotReleased(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ chart, reported, values, syncStatus string }{
		"chart":   {"1.1.0", "chart 1.0.0 -> 1.1.0", "{message: held, hook: {image: 'migrate:1'}}", "OutOfSync"},
		"nothing": {"1.0.0", "", "{message: held, hook: {image: 'migrate:1'}}", "OutOfSync"},
		"hook":    {"1.0.0", "", "{hook: {image: 'migrate:2'}}", "Synced"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			stopAgent := f.runAgent()
			deployed := f.argo.MustCommit(t, f.name, map[string]string{"values.yaml": "{hook: {image: 'migrate:1'}}"})
			set := func(chart string) document.Document {
				return with(with(with(f.manifest("dev"), "metadata.labels.fleet", f.name), "spec.template.spec.source", nil), "spec.template.spec.sources", []any{
					map[string]any{"repoURL": f.argo.ChartURL(), "chart": f.name, "targetRevision": chart, "helm": map[string]any{"valueFiles": []any{"$values/values.yaml"}}},
					map[string]any{"repoURL": deployed.URL, "ref": "values"},
				})
			}
			holding := class("create")
			releasing := strings.Replace(holding, `"create"`, `"create", "values"`, 1)
			harmless := strings.Replace(holding, `"create"`, `"create", "manifests"`, 1)
			// The name of the change shows that the guard has found it, and does not merely suspect one.
			held := f.name + "-dev (values " + deployed.SHA[:7] + " ->"
			f.run(
				resource.TestStep{Config: holding + f.config(set("1.0.0"), useClass, wait)},
				resource.TestStep{Config: holding + f.config(set(test.chart), useClass)},
				resource.TestStep{
					PreConfig: func() {
						f.awaitReport("dev", test.reported)
						stopAgent()
						commit := f.argo.MustCommit(t, f.name, map[string]string{"values.yaml": test.values})
						f.awaitComparison("dev", commit.SHA, test.syncStatus)
						f.awaitReport("dev", test.reported)
					},
					Config:      releasing + f.config(set(test.chart), useClass),
					ExpectError: saying("would ship a held change", held, "release_held = true"),
				},
				resource.TestStep{Config: harmless + f.config(set(test.chart), useClass), PlanOnly: true, ExpectNonEmptyPlan: true},
				resource.TestStep{
					Config: releasing + f.config(set(test.chart), useClass, "release_held = true"),
					Check:  f.warned("Held changes will ship", held),
				},
			)
		})
	}
}
