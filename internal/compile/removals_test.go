package compile_test

import (
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
)

var (
	removals    = classRule("removals", "changes: [remove]")
	anyAndGrace = classRule("all", "changes: [any], removalGrace: 0s, maxRemovals: 100%")
)

func setUnder(applicationsSync string) string {
	return setWith("spec syncPolicy applicationsSync = " + applicationsSync)
}

func protected(input compile.Input) compile.Input {
	input.Protected = true
	return input
}

func summaryOfRemovals(summary string) string {
	for line := range strings.Lines(summary) {
		if rest, found := strings.CutPrefix(line, "remove "); found {
			return strings.TrimSpace(rest)
		}
	}
	return ""
}

func TestWhoRemoves(t *testing.T) {
	const byDefault = "automatic after 5m; manual if over 50% go at once"
	type outcome struct {
		remover                   policy.Remover
		applicationsSync, summary string
		stopsDeletions            bool
	}
	byAgent := func(summary string) outcome { return outcome{policy.RemoverAgent, "create-update", summary, true} }
	for name, c := range map[string]struct {
		input compile.Input
		want  outcome
	}{
		"no rules":                  {inputOf(plainSet), outcome{}},
		"Argo CD syncs":             {inputOf(plainSet, anyChange), outcome{}},
		"the agent observes":        {enforced(compile.Observe, inputOf(plainSet, removals)), outcome{}},
		"an Application":            {inputOf(plainApplication, chartsOnly), outcome{}},
		"uncovered":                 {inputOf(plainSet, chartsOnly), byAgent("manual")},
		"covered by any":            {enforced(compile.Agent, inputOf(plainSet, anyChange)), byAgent(byDefault)},
		"named":                     {inputOf(plainSet, removals), byAgent(byDefault)},
		"named, and manual":         {inputOf(plainSet, anyChange, classRule("removals", "changes: [remove], sync: manual")), byAgent("manual")},
		"settings of any":           {inputOf(plainSet, anyAndGrace), byAgent("automatic after 0s")},
		"opted out":                 {inputOf(setUnder("sync"), chartsOnly), outcome{policy.RemoverArgoCD, "sync", "by Argo CD, at once", false}},
		"own create-update":         {inputOf(setUnder("create-update")), outcome{policy.RemoverNobody, "create-update", "", false}},
		"own create-update and any": {enforced(compile.Agent, inputOf(setUnder("create-update"), anyChange)), byAgent("manual")},
		"own create-update, named":  {inputOf(setUnder("create-update"), removals), byAgent(byDefault)},
		"protected":                 {protected(inputOf(plainSet)), outcome{policy.RemoverNobody, "create-update", "", true}},
		"protected create-delete":   {protected(inputOf(setUnder("create-delete"))), outcome{policy.RemoverNobody, "create-only", "", true}},
		"protected and named":       {protected(inputOf(plainSet, removals)), byAgent("manual")},
		"protected and opted out":   {protected(inputOf(setUnder("sync"), chartsOnly)), byAgent("manual")},
	} {
		r := mustCompile(t, c.input)
		got := outcome{policy.RemoverOf(r.Document), r.Document.Text(policy.ApplicationsSyncField...), summaryOfRemovals(r.Summary), r.StopsDeletions}
		if got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestProtectionReachesASetThatIsCompiledAlready(t *testing.T) {
	compiled := mustCompile(t, inputOf(plainSet, removals))
	if before, after := policyOf(t, compiled), policyOf(t, mustCompile(t, protected(inputOf(compiled.Document.YAML())))); before.HoldsRemovals || !after.HoldsRemovals {
		t.Errorf("removals are held: %t without protection, and %t with it", before.HoldsRemovals, after.HoldsRemovals)
	}
}

func TestHandingBackRestoresApplicationsSync(t *testing.T) {
	for name, input := range map[string]compile.Input{
		"none":                 inputOf(plainSet, removals),
		"another sync policy":  inputOf(setWith("spec syncPolicy preserveResourcesOnDeletion = true"), removals),
		"own create-update":    inputOf(setUnder("create-update"), removals),
		"opted out":            inputOf(setUnder("sync"), chartsOnly),
		"opted out, protected": protected(inputOf(setUnder("sync"), chartsOnly)),
	} {
		restored, err := compile.Uncompile(mustCompile(t, input).Document)
		if err != nil || !document.Equal(restored, fromYAML(input.Manifest)) {
			t.Errorf("%s comes back as\n%s%v", name, restored.YAML(), err)
		}
	}
}

func TestRemovalProblems(t *testing.T) {
	const field = "manifest.spec.syncPolicy.applicationsSync: "
	for want, input := range map[string]compile.Input{
		"Warning: " + field + "Removals pass the rules":                     inputOf(setUnder("sync"), classRule("new", "changes: [create]")),
		"Error: " + field + `Removals would pass the rules..."removals"`:    inputOf(setUnder("sync"), removals),
		"Error: " + field + "Rules would not reach Applications":            inputOf(setUnder("create-only"), removals),
		`Error: rules[0]: Rule needs the agent. Class "all" governs`:        enforced(compile.Native, inputOf(plainSet, anyAndGrace)),
		`Error: rules[0]: Unused removal settings. Class "removals" cover`:  inputOf(plainSet, anyAndGrace, removals),
		"Error: ...Annotation of argosync is preserved...argosync.io/probe": inputOf(setWith("spec preservedFields annotations = [argosync.io/probe]"), removals),
		"Error: ...is in the template...argosync.io/drain":                  inputOf(setWith("meta annotations argosync.io/drain = now"), removals),
	} {
		expectProblem(t, want, input)
	}
}
