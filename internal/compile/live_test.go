package compile_test

import (
	"fmt"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { sandboxtest.Main(m) }

func TestRollingSyncReachesTheRestAfterTheFirstStep(t *testing.T) {
	s := sandboxtest.Shared(t)
	for kind, order := range map[string]string{
		"waves":        classRule("all", "changes: [any], waves: [{name: first, matchLabels: {env: dev, tier: db}}, {name: rest}]"),
		"dependencies": tierAfter("api", "db", ""),
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			name := sandboxtest.Name(t)
			s.CreateNamespace(t, name)
			s.PublishAppChart(t, name, "1.0.0")
			s.MustApply(t, mustCompile(t, inputOf(setWith(
				"metadata name = "+name,
				"spec generators = [{list: {elements: [{env: dev, tier: db}, {env: dev, tier: cron}]}}]",
				fmt.Sprintf("meta name = %s-{{tier}}", name),
				fmt.Sprintf("app source = {repoURL: %q, chart: %s, targetRevision: 1.0.0}", s.ChartURL(), name),
				"app destination namespace = "+name,
			), order)).Document.YAML())

			s.WaitHealthy(t, name+"-db", name+"-cron")
			deployed := sandboxtest.Field(s.Application(t, name+"-db"), "status", "operationState", "finishedAt")
			if started := sandboxtest.Field(s.Application(t, name+"-cron"), "status", "operationState", "startedAt"); deployed == "" || started < deployed {
				t.Errorf("the rest started at %q, and the first step ended at %q", started, deployed)
			}
		})
	}
}
