package compile_test

import (
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
)

var (
	fromGit    = setWith("app source = {repoURL: r, path: web, helm: {valueFiles: [prod.yaml]}}")
	dashboards = classRule("dashboards", "paths: ['**/dashboards/*.json']")
	dataGuard  = ruleOfKind("ChangeGuard")("data", "hold: [{kind: PersistentVolumeClaim, actions: [delete]}, {kind: CustomResourceDefinition}], maxDeletions: 10")
)

func TestTheSummarySaysHowCommitsAreJudged(t *testing.T) {
	charts := classRule("charts", "changes: [chart_version], inspectCommits: true, onMixed: split")
	const want = `chart_version                     automatic; goes ahead of a manual change
values, image                     automatic
**/dashboards/*.json              automatic
create, manifests, source         manual
remove                            manual
commits                           judged by their files, which the agent reads from Git, for charts and dashboards; each is one change for inline
guarded                           manual if it would delete PersistentVolumeClaim, or touch CustomResourceDefinition, or delete more than 10
enforced by                       the argosync agent
`
	got := mustCompile(t, inputOf(fromGit, charts, dashboards, classRule("inline", "changes: [values]"), dataGuard)).Summary
	if strings.Join(strings.Fields(got), " ") != strings.Join(strings.Fields(want), " ") {
		t.Errorf("the summary is\n%s", got)
	}
}

func TestInspectionAndGuardsNeedTheAgentToStartTheSyncs(t *testing.T) {
	for _, rules := range [][]string{{classRule("all", "changes: [any], inspectCommits: true")}, {dashboards}, {classRule("all", "changes: [any]"), dataGuard}} {
		if starter := mustCompile(t, inputOf(fromGit, rules...)).Starter; starter != policy.StarterAgent {
			t.Errorf("under %s, syncs are started by %s", rules, starter)
		}
		expectProblem(t, "Error: ...Rule needs the agent", enforced(compile.Native, inputOf(fromGit, rules...)))
	}
	expectProblem(t, "Warning: rules[1]: Guard has no effect", inputOf(fromGit, classRule("all", "changes: [any], sync: manual"), dataGuard))
	expectProblem(t, "Error: rules[1]: Two classes cover one path", inputOf(fromGit, dashboards, classRule("more", "paths: ['**/dashboards/*.json']")))
}
