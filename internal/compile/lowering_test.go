package compile_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
)

var updateGolden = flag.Bool("update", false, "rewrite the golden files")

func TestLoweringsMatchTheirGoldenFiles(t *testing.T) {
	for name, input := range map[string]compile.Input{
		"no-rules": inputOf(plainSet),
		"labels":   labelled("region", "{{region}}", inputOf(plainSet)),
		"waves": inputOf(plainSet, classRule("all", `changes: [any], waves: [{name: dev, matchLabels: {env: dev}, maxUpdate: 2},
			{name: staging, matchExpressions: [{key: env, operator: In, values: [qa, staging]}]}, {name: rest, maxUpdate: 25%}]`)),
		"manual":       inputOf(plainSet, manualOnly),
		"dependencies": inputOf(plainSet, tierAfter("api", "db", "teardown: reverse"), tierAfter("api", "cache", ""), tierAfter("web", "api", "")),
		"scoped-classes": inputOf(setWith("app syncPolicy automated selfHeal = true"), classRule("infra", `changes: [create, chart_version], onMixed: split,
			waves: [{name: dev, matchLabels: {env: dev}, soak: 10m}, {name: prod, matchLabels: {env: prod}, maxUpdate: 25%, approval: true}]`)),
		"dependencies-in-waves": inputOf(plainSet, inWaves, tierAfter("api", "db", "sameLabels: [env], teardown: reverse")),
		"depends-on":            inputOf(applicationWith("meta annotations argosync.io/depends-on = db, platform/crds")),
		"kustomize":             inputOf(setWith(twoSources), schemaFirst, resourceRule("settings", "resource: batch/Job//migrate, requires: [shop/settings]")),
		"plugin":                inputOf(setWith(pluginSource), schemaFirst),
		"retry":                 inputOf(setWith("app syncPolicy retry = {limit: 9, refresh: true}"), terminationRule("r", "retry: {limit: 2, backoff: {duration: 5s, factor: 2}}")),
		"timeouts":              inputOf(plainSet, terminationRule("stuck", "timeout: 10m, supersede: true, resources: [{kind: Job, name: 'migrate-*', timeout: 1m}]")),
		"timeouts-under-steps":  inputOf(setWith(ownSteps), afterTimeout),
		"self-heal":             enforced(compile.Native, inputOf(plainSet, ignoreScaling)),
		"drift-warn":            inputOf(setWith("app syncPolicy automated selfHeal = true"), driftRule("tell", "mode: warn, exclude: [{kind: ConfigMap, labels: {scratch: 'true'}}]")),
		"observe":               enforced(compile.Observe, inputOf(plainSet, inWaves, retryTwice, schemaFirst)),
	} {
		t.Run(name, func(t *testing.T) {
			result, problems := compile.Compile(input)
			// That set's source is no chart, which TestClassesThatTheSourcesCannotFulfil is about.
			if problems != nil && (name != "scoped-classes" || len(problems) != 1 || problems[0].Summary != "No source can trigger this class") {
				t.Fatal(problems)
			}
			got := fmt.Sprintf("-- summary --\n%s-- patch --\n%s", result.Summary, result.Patch)
			path := filepath.Join("testdata", name+".golden")
			if *updateGolden {
				if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(path)
			if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
				t.Errorf("%v\n%s\nIf this is right, run the test with -update.", err, diff)
			}
		})
	}
}

func TestEachTargetHasOneStarter(t *testing.T) {
	const people, autoSync, steps, agent = policy.StarterPeople, policy.StarterAutoSync, policy.StarterRollingSync, policy.StarterAgent
	manualSet := setWith("app syncPolicy = null")
	wave := func(settings string) string {
		return classRule("all", "changes: [any], waves: [{name: dev, "+settings+"}, {name: rest}]")
	}
	for name, test := range map[string]struct {
		input      compile.Input
		starter    policy.Starter
		needsAgent bool
	}{
		"no class keeps it manual":    {inputOf(manualSet, retryTwice), people, false},
		"no class keeps it automatic": {inputOf(plainSet, retryTwice), autoSync, false},
		"a class makes it automatic":  {inputOf(manualSet, anyChange), autoSync, false},
		"a class makes it manual":     {inputOf(setWith(ownSteps), manualOnly), people, false},
		"waves":                       {inputOf(plainSet, inWaves), steps, false},
		"kinds of change":             {inputOf(plainSet, chartsOnly), agent, true},
		"a manual exception":          {inputOf(plainSet, anyChange, classRule("values", "changes: [values], sync: manual")), agent, true},
		"soak":                        {inputOf(plainSet, wave("matchLabels: {env: dev}, soak: 1m")), agent, true},
		"approval":                    {inputOf(plainSet, wave("matchLabels: {env: dev}, approval: true")), agent, true},
		"Exists":                      {inputOf(plainSet, wave("matchExpressions: [{key: env, operator: Exists}]")), agent, true},
		"dependency":                  {inputOf(plainSet, tierAfter("api", "db", "")), steps, false},
		"dependency by environment":   {inputOf(plainSet, tierAfter("api", "db", "sameLabels: [env]")), agent, true},
		"dependency with waves":       {inputOf(plainSet, inWaves, tierAfter("api", "db", "")), agent, true},
		"dependency on another set":   {inputOf(plainSet, dependencyRule("d", "requires: [{applicationSet: db}]")), agent, true},
		"timeout under auto-sync":     {inputOf(plainSet, afterTimeout), autoSync, true},
		"timeout when manual":         {inputOf(manualSet, afterTimeout), people, true},
		"timeout under waves":         {inputOf(plainSet, inWaves, afterTimeout), agent, true},
		"timeout on an Application":   {inputOf(plainApplication, afterTimeout), autoSync, true},
		"supersede under steps":       {inputOf(setWith(ownSteps), terminationRule("s", "supersede: true")), agent, true},
		"repair under auto-sync":      {enforced(compile.Auto, inputOf(plainSet, healDrift)), autoSync, true},
		"native repair":               {enforced(compile.Native, inputOf(plainSet, healDrift)), autoSync, false},
		"the manifest's self-heal":    {inputOf(setWith("app syncPolicy automated selfHeal = true"), healDrift), autoSync, false},
		"repair when manual":          {inputOf(manualSet, healDrift), people, true},
		"repair under waves":          {inputOf(plainSet, inWaves, healDrift), agent, true},
		"repair with exclusions":      {inputOf(plainSet, driftRule("d", "mode: correct, exclude: [{kind: Secret}]")), autoSync, true},
		"report under auto-sync":      {inputOf(plainSet, driftRule("d", "mode: warn")), autoSync, true},
		"report under steps":          {inputOf(setWith(ownSteps), driftRule("d", "mode: warn")), agent, true},
		"forced":                      {enforced(compile.Agent, inputOf(plainSet)), agent, true},
		"observed":                    {enforced(compile.Observe, inputOf(plainSet, chartsOnly)), autoSync, true},
	} {
		t.Run(name, func(t *testing.T) {
			if result := mustCompile(t, test.input); result.Starter != test.starter || result.NeedsAgent != test.needsAgent {
				t.Errorf("syncs are started by %s, and NeedsAgent is %v", result.Starter, result.NeedsAgent)
			}
			if test.input.Enforcement != "" {
				return
			}
			if _, problems := compile.Compile(enforced(compile.Native, test.input)); strings.Contains(fmt.Sprint(problems), "Rule needs the agent") != test.needsAgent {
				t.Errorf("native enforcement gives %v", problems)
			}
		})
	}
}

func policyOf(t *testing.T, result *compile.Result) *policy.Policy {
	t.Helper()
	p, err := policy.Decode(policy.TextOf(result.Document))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestRenderIsOptIn(t *testing.T) {
	const byAgent = "; enforced by the argosync agent"
	const removes = "; remove automatic after 5m; manual if over 50% go at once"
	manualRender := classRule("render", "changes: [render], sync: manual")
	for want, rules := range map[string][]string{
		"any change automatic; enforced by Argo CD":                    {anyChange},
		"any change, render automatic" + removes + byAgent:             {classRule("all", "changes: [any, render]")},
		"render automatic; any change manual; remove manual" + byAgent: {classRule("render", "changes: [render]")},
		"any change automatic; render manual" + removes + byAgent:      {classRule("all", "changes: [any], onMixed: split"), manualRender},
		"any change, render manual; enforced by Argo CD":               {manualRender},
	} {
		result := mustCompile(t, inputOf(plainSet, rules...))
		if got := strings.Join(strings.Fields(strings.ReplaceAll(strings.TrimSpace(result.Summary), "\n", "; ")), " "); got != want {
			t.Errorf("the summary is %q, want %q", got, want)
		}
		if agentStarts := result.Starter == policy.StarterAgent; agentStarts != strings.HasSuffix(want, byAgent) {
			t.Errorf("%q is started by %s", want, result.Starter)
		}
	}
	expectProblem(t, "Error: rules[0]: Rule needs the agent...render", enforced(compile.Native, inputOf(plainSet, classRule("all", "changes: [any, render]"))))
}

func TestEmptyAndDisabledBlocksKeepTheirMeaning(t *testing.T) {
	const partial = "spec generators = [{list: {elements: [], template: {metadata: {}, spec: {source: {targetRevision: next}}}}}]"
	for syncPolicy, starter := range map[string]policy.Starter{
		"{retry: {}}":                   policy.StarterPeople,
		"{automated: {}}":               policy.StarterAutoSync,
		"{automated: {enabled: false}}": policy.StarterPeople,
		"{automated: {enabled: true}}":  policy.StarterAutoSync,
	} {
		manifest := setWith(partial, "app syncPolicy = "+syncPolicy)
		result := mustCompile(t, inputOf(manifest, afterTimeout))
		if got := result.Document.Template().Get("spec", "syncPolicy"); !document.Equal(got, fromYAML(syncPolicy)) || result.Starter != starter {
			t.Errorf("%s becomes %v, started by %s", syncPolicy, got, result.Starter)
		}
		if got := result.Document.Get("spec", "generators"); !document.Equal(got, document.Document(fromYAML(manifest).(map[string]any)).Get("spec", "generators")) {
			t.Errorf("the generators become %v", got)
		}
		if classes := policyOf(t, mustCompile(t, enforced(compile.Agent, inputOf(manifest)))).Classes; (len(classes) == 0) != (starter == policy.StarterPeople) {
			t.Errorf("under the agent, %s gives the classes %v", syncPolicy, classes)
		}
	}
}

func TestAClassWakesADisabledBlockForEveryStarter(t *testing.T) {
	manifest := setWith("app syncPolicy automated = {enabled: false, prune: true, allowEmpty: true}")
	for _, class := range []string{anyChange, inWaves} {
		if got := mustCompile(t, inputOf(manifest, class)).Document.AutoSync(); !got.Bool("prune") || got["enabled"] != nil {
			t.Errorf("automated is %v", got)
		}
	}
	if p := policyOf(t, mustCompile(t, inputOf(manifest, chartsOnly))); !p.Prune || !p.AllowEmpty {
		t.Errorf("the policy is %+v", p)
	}
}

func TestMaxUpdateIsWrittenAsRollingSyncReadsIt(t *testing.T) {
	for limit, want := range map[string]string{`"0"`: "0", "0": "0", "0%": "0", `"2"`: "2", `"007"`: "7", "025%": `"25%"`, "100%": `"100%"`} {
		result := mustCompile(t, inputOf(plainSet, classRule("all", "changes: [any], waves: [{name: all, maxUpdate: "+limit+"}]")))
		if got := string(result.Document.Steps()[0].JSON()); got != `{"maxUpdate":`+want+"}" {
			t.Errorf("%s gives the step %s", limit, got)
		}
	}
}

func TestTerminateIsLiftedInBothSpellings(t *testing.T) {
	const want = `[{"name":"syncPolicy.terminate","resources":[{"group":"batch","kind":"Job","status":"Degraded","timeout":"1m"}],"timeout":"10m"}]`
	for _, resources := range []string{
		"resource: {group: batch, kind: Job, status: Degraded, timeout: 1m}",
		"resource: [{apiVersion: batch/v1, kind: Job, status: Degraded, timeout: 1m}]",
		"resources: [{group: batch, kind: Job, health: Degraded, timeout: 1m}]",
	} {
		for _, manifest := range []string{plainSet, plainApplication} {
			result := mustCompile(t, inputOf(edited(manifest, "app syncPolicy terminate = {timeout: 10m, "+resources+"}")))
			if got := document.Plain(policyOf(t, result).Terminations); !document.Equal(got, fromYAML(want)) {
				t.Errorf("%s gives %v", resources, got)
			}
			if result.Document.Template().Get("spec", "syncPolicy", "terminate") != nil {
				t.Errorf("%s is still in the document", resources)
			}
		}
	}
}

func TestWavePatchesCoverReferencesThatMayBeOneObject(t *testing.T) {
	for _, test := range []struct {
		edges []string
		want  string
	}{
		{[]string{"Deployment/api Job/migrate", "batch/Job//migrate settings"}, "migrate=0 settings=0 migrate=1 api=2"},
		{[]string{"Deployment/api api", "web api"}, "api=0 api=1 web=2"},
		{[]string{"a/api a/db", "b/db b/disk"}, "db=0 disk=0 api=1 db=1"},
		{[]string{"a/api a/db", "db disk"}, "db=0 disk=0 db=1 api=2"},
	} {
		input := inputOf(plainApplication)
		for i, edge := range test.edges {
			resource, required, _ := strings.Cut(edge, " ")
			input.Rules = append(input.Rules, resourceRule(fmt.Sprint("r", i), "resource: "+resource+", requires: ["+required+"]"))
		}
		var got []string
		for _, patch := range mustCompile(t, input).Document.Objects("spec", "source", "kustomize", "patches") {
			got = append(got, patch.Text("target", "name")+"="+strings.Split(patch.Text("patch"), `"`)[1])
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%v gives %v, want %s", test.edges, got, test.want)
		}
	}
}

func TestGuardedSyncsNothing(t *testing.T) {
	result := mustCompile(t, inputOf(plainSet, inWaves))
	if guarded := result.Guarded(); !result.NeedsProgressiveSyncs() || guarded.AutoSync() != nil || policy.StarterOf(guarded) != policy.StarterPeople {
		t.Errorf("the guarded set is\n%s", guarded.YAML())
	}
	if policy.StarterOf(result.Document) != policy.StarterRollingSync {
		t.Error("guarding changed the result")
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const glob, jq = `{{a,b},{{c,d},e}}-*`, `.data["a\"b\\c"] | select(. == "<$1>")`
	result := mustCompile(t, inputOf(plainSet,
		terminationRule("t", fmt.Sprintf("resources: [{name: '%s', timeout: 1m}]", glob)),
		driftRule("d", fmt.Sprintf("mode: correct, ignore: [{jqPathExpressions: ['%s']}]", jq)),
		resourceRule("r", `resource: 'ClusterRole/a.b+(c)|$"d', requires: [x]`)))
	if text := policy.TextOf(result.Document); strings.Contains(text, "{{") {
		t.Errorf("Argo CD would render the policy:\n%s", text)
	}
	if got := policyOf(t, result).Terminations[0].Resources[0].Name; got != glob {
		t.Errorf("the glob is %s", got)
	}
	spec := document.Document(fromYAML(result.Document.YAML()).(map[string]any)).Template().Object("spec")
	if got := spec.Objects("ignoreDifferences")[0].Texts("jqPathExpressions")[0]; got != jq {
		t.Errorf("the jq path is %s", got)
	}
	if got := spec.Objects("source", "kustomize", "patches")[1].Text("target", "name"); got != `a\.b\+\(c\)\|\$"d` {
		t.Errorf("Kustomize would match names against %s", got)
	}
}
