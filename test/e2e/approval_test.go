package e2e

import (
	"errors"
	"fmt"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func TestApprovalOfAVersionCoversOnlyTheChartThatItNames(t *testing.T) {
	s := newStack(t, "prod1", "prod2")
	for _, env := range s.Envs {
		s.PublishAppChart(t, s.Name+"-"+env, "1.0.0", "1.1.0")
	}
	pin := func(version string) {
		s.Sources = fmt.Sprintf(`source: {repoURL: %q, chart: "%s-{{.id}}", targetRevision: %s, helm: {valuesObject: {message: first}}}`, s.ChartURL(), s.Name, version)
	}
	approve := func(more string) {
		s.Rules = []string{class("charts", "create, chart_version", "split", "approval: true"), ruleOf("Approval", "go", "wave: prod, revisions: [1.1.0]"+more)}
		s.apply()
	}
	pin("1.0.0")
	s.Rules = []string{class("charts", "create, chart_version", "split", "")}
	s.deploy()

	pin("1.1.0")
	approve("")
	s.awaitAll(status.AwaitingApproval, "rule go", "set its source")
	must(t, errors.Join(s.runs("prod1", "1.0.0", "first"), s.runs("prod2", "1.0.0", "first")))
	must(t, containsAll(s.fates(s.Name+"-prod1", "--revision", "1.1.0"), "prod NeedsApproval"))

	approve(", source: " + s.Name + "-prod1")
	s.awaitRuns("1.1.0", "first", "prod1")
	s.await("prod2", status.AwaitingApproval)
	s.stays(func() error { return s.runs("prod2", "1.0.0", "first") })
}
