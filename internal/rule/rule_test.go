package rule_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/yamlfile"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// read builds the first rule of a file.
func read(text string) (rule.Rule, yamlfile.Problems) {
	file, problems := yamlfile.Read(yamlfile.Input{Data: []byte(text)})
	if file == nil || len(file.Documents()) == 0 {
		return nil, problems
	}
	return rule.FromYAML(file.Documents()[0])
}

func written(kind rule.Kind, spec string) string {
	return fmt.Sprintf("apiVersion: argosync.io/v1alpha1\nkind: %s\nmetadata: {name: r}\nspec: {%s}\n", kind, spec)
}

func wave(fields string) string { return "changes: [any], waves: [{name: dev, " + fields + "}]" }

func promQL(query string) string {
	return fmt.Sprintf("endpoint: m, prometheus: {query: %q, max: 0.01}", query)
}

const (
	badQuery = "Error: spec.prometheus.query: Invalid query. The query cannot be used: "
	badPath  = "Error: spec.http.path: Invalid path. The path cannot be used: "
)

// specs maps, for each kind, the inside of a spec to the start of its one problem. A valid spec has none.
var specs = map[rule.Kind]map[string]string{
	rule.KindRolloutClass: {
		"paths: ['**/dashboards/*.{json,yaml}']":  "",
		"changes: [values], inspectCommits: true": "",
		"changes: [create], inspectCommits: true": "Error: spec.inspectCommits: Unused inspectCommits",
		"paths: ['a/[']": "Error: spec.paths[0]: Invalid glob",
		"paths: [/a]":    "Error: spec.paths[0]: Path would match nothing",
		"paths: [a/]":    "Error: spec.paths[0]: Path would match nothing",
		"paths: [../a]":  "Error: spec.paths[0]: Path would match nothing",
		"paths: ['!a']":  "Error: spec.paths[0]: Path would match nothing",

		"changes: [image], sync: manual, onMixed: split, imageKeys: [tag]": "",
		wave("maxUpdate: 0, approval: true, matchLabels: {}"):              "",
		wave(`maxUpdate: "0"`):  "",
		wave("maxUpdate: 100%"): "",

		wave("checks: [a], maxFailures: 2, soak: 1m") + ", groupBy: [a], onFailure: rollback, onNewer: finish": "",

		wave("maxFailures: 101%"):                               "Error: spec.waves[0].maxFailures: Invalid maxFailures",
		wave("checks: [a, a]"):                                  "Error: spec.waves[0].checks[1]: Duplicate check",
		wave("") + ", groupBy: [a, a]":                          "Error: spec.groupBy[1]: Duplicate label",
		wave("") + ", groupBy: [a b]":                           "Error: spec.groupBy[0]: Invalid label key",
		wave("") + ", onNewer: finish, sync: manual":            "Warning: spec.onNewer: Finishing has no effect",
		"changes: [any], groupBy: [a]":                          "Error: spec.groupBy: Groups need waves",
		"changes: [any], onFailure: undo":                       "Error: spec.onFailure: Invalid value",
		"changes: [any], onNewer: wait":                         "Error: spec.onNewer: Invalid value",
		"changes: [any], onNewer: finish":                       "Error: spec.onNewer: Finishing needs waves",
		"changes: [image], onNewer: finish, waves: [{name: a}]": "Error: spec.onNewer: No revision to finish",

		"changes: [remove], removalGrace: 0s, maxRemovals: 0": "",
		"changes: [any], removalGrace: 1h, maxRemovals: 100%": "",
		"changes: [remove], sync: manual":                     "",
		"changes: [remove], removalGrace: -1m":                `Error: spec.removalGrace: Invalid duration. "-1m" is not a duration. Write one such as "30s" or "5m", or "0s" to remove at once.`,
		"changes: [remove], removalGrace: soon":               "Error: spec.removalGrace: Invalid duration",
		"changes: [remove], maxRemovals: 101%":                "Error: spec.maxRemovals: Invalid maxRemovals",
		"changes: [remove], maxRemovals: -1":                  "Error: spec.maxRemovals: Invalid maxRemovals",
		"changes: [create], removalGrace: 1m":                 "Error: spec.removalGrace: Unused removalGrace. This class does not cover removals.",
		"changes: [create], maxRemovals: 1":                   "Error: spec.maxRemovals: Unused maxRemovals. This class does not cover removals.",
		"changes: [remove], sync: manual, maxRemovals: 1":     "Error: spec.maxRemovals: Unused maxRemovals. The class is manual",

		"changes: []":                       "Error: spec.changes: Missing changes",
		"changes: any":                      "Error: spec.changes: Wrong type. This is a string. Write a list here.",
		"changes: [chartVersion]":           `Error: spec.changes[0]: Invalid value. "chartVersion" is not a valid value here. Did you mean "chart_version"?`,
		"changes: [any], sync: auto":        `Error: spec.sync: Invalid value. "auto" is not a valid value here. Use one of "automatic", "manual".`,
		"changes: [any], onMixed: merge":    "Error: spec.onMixed: Invalid value",
		"changes: [any], on_mixed: split":   `Error: spec.on_mixed: Unknown field. There is no field "on_mixed" here. Did you mean "onMixed"?`,
		"changes: [any], imageKeys: [tag]":  "Error: spec.imageKeys: Unused imageKeys",
		"changes: [image], imageKeys: ['']": "Error: spec.imageKeys[0]: Empty image key",
		"changes: [any], waves: [null]":     "Error: spec.waves[0]: Null element",
		"changes: [any], waves: [{}]":       "Error: spec.waves[0].name: Missing name",

		wave("approvl: true"):          `Error: spec.waves[0].approvl: Unknown field. There is no field "approvl" here. Did you mean "approval"?`,
		wave("approval: maybe"):        "Error: spec.waves[0].approval: Wrong type",
		wave("maxUpdate: 150%"):        "Error: spec.waves[0].maxUpdate: Invalid maxUpdate",
		wave("maxUpdate: abc"):         "Error: spec.waves[0].maxUpdate: Invalid maxUpdate",
		wave("maxUpdate: -1"):          "Error: spec.waves[0].maxUpdate: Invalid maxUpdate",
		wave("maxUpdate: 1.5"):         "Error: spec.waves[0].maxUpdate: Invalid maxUpdate",
		wave("soak: 1m"):               "Warning: spec.waves[0].soak: Soak has no effect",
		wave("matchLabels: {v: 1.10}"): "Error: spec.waves[0].matchLabels.v: Wrong type. YAML reads this as a number",
		wave("matchLabels: {geo: no}"): "Error: spec.waves[0].matchLabels.geo: Wrong type. YAML reads this as true or false",

		wave("matchLabels: {my_env: 'a,b'}"):                                  "Error: spec.waves[0].matchLabels.my_env: Invalid label value",
		wave("matchLabels: {a b: c}"):                                         `Error: spec.waves[0].matchLabels["a b"]: Invalid label key`,
		wave("matchExpressions: [{key: a, operator: in, values: [b]}]"):       "Error: spec.waves[0].matchExpressions[0].operator: Invalid value",
		wave("matchExpressions: [{key: a, operator: In}]"):                    "Error: spec.waves[0].matchExpressions[0].values: Missing values",
		wave("matchExpressions: [{key: a, operator: Exists, values: [b]}]"):   "Error: spec.waves[0].matchExpressions[0].values: Unused values",
		wave("approval: true") + ", sync: manual":                             "",
		wave("}, {name: prod"):                                                "Error: spec.waves[0]: Wave has no selector",
		wave("matchLabels: {a: b}}, {name: dev"):                              "Error: spec.waves[1].name: Duplicate wave name",
		wave("matchLabels: {a: b}}, {name: prod, matchLabels: {a: b}"):        "Error: spec.waves[1]: Duplicate wave selector",
		wave("soak: 10, matchLabels: {a: b}}, {name: prod, maxUpdate: '25%'"): "Error: spec.waves[0].soak: Invalid duration",
	},
	rule.KindCheck: {
		promQL(`up{a="{{.name}}", b=~'{{ .labels.b-c }}-.*', c!="{{ index .labels "x.io/y" }}"} # it's`):   "",
		"endpoint: m, prometheus: {query: up, min: 1e-7, max: 1}, interval: 1s, passes: 1, maxFailures: 2": "",
		"endpoint: m, http: {path: '/a/{{ .name }}.json?b=../{{ .cluster }}', status: 204, jq: .ok}":       "",

		"endpoint: m, http: {path: /}, delay: 0s":                                                           "",
		"endpoint: m, http: {path: /}, delay: 1m30s":                                                        "",
		"endpoint: m, http: {path: /}, delay: -1s":                                                          "Error: spec.delay: Invalid delay",
		"endpoint: m, http: {path: /}, delay: soon":                                                         "Error: spec.delay: Invalid delay",
		"endpoint: m, http: {path: /, jq: '" + strings.Repeat("[", 4000) + strings.Repeat("]", 4000) + "'}": "Error: spec.http.jq: Invalid jq",
		"endpoint: m":                                          "Error: spec.prometheus: Nothing to check",
		"endpoint: 'http://a', http: {path: /}":                "Error: spec.endpoint: Invalid endpoint",
		promQL("up") + ", http: {path: /}":                     "Error: spec.http: Two kinds of check",
		promQL("up") + ", interval: 500ms":                     "Error: spec.interval: Interval is too short",
		promQL("up") + ", passes: 0":                           "Error: spec.passes: Invalid passes",
		promQL("up") + ", maxFailures: -1":                     "Error: spec.maxFailures: Negative maxFailures",
		"endpoint: m, prometheus: {query: up}":                 "Error: spec.prometheus.max: Missing limit",
		"endpoint: m, prometheus: {query: up, max: NaN}":       "Error: spec.prometheus.max: Wrong type",
		"endpoint: m, prometheus: {query: up, min: 2, max: 1}": "Error: spec.prometheus.min: Limits are crossed",

		promQL(" "):                                             "Error: spec.prometheus.query: Missing query",
		promQL(`up > {{ .labels.limit }}`):                      badQuery + "a placeholder is not in the quoted value",
		promQL("up # \"\n{a={{ .name }}} # \""):                 badQuery + "a placeholder is not in the quoted value",
		promQL(`label_replace(up, "a", "{{ .name }}", "", "")`): badQuery + "a placeholder is not in the quoted value",
		promQL("up{a=`{{ .name }}`}"):                           badQuery + "a placeholder is between backticks",
		promQL(`up{a="\{{ .name }}"}`):                          badQuery + "a string has a backslash",
		promQL(`up{a=~"\\{{ .name }}"}`):                        badQuery + "a regular expression",
		promQL(`up{a=~"[{{ .name }}]"}`):                        badQuery + "a regular expression",
		promQL(`up{a="{{ .name }}}`):                            badQuery + "a string is not closed",
		promQL(`up{a="{{ .name"}`):                              badQuery + "a {{ is not closed",
		promQL(`up{a="{{ .nam }}"}`):                            badQuery + "{{ .nam }} is not a placeholder",
		promQL(`up{a="{{ index .labels "a b" }}"}`):             badQuery + `"a b" is not a Kubernetes label key`,

		"endpoint: m, http: {path: '{{ .name }}'}":                 badPath + "it must start with one slash",
		"endpoint: m, http: {path: //host/a}":                      badPath + "it must start with one slash",
		"endpoint: m, http: {path: /a/../b}":                       badPath + `it has "." or ".."`,
		"endpoint: m, http: {path: '/%2e%2E%2fb'}":                 badPath + `it has "." or ".."`,
		"endpoint: m, http: {path: '/..?a={{ .name }}'}":           badPath + `it has "." or ".."`,
		"endpoint: m, http: {path: '/%2{{ .name }}'}":              badPath + "a % is not followed",
		"endpoint: m, http: {path: '/a b'}":                        badPath + `a URL cannot have " ". Write %20`,
		"endpoint: m, http: {path: /, status: 302}":                "Error: spec.http.status: Invalid status",
		"endpoint: m, http: {path: /, jq: '.a |'}":                 "Error: spec.http.jq: Invalid jq",
		"endpoint: m, http: {path: /, jq: input}":                  "Error: spec.http.jq: Invalid jq",
		`endpoint: m, http: {path: /, jq: 'import "a" as $a; $a'}`: "Error: spec.http.jq: Invalid jq",
		`endpoint: m, http: {path: /, jq: '.a == "{{ .name }}"'}`:  "Error: spec.http.jq: Placeholder in jq",
	},
	rule.KindApproval: {
		"wave: prod, revisions: [1.1.0, v2.0.0-rc.1+7, 0123456789abcdef0123456789abcdef01234567], reason: CHG-1": "",

		"wave: prod":                                     "Error: spec.revisions: Wrong number of revisions",
		"revisions: [1.1.0]":                             "Error: spec.wave: ",
		"wave: prod, revisions: [main]":                  "Error: spec.revisions[0]: Revision is not exact",
		"wave: prod, revisions: [1.1.0, '1.*']":          "Error: spec.revisions[1]: Revision is not exact",
		"wave: prod, revisions: ['1.1']":                 "Error: spec.revisions[0]: Revision is not exact",
		"wave: prod, revisions: ['']":                    "Error: spec.revisions[0]: Revision is not exact",
		"wave: prod, revisions: [abc1234]":               "Error: spec.revisions[0]: Commit is not written in full",
		`wave: prod, revisions: [1.1.0], reason: "a\nb"`: "Error: spec.reason: Invalid reason",
	},
	rule.KindFreeze: {
		"from: 2026-12-23T00:00:00Z, until: '2026-12-23T00:00:00-01:00', waves: [prod], reason: Year end": "",

		"from: 2026-12-23, until: 2027-01-04T00:00:00Z":                           "Error: spec.from: Invalid time",
		"from: 2026-12-23T00:00:00Z":                                              "Error: spec.until: Invalid time",
		"from: 2026-12-23T00:00:00Z, until: 2026-12-23T01:00:00+01:00":            "Error: spec.until: Freeze ends before it begins",
		`from: 2026-12-23T00:00:00Z, until: 2027-01-04T00:00:00Z, reason: "a\nb"`: "Error: spec.reason: Invalid reason",
	},
	rule.KindApplicationDependency: {
		"application: {matchLabels: {a: b}}, requires: [{matchLabels: {a: c}}], sameLabels: [env], teardown: reverse": "",
		"application: {matchLabels: {}}, requires: [{applicationSet: team/db}, {application: crds}]":                  "",

		"requires: []":                                    "Error: spec.requires: Missing requirement",
		"requires: [{matchLabels: {a: b}}]":               "Error: spec.application: Missing dependent",
		"requires: [{application: DB}]":                   "Error: spec.requires[0]: Invalid name",
		"requires: [{application: a, applicationSet: b}]": "Error: spec.requires[0].application: Conflicting requirement",
		"requires: [{application: a}], sameLabels: ['']":  "Error: spec.sameLabels[0]: Invalid label key",
		"requires: [{application: a}], teardown: forward": "Error: spec.teardown: Invalid value",

		"application: {matchLabels: {a: b}}, requires: [{}]": "Error: spec.requires[0]: Empty requirement",
	},
	rule.KindResourceDependency: {
		"resource: apps/Deployment//api, requires: [Job/migrate, db]": "",

		"requires: [db]":                            "Error: spec.resource: Invalid reference",
		"resource: api":                             "Error: spec.requires: Missing requirement",
		"resource: api, requires: ['a, b']":         "Error: spec.requires[0]: Invalid reference",
		"resource: Job/api, requires: [/Job//api ]": "Error: spec.requires[0]: Object requires itself",
	},
	rule.KindTerminationRule: {
		"timeout: 1h30m, supersede: true, retry: {limit: -1, backoff: {duration: 1.5s, factor: 2, maxDuration: 1m}}":     "",
		"resources: [{group: argoproj.io, kind: Rollout, namespace: a, name: '{a,b}-*', status: Degraded, timeout: 1m}]": "",
		"retry: {}": "",

		"":              "Error: spec.timeout: Rule does nothing",
		"timeout: 0s":   "Error: spec.timeout: Invalid duration",
		"timeout: 0":    "Error: spec.timeout: Invalid duration",
		"timeout: -5m":  "Error: spec.timeout: Invalid duration",
		"timeout: 1d":   "Error: spec.timeout: Invalid duration",
		"timeout: [1m]": "Error: spec.timeout: Wrong type",

		"resources: [{kind: Job}]":                            "Error: spec.resources[0].timeout: Missing timeout",
		"resources: [{name: 'a-[', timeout: 1m}]":             "Error: spec.resources[0].name: Invalid glob",
		"resources: [{name: '{a', timeout: 1m}]":              "Error: spec.resources[0].name: Invalid glob",
		"resources: [{status: Stuck, timeout: 1m}]":           "Error: spec.resources[0].status: Invalid value",
		"resources: [{status: Healthy, timeout: 1m}]":         "Error: spec.resources[0].status: Invalid value",
		"resources: [{kind: job, timeout: 1m}]":               "Error: spec.resources[0].kind: Kind is not capitalised",
		"resources: [{group: batch/v1, timeout: 1m}]":         "Error: spec.resources[0].group: Group has a version",
		"resources: [{group: core, timeout: 1m}]":             "Error: spec.resources[0].group: No such group",
		"timeout: 5m, resources: [{kind: Job, timeout: 10m}]": "Warning: spec.resources[0].timeout: Timeout is unreachable",
		"retry: {limit: 1.5}":                                 "Error: spec.retry.limit: Wrong type",
		"retry: {backoff: {duration: 1s}}":                    "Error: spec.retry.limit: Backoff without retries",
		"retry: {limit: 1, backoff: {factor: 0}}":             "Error: spec.retry.backoff.factor: Invalid factor",
		"retry: {limit: 1, backoff: {maxDuration: x}}":        "Error: spec.retry.backoff.maxDuration: Invalid duration",
	},
	rule.KindChangeGuard: {
		"hold: [{kind: Job, actions: [create, delete]}], maxDeletions: 0": "",
		"hold: [{actions: [delete]}]":                                     "",

		"hold: []":                              "Error: spec.hold: Nothing to guard. This guard would hold nothing. List objects under hold, or set maxDeletions",
		"hold: [{}]":                            "Error: spec.hold[0]: Guard holds everything",
		"hold: [{kind: job}]":                   "Error: spec.hold[0].kind: Kind is not capitalised",
		"hold: [{kind: Job, actions: [prune]}]": "Error: spec.hold[0].actions[0]: Invalid value",
		"maxDeletions: -1":                      "Error: spec.maxDeletions: Negative maxDeletions",
	},
	rule.KindDriftPolicy: {
		"mode: warn, exclude: [{labels: {a: b}}], ignore: [{jsonPointers: [/a], jqPathExpressions: ['.a[] | select(.b)'], managedFieldsManagers: [m]}]": "",

		"mode: heal":                "Error: spec.mode: Invalid value",
		"mode: warn, exclude: [{}]": "Error: spec.exclude[0]: Exclusion matches everything",

		"mode: warn, ignore: [{kind: Job}]":                         "Error: spec.ignore[0]: Nothing to ignore. Add jsonPointers",
		"mode: warn, ignore: [{name: a-*, jsonPointers: [/a]}]":     "Error: spec.ignore[0]: Glob is not supported here",
		"mode: warn, ignore: [{jsonPointers: [spec.replicas]}]":     "Error: spec.ignore[0].jsonPointers[0]: Invalid JSON pointer",
		"mode: warn, ignore: [{jqPathExpressions: ['.a) | (.b']}]":  "Error: spec.ignore[0].jqPathExpressions[0]: Invalid jq path",
		"mode: warn, ignore: [{jqPathExpressions: [spec.replica]}]": "Error: spec.ignore[0].jqPathExpressions[0]: Invalid jq path",
	},
}

func expectProblem(t *testing.T, text, want string) {
	t.Helper()
	r, problems := read(text)
	if len(problems) != min(len(want), 1) || want != "" && !strings.HasPrefix(problems[0].String(), want) || (r == nil) != problems.HasError() {
		t.Errorf("%sgot  %v\nwant %s", text, problems, want)
	}
}

func TestSpecProblems(t *testing.T) {
	for kind, cases := range specs {
		for spec, want := range cases {
			expectProblem(t, written(kind, spec), want)
		}
	}
}

func TestEnvelopeProblems(t *testing.T) {
	for _, test := range [][3]string{
		{"v1alpha1", "v2", "Error: apiVersion: Unsupported rule version"},
		{"DriftPolicy", "DriftPolicies", "Error: kind: Unknown kind of rule"},
		{"{name: r}", "{}", "Error: metadata.name: Missing name"},
		{"{name: r}", "{nme: r}", `Error: metadata.nme: Unknown field. A rule's metadata has no field "nme". Did you mean "name"?`},
		{"{name: r}", "{name: my rule}", "Error: metadata.name: Invalid name"},
		{"{name: r}", "{name: r, namespace: a, annotations: {b: c}}", ""},
		{"{mode: warn}", "", "Error: spec: Missing spec"},
		{"mode: warn", "mode: warn, name: r", "Error: spec.name: Misplaced name"},
		{"mode: warn", "mode: warn, mode: correct", "Error: Duplicate key"},
		{"spec:", "mode: warn\nspec:", "Error: mode: Unknown field"},
	} {
		expectProblem(t, strings.Replace(written(rule.KindDriftPolicy, "mode: warn"), test[0], test[1], 1), test[2])
	}
}

func TestTerraformAttributesGiveTheSameRuleAndTheirOwnNames(t *testing.T) {
	attributes := func(limit any) map[string]any {
		return map[string]any{"name": "r", "changes": []any{"any"}, "on_mixed": nil, "waves": []any{
			map[string]any{"name": "dev", "match_labels": map[string]any{"my_shard": int64(1)}, "max_update": limit, "approval": "true"},
		}}
	}
	fromHCL, _ := rule.FromAttributes(rule.KindRolloutClass, attributes(int64(2)))
	fromYAML, _ := read(written(rule.KindRolloutClass, wave("matchLabels: {my_shard: '1'}, maxUpdate: 2, approval: true")))
	if rule.Marshal(fromHCL) != rule.Marshal(fromYAML) {
		t.Errorf("got %s and %s", rule.Marshal(fromHCL), rule.Marshal(fromYAML))
	}
	if _, problems := rule.FromAttributes(rule.KindRolloutClass, attributes("x")); !strings.Contains(fmt.Sprint(problems), "waves[0].max_update: Invalid max_update") {
		t.Errorf("got %v", problems)
	}
}

func TestASlipStillCountsAsARule(t *testing.T) {
	for object, want := range map[string]bool{
		"argosync.io/v1 Anything": true, "argosinc.io/v1alpha1 RolloutClass": true, "argoproj.io/v1alpha1 DriftPolicy": true, "v1alpha1 DriftPolicy": true,
		"example.com/v1 DriftPolicy": false, "argoproj.io/v1alpha1 Rollout": false,
	} {
		if apiVersion, kind, _ := strings.Cut(object, " "); rule.IsMeant(apiVersion, kind) != want {
			t.Errorf("%s gives %v", object, !want)
		}
	}
}

// FuzzDecode checks that an accepted rule survives the trip through Terraform, and that a refused one has a reason.
func FuzzDecode(f *testing.F) {
	for kind, cases := range specs {
		for spec := range cases {
			f.Add(written(kind, spec))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, problems := rule.Parse(text); (parsed == nil) != problems.HasError() {
			t.Fatalf("got %v with %v", parsed, problems)
		}
		r, _ := read(text)
		if r == nil {
			return
		}
		if again, problems := rule.Parse(rule.Marshal(r)); again == nil || rule.Marshal(again) != rule.Marshal(r) {
			t.Fatalf("%s comes back as %v: %v", rule.Marshal(r), again, problems)
		}
	})
}
