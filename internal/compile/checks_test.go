package compile_test

import (
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
)

var (
	checkRule   = ruleOfKind("Check")
	errorsCheck = checkRule("errors", `endpoint: metrics, prometheus: {query: 'errors{tier="{{ .labels.tier }}"}', max: 0.01}`)
)

func freezeOf(more string) string {
	return ruleOfKind("Freeze")("holidays", "from: '2026-12-23T00:00:00Z', until: '2027-01-04T00:00:00Z', "+more)
}

// wavesWith is a class for any change, with more settings for itself and for its first wave.
func wavesWith(settings, ofDev string) string {
	return classRule("all", "changes: [any], waves: [{name: dev, matchLabels: {env: dev}, "+ofDev+"}, {name: prod}], "+settings)
}

func TestChecksAndFreezesReachThePolicyAndTheSummary(t *testing.T) {
	result := mustCompile(t, inputOf(plainSet,
		wavesWith("groupBy: [tier], onFailure: rollback, onNewer: finish", "checks: [errors, smoke], maxFailures: 10%"),
		classRule("moves", "changes: [source], sync: manual, onFailure: rollback"),
		errorsCheck, checkRule("smoke", "endpoint: tests, http: {path: '/{{ .name }}', jq: .ok}, interval: 5s, passes: 1, maxFailures: 2"),
		freezeOf("waves: [prod], reason: Year end")))
	const want = `create, chart_version, values, image, manifests  automatic: dev (check errors and smoke, 10% may fail) -> prod;
		each tier by itself; rolls back a failure; finishes a revision before a newer one
source            manual
remove            automatic after 5m: dev -> prod; manual if over 50% go at once
release of moves  all at once; rolls back a failure
check errors      errors{tier="{{ .labels.tier }}"} is at most 0.01 on metrics; first after 5m0s, then every 30s, 3 good
check smoke       GET /{{ .name }} gives 200 and .ok on tests; every 5s, 1 good, at most 2 bad
freeze holidays   no rollout in prod from 2026-12-23T00:00:00Z until 2027-01-04T00:00:00Z: Year end
enforced by       the argosync agent`
	if strings.Join(strings.Fields(result.Summary), " ") != strings.Join(strings.Fields(want), " ") {
		t.Errorf("the summary is\n%s", result.Summary)
	}
	text := policy.TextOf(result.Document)
	p, err := policy.Decode(text)
	if err != nil || strings.Contains(text, "{{") || p.Check("smoke").HTTP.Path != "/{{ .name }}" || len(p.Freezes) != 1 {
		t.Fatalf("the policy is %s: %v", text, err)
	}
	for cause, spoil := range map[string]func(*policy.Policy){
		`lacks the check "smoke"`: func(p *policy.Policy) { p.Checks = p.Checks[:1] },
		"Invalid path":            func(p *policy.Policy) { p.Checks[1].HTTP.Path = "/../admin" },
		"Invalid time":            func(p *policy.Policy) { p.Freezes[0].Until = "" },
		"another group_by":        func(p *policy.Policy) { p.Classes[1].Waves = p.Classes[0].Waves },
	} {
		spoilt, _ := policy.Decode(text)
		spoil(spoilt)
		if _, err := policy.Decode(spoilt.Encode()); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %s", err, cause)
		}
	}
}

func TestWhatOnlyTheAgentCanDoMakesItStartTheSyncs(t *testing.T) {
	for _, rules := range [][]string{
		{wavesWith("groupBy: [tier]", "")},
		{wavesWith("onFailure: rollback", "")},
		{wavesWith("onNewer: finish", "")},
		{wavesWith("", "maxFailures: 1")},
		{wavesWith("", "checks: [errors]"), errorsCheck},
		{freezeOf("")},
	} {
		if starter := mustCompile(t, inputOf(plainSet, rules...)).Starter; starter != policy.StarterAgent {
			t.Errorf("under %s, syncs are started by %s", rules, starter)
		}
		expectProblem(t, "Error: ...Rule needs the agent", enforced(compile.Native, inputOf(plainSet, rules...)))
	}
	for _, class := range []string{wavesWith("onFailure: halt, onNewer: restart", "maxFailures: 0"), wavesWith("sync: manual, groupBy: [tier]", "")} {
		if mustCompile(t, inputOf(plainSet, class)).NeedsAgent {
			t.Errorf("%s needs the agent", class)
		}
	}
}

func TestRolloutRulesThatCannotBeObeyed(t *testing.T) {
	checked, finishing := wavesWith("", "checks: [errors]"), wavesWith("onNewer: finish", "")
	const waves = "waves: [{name: dev, matchLabels: {env: dev}}, {name: prod}]"
	for want, input := range map[string]compile.Input{
		"Error: rules[0]: Unknown check":                               inputOf(plainSet, checked),
		"Warning: rules[1]: Check is not used":                         inputOf(plainSet, anyChange, errorsCheck),
		`Error: rules[1]: Unknown wave...Did you mean "prod"?`:         inputOf(plainSet, inWaves, freezeOf("waves: [prd]")),
		"Error: rules[0]: Unknown wave...has no waves":                 inputOf(plainSet, freezeOf("waves: [prod]")),
		"Warning: rules[1]: Freeze has no effect":                      inputOf(plainSet, manualOnly, freezeOf("")),
		"Error: rules[1]: Classes have different groups":               inputOf(plainSet, wavesWith("groupBy: [tier]", ""), classRule("new", "changes: [create], "+waves)),
		"Error: rules[0]: Classes that share a commit must all finish": inputOf(plainSet, finishing, dashboards),
		"Error: rules[0]: No revision to finish":                       inputOf(plainSet, classRule("charts", "changes: [chart_version], onNewer: finish, "+waves)),
		`Error: rules[0]: Missing label...Did you mean "tier"?`:        inputOf(plainSet, wavesWith("groupBy: [tiers]", "")),
		`Error: rules[1]: Missing label...Check "errors"`:              inputOf(setWith("meta labels tier = null"), checked, errorsCheck),
		`Error: rules[0]: Missing label...groups by`:                   inputOf(plainApplication, classRule("all", "changes: [any], groupBy: [tier], waves: [{name: all}]")),
		"Warning: rules[0]: Wave settings have no effect":              inputOf(plainSet, wavesWith("sync: manual", "approval: true")),
	} {
		expectProblem(t, want, input)
	}
	if _, problems := compile.Compile(enforced(compile.Agent, inputOf(plainSet, wavesWith("sync: manual", "approval: true"), freezeOf("")))); len(problems) > 0 {
		t.Errorf("a manual class under the agent gives %v", problems)
	}
}
