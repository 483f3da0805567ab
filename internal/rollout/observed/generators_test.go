package observed_test

import (
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

func TestNamingHasOnlyWhatDecidesTheApplications(t *testing.T) {
	const (
		head   = "apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, "
		naming = "generators: [{clusters: {}}], goTemplate: true, goTemplateOptions: [missingkey=error], applyNestedSelectors: true, templatePatch: patch"
		set    = head + `metadata: {name: web, namespace: argocd, uid: u, labels: {a: b}}, status: {conditions: []}, spec: {%s, strategy: {type: RollingSync},
			template: {metadata: {name: '{{.name}}', labels: {a: b}}, spec: {project: %q, destination: {name: '{{.name}}'}, source: {helm: {values: hunter2}}}}}`
		reduced = head + `metadata: {name: web, namespace: argocd}, spec: {%s,
			template: {metadata: {name: '{{.name}}'}, spec: {project: %q, destination: {name: '{{.name}}'}}}}`
	)
	for project, want := range map[string]string{"shop": "shop", "team-{{.name}}": "default"} {
		object := parse(t, set, naming, project)
		if got := observed.NamingOf(object); !document.Equal(got, parse(t, reduced, naming, want)) {
			t.Errorf("with the project %s, it is\n%s", project, got.YAML())
		}
		if !document.Equal(object, parse(t, set, naming, project)) {
			t.Errorf("the set has become\n%s", object.YAML())
		}
	}
}

func TestASetIsListedNoMoreOftenThanItsGeneratorsAllow(t *testing.T) {
	for generators, want := range map[string]time.Duration{
		"{list: {}}": 0,
		"{matrix: {generators: [{list: {}}, {list: {}}]}, selector: {}}": 0,
		"{clusters: {}}":                    time.Minute,
		"{git: {requeueAfterSeconds: 900}}": time.Minute,
		"{merge: {generators: [{list: {}}, {matrix: {generators: [{git: {}}]}}]}}": time.Minute,
		"{pullRequest: {}}":                         30 * time.Minute,
		"{scmProvider: {requeueAfterSeconds: 300}}": 5 * time.Minute,
		"{plugin: {requeueAfterSeconds: 5}}":        time.Minute,
		"{pullRequest: {}}, {git: {}}":              3 * time.Minute,
		"{pullRequest: {}}, {clusters: {}}":         30 * time.Minute,
	} {
		set := parse(t, "kind: ApplicationSet, spec: {generators: [%s], template: {metadata: {annotations: {argosync.io/policy: '{}'}}}}", generators)
		if got := observed.SetOf(set).ListEvery; got != want {
			t.Errorf("%s: every %s, want %s", generators, got, want)
		}
	}
}
