package compile_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
)

func approvalFor(wave string) string {
	return ruleOfKind("Approval")("go", "wave: "+wave+", revisions: [1.1.0, 1.2.0], reason: CHG-1")
}

func TestApprovalReachesThePolicyAndTheSummary(t *testing.T) {
	result := mustCompile(t, inputOf(plainSet, wavesWith("", "approval: true"), approvalFor("dev")))
	if !strings.Contains(result.Summary, "1.1.0, 1.2.0 may go to dev: CHG-1") {
		t.Errorf("the summary is\n%s", result.Summary)
	}
	p, err := policy.Decode(policy.TextOf(result.Document))
	if err != nil || len(p.Approvals) != 1 || p.Approvals[0].Wave != "dev" || !slices.Equal(p.Approvals[0].Revisions, []string{"1.1.0", "1.2.0"}) {
		t.Errorf("the policy is %+v: %v", p, err)
	}
}

func TestApprovalsThatCannotBeObeyed(t *testing.T) {
	for want, input := range map[string]compile.Input{
		`Error: rules[1]: Unknown wave...Did you mean "dev"?`: inputOf(plainSet, wavesWith("", "approval: true"), approvalFor("deb")),
		"Error: rules[0]: Unknown wave...has no waves":        inputOf(plainSet, approvalFor("dev")),
		"Warning: rules[1]: Approval has no effect":           inputOf(plainSet, wavesWith("", "approval: true"), approvalFor("prod")),
	} {
		expectProblem(t, want, input)
	}
}

func TestApprovalOfAVersionMustNameOneOfTwoCharts(t *testing.T) {
	const twoCharts = `{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: web}, spec: {generators: [{list: {elements: [{env: dev}]}}],
	  template: {metadata: {name: "web-{{env}}", labels: {env: "{{env}}"}}, spec: {project: default, destination: {name: in-cluster}, sources: [
	    {repoURL: "https://charts.example.com", chart: dns, targetRevision: 1.0.0}, {repoURL: "https://charts.example.com", chart: mesh, targetRevision: 1.0.0}]}}}}`
	gated := wavesWith("", "approval: true")
	expectProblem(t, "Warning: rules[1]: Approval is ambiguous...charts.example.com/dns...charts.example.com/mesh", inputOf(twoCharts, gated, approvalFor("dev")))
	result, problems := compile.Compile(inputOf(twoCharts, gated, ruleOfKind("Approval")("go", "wave: dev, source: dns, revisions: [1.1.0]")))
	if result == nil || len(problems) > 0 || !strings.Contains(result.Summary, "dns 1.1.0 may go to dev") {
		t.Errorf("with a source it gives %+v and %v", result, problems)
	}
}
