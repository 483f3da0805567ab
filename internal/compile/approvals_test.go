package compile_test

import (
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
	if err != nil || p.ApprovalOf("dev", "1.2.0") == nil || p.ApprovalOf("prod", "1.2.0") != nil || p.ApprovalOf("dev", "1.2.1") != nil || p.ApprovalOf("dev", "") != nil {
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
