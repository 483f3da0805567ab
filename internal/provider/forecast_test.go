package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
)

func TestPlanNamesWhatIsCreatedSyncedAndDeleted(t *testing.T) {
	f := newFleet(t)
	const protect = "deletion_protection = true"
	waves := strings.Replace(class("any", `dev, max_update = "0"`), "]\n}", `, { name = "rest" }]`+"\n}", 1)
	first, second := f.manifest("dev", "old"), with(f.manifest("dev", "new"), chartVersion, "1.1.0")
	open := strings.Replace(waves, `max_update = "0"`, "", 1)
	core := *f
	core.useCore()
	f.run(
		resource.TestStep{
			Config: waves + f.config(first, useClass, protect, wait),
			Check:  f.warned("Effect on "+f.name, "wave dev created, waits for a person "+f.name+"-dev", "wave rest created, waits for a person "+f.name+"-old"),
		},
		resource.TestStep{Config: waves + f.config(second, useClass, protect), ExpectError: saying("would delete Applications", "deletion_protection =", f.name+"-old")},
		resource.TestStep{Config: waves + core.config(second, useClass, protect), ExpectError: saying("might delete Applications", "core = true")},
		resource.TestStep{Config: f.provider(), ExpectError: saying("Destroy would delete Applications", f.name+"-dev, "+f.name+"-old")},
		resource.TestStep{Config: open + f.config(first, useClass, protect), ExpectError: saying("would ship a held change", f.name+"-dev")},
		resource.TestStep{
			PreConfig: func() { equal(t, "the number of Applications", len(f.argo.ApplicationsOf(t, f.name)), 2) },
			Config:    open + f.config(second, useClass, "release_held = true"),
			Check: f.warned("deleted "+f.name+"-old", "wave dev changed, syncs "+f.name+"-dev", "wave rest created, syncs "+f.name+"-new",
				"are deleted", "no longer generates "+f.name+"-old", "with all that they deployed"),
		},
	)
}

func TestPlanRefusesRulesThatWouldMissTheirApplications(t *testing.T) {
	f := newFleet(t)
	set := f.manifest("dev", "prod")
	var steps []resource.TestStep
	refused := func(config string, phrases ...string) {
		steps = append(steps, resource.TestStep{Config: config, PlanOnly: true, ExpectError: saying(phrases...)})
	}
	refused(class("any", "dev", "prd")+f.config(set, useClass), "in no wave", "rules =", f.name+"-prod", `Did you mean "prod"`)
	overlapping := strings.Replace(class("any", "dev"), "]\n}", `, { name = "all", match_labels = { team = "a" } }]`+"\n}", 1)
	refused(overlapping+f.config(set, useClass, `labels = { team = "a" }`), "in two waves", f.name+"-dev (dev and all)")
	if f.isBefore("3.2") {
		refused(f.config(with(set, syncPolicy+".retry.refresh", true)), "would drop a field", "Argo CD v"+f.argo.Release(), "retry.refresh")
	}

	held := class("chart_version")
	refused(held+f.config(with(set, "spec.templatePatch", "spec: {syncPolicy: {automated: {}}}"), useClass), "is overridden", "spec.templatePatch")
	ignored := []any{map[string]any{"jsonPointers": []any{"/spec/syncPolicy"}}}
	refused(held+f.config(with(set, "spec.ignoreApplicationDifferences", ignored), useClass), "is overridden", "ignoreApplicationDifferences[0]")
	generated := set.Clone()
	generated.Objects("spec", "generators")[0].Set(true, "list", "template", "spec", "syncPolicy", "automated", "prune")
	refused(held+f.config(generated, useClass), "is overridden", "generators[0].list.template")
	f.run(steps...)
}

func TestResourceDependenciesAreHeldAgainstWhatRenders(t *testing.T) {
	f := newFleet(t)
	repository := f.argo.MustCommit(t, f.name, map[string]string{
		"kustomization.yaml": "{namePrefix: x, resources: [api.yaml, schema.yaml, late.yaml]}",
		"api.yaml":           `{apiVersion: v1, kind: ConfigMap, metadata: {name: api, annotations: {argocd.argoproj.io/sync-wave: "7"}}}`,
		"schema.yaml":        "{apiVersion: v1, kind: ConfigMap, metadata: {name: schema}}",
		"late.yaml":          `{apiVersion: v1, kind: ConfigMap, metadata: {name: late, annotations: {argocd.argoproj.io/sync-wave: "9"}}}`,
	})
	set := with(f.manual("dev"), "spec.template.spec.source", map[string]any{"repoURL": repository.URL, "path": ".", "kustomize": map[string]any{}})
	config := func(dependent, required string) string {
		return fmt.Sprintf(`
resource "argosync_resource_dependency" "test" {
  name     = "test"
  resource = %q
  requires = [%q]
}
`, dependent, required) + f.config(set, "rules = [argosync_resource_dependency.test.rule]")
	}
	reordered := saying("Hand-written order would be lost", "ConfigMap xlate has wave 9", "after ConfigMap xapi")
	f.run(
		// Plan has no Application to render yet, so apply makes the check, before it writes.
		resource.TestStep{Config: config("ConfigMap/api", "Job/migrate"), ExpectError: saying("Dangling reference", "Job/migrate")},
		resource.TestStep{PreConfig: f.mustNotExist, Config: config("ConfigMap/late", "ConfigMap/schema"), ExpectError: reordered},
		resource.TestStep{
			PreConfig: f.mustNotExist, Config: config("ConfigMap/api", "ConfigMap/schema"),
			Check: f.warned("Hand-written wave is overridden", "xapi has wave 7", "in wave 1"),
		},
		// The patches that the set has now hide the wave of api.
		resource.TestStep{Config: config("ConfigMap/schema", "ConfigMap/api"), ExpectError: saying("Hand-written order would be lost", "ConfigMap xapi has wave 7")},
		resource.TestStep{Config: f.config(set)},
	)
}
