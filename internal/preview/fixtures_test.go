package preview_test

import (
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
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

// revisions are those of a chart, and of the repository that has its values.
type revisions struct{ chart, commit string }

var (
	first     = revisions{"1.0.0", "aaa"}
	newChart  = revisions{"1.1.0", "aaa"}
	newValues = revisions{"1.0.0", "bbb"}
	newBoth   = revisions{"1.1.0", "bbb"}
)

func (r revisions) fields() document.Document {
	return document.Document{"revisions": []any{r.chart, r.commit}, "sources": []any{
		map[string]any{"repoURL": "https://charts.example.com", "chart": "web", "targetRevision": "1.*"},
		map[string]any{"repoURL": "https://git.example.com/values", "ref": "values"},
	}}
}

// app builds an Application.
type app struct{ document.Document }

// comparedAt returns an Application that Argo CD has compared with its spec, and has no history of.
func comparedAt(target revisions, syncStatus string) app {
	a, fields := app{document.Document{"kind": document.KindApplication}}, target.fields()
	spec := document.Document{"sources": fields["sources"], "destination": map[string]any{"name": "in-cluster"}}
	a.Set("web", "metadata", "name")
	a.Set(spec.Clone(), "spec")
	a.Set([]any{"Helm", ""}, "status", "sourceTypes")
	a.Set(document.Document{"status": syncStatus, "revisions": fields["revisions"], "comparedTo": spec.Clone()}, "status", "sync")
	return a
}

// with sets a field at a dotted path.
func (a app) with(path string, value any) app {
	a.Set(value, strings.Split(path, ".")...)
	return a
}

func (a app) deployed(history ...revisions) app {
	for _, entry := range history {
		a.Append(map[string]any(entry.fields()), "status", "history")
	}
	return a
}

// synced gives it a last operation.
func (a app) synced(at revisions, phase string, request document.Document) app {
	return a.with("status.operationState", document.Document{
		"phase": phase, "operation": map[string]any{"sync": map[string]any(request)}, "syncResult": map[string]any(at.fields()),
	})
}

func (a app) reporting(report status.Status) app {
	report.Version, report.Wave = status.Version, "prod"
	a.Set(report.Encode(), "metadata", "annotations", policy.StatusAnnotation)
	return a
}

// listing gives it a status with a pending change of each kind.
func (a app) listing(kinds ...rule.Change) app {
	var report status.Status
	for _, kind := range kinds {
		report.Pending = append(report.Pending, status.PendingChange{Kinds: []rule.Change{kind}, Summary: string(kind)})
	}
	return a.reporting(report)
}
