package preview_test

import (
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/document"
)

const generators = "  generators: [{list: {elements: [{env: dev}, {env: prod}]}}]"

const plainSet = `
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: web, namespace: argocd}
spec:
` + generators + `
  template:
    metadata: {name: "web-{{env}}", labels: {env: "{{env}}"}}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/web", path: web}
      destination: {name: in-cluster, namespace: web}
      syncPolicy: {automated: {prune: true}}
`

// ruleOf makes rule JSON from the inside of a spec's braces.
func ruleOf(kind, name, spec string) string {
	parsed, problems := document.Parse("{apiVersion: argosync.io/v1alpha1, kind: " + kind + ", metadata: {name: " + name + "}, spec: {" + spec + "}}")
	if problems.HasError() {
		panic(problems.Err())
	}
	return string(parsed.JSON())
}

func classRule(name, spec string) string { return ruleOf("RolloutClass", name, spec) }

var (
	anyChange  = classRule("all", "changes: [any]")
	manualOnly = classRule("all", "changes: [any], sync: manual")
	chartsOnly = classRule("charts", "changes: [chart_version]")
)

var attachable = map[string]string{
	"waves":  classRule("all", `changes: [any], waves: [{name: dev, matchLabels: {env: dev}}, {name: rest, maxUpdate: "0"}]`),
	"charts": chartsOnly,
	"manual": manualOnly,
	"retry":  ruleOf("TerminationRule", "retry", "retry: {limit: 0}"),
}

func parse(t *testing.T, text string) document.Document {
	t.Helper()
	parsed, problems := document.Parse(text)
	if problems.HasError() {
		t.Fatal(problems)
	}
	return parsed
}

func compiled(t *testing.T, manifest string, rules ...string) *compile.Result {
	t.Helper()
	result, problems := compile.Compile(compile.Input{Manifest: manifest, Rules: rules})
	if result == nil {
		t.Fatal(problems)
	}
	return result
}

// attached compiles a set under the named rules of attachable.
func attached(t *testing.T, set document.Document, names string) *compile.Result {
	t.Helper()
	var rules []string
	for name := range strings.FieldsSeq(names) {
		rules = append(rules, attachable[name])
	}
	return compiled(t, set.YAML(), rules...)
}
