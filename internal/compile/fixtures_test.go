package compile_test

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

const plainSet = `
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: web, namespace: argocd}
spec:
  generators: [{list: {elements: [{env: dev, tier: db}, {env: prod, tier: api}]}}]
  template:
    metadata:
      name: "web-{{env}}-{{tier}}"
      labels: {env: "{{env}}", tier: "{{tier}}"}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/web", path: web, kustomize: {}}
      destination: {name: in-cluster, namespace: web}
      syncPolicy: {automated: {prune: true}}
`

const plainApplication = `
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web, namespace: argocd, labels: {env: dev}}
spec:
  project: default
  source: {repoURL: "https://git.example.com/web", path: web, kustomize: {}}
  destination: {name: in-cluster, namespace: web}
  syncPolicy: {automated: {prune: true}}
`

func fromYAML(text string) (value any) {
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		panic(fmt.Sprintf("%s: %v", text, err))
	}
	return value
}

// edited applies edits of the form "key key key = YAML" to a manifest. Null removes the field.
// A first key of "app" stands for the template's spec, and "meta" for its metadata.
func edited(manifest string, edits ...string) string {
	d := document.Document(fromYAML(manifest).(map[string]any))
	for _, edit := range edits {
		path, text, _ := strings.Cut(edit, " = ")
		holder, keys := d, strings.Fields(path)
		if key, found := map[string]string{"app": "spec", "meta": "metadata"}[keys[0]]; found {
			holder, keys[0] = d.Template(), key
		}
		if value := fromYAML(text); value == nil {
			holder.Delete(keys...)
		} else {
			holder.Set(value, keys...)
		}
	}
	return d.YAML()
}

func setWith(edits ...string) string { return edited(plainSet, edits...) }

func applicationWith(edits ...string) string { return edited(plainApplication, edits...) }

func templatePatch(text string) string { return fmt.Sprintf("spec templatePatch = %q", text) }

// ruleOfKind makes rule JSON from a name and the inside of a spec's braces.
func ruleOfKind(kind string) func(name, spec string) string {
	return func(name, spec string) string {
		return string(document.Document{
			"apiVersion": "argosync.io/v1alpha1", "kind": kind, "metadata": map[string]any{"name": name}, "spec": fromYAML("{" + spec + "}"),
		}.JSON())
	}
}

var (
	classRule       = ruleOfKind("RolloutClass")
	dependencyRule  = ruleOfKind("ApplicationDependency")
	resourceRule    = ruleOfKind("ResourceDependency")
	terminationRule = ruleOfKind("TerminationRule")
	driftRule       = ruleOfKind("DriftPolicy")
)

func tierAfter(dependent, required, more string) string {
	return dependencyRule(dependent+"-after-"+required,
		fmt.Sprintf("application: {matchLabels: {tier: %s}}, requires: [{matchLabels: {tier: %s}}], %s", dependent, required, more))
}

const (
	devThenProd = "waves: [{name: dev, matchLabels: {env: dev}}, {name: prod, matchLabels: {env: prod}}]"

	ownSteps = `spec strategy = {type: RollingSync, rollingSync: {steps: [
		{matchExpressions: [{key: env, operator: In, values: [dev]}]}, {matchExpressions: [{key: env, operator: In, values: [prod]}], maxUpdate: 10%}]}}`
	pluginSource = "app source = {repoURL: r, chart: web, plugin: {name: argosync-order, parameters: [{name: values, string: 'password: hunter2'}]}}"
	twoSources   = "app sources = [{repoURL: r, ref: values}, {repoURL: r, path: web, kustomize: {patches: [{patch: hunter2}]}}]"
)

var (
	anyChange     = classRule("all", "changes: [any]")
	manualOnly    = classRule("all", "changes: [any], sync: manual")
	inWaves       = classRule("all", "changes: [any], "+devThenProd)
	chartsOnly    = classRule("charts", "changes: [chart_version]")
	afterTimeout  = terminationRule("stuck", "timeout: 10m")
	retryTwice    = terminationRule("retry", "retry: {limit: 2}")
	healDrift     = driftRule("heal", "mode: correct")
	ignoreScaling = driftRule("heal", "mode: correct, ignore: [{kind: Deployment, jsonPointers: [/spec/replicas]}]")
	schemaFirst   = resourceRule("schema-first", "resource: apps/Deployment//api.v1, requires: [Job/migrate]")
)

func inputOf(manifest string, rules ...string) compile.Input {
	return compile.Input{Manifest: manifest, Rules: rules}
}

func enforced(enforcement compile.Enforcement, input compile.Input) compile.Input {
	input.Enforcement = enforcement
	return input
}

func labelled(key, value string, input compile.Input) compile.Input {
	input.Labels = map[string]string{key: value}
	return input
}

func mustCompile(t testing.TB, input compile.Input) *compile.Result {
	t.Helper()
	result, problems := compile.Compile(input)
	if result == nil {
		t.Fatal(problems)
	}
	return result
}
