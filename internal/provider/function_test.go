package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/compile/bundle"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/yamlfile"
)

// usingFunctions declares the provider, as Terraform demands of a module that calls its functions.
const usingFunctions = `
terraform {
  required_providers {
    argosync = { source = "hashicorp/argosync" }
  }
}
`

// exampleRulesInHCL says what examples/compile/rules.yaml does.
const exampleRulesInHCL = `
resource "argosync_rollout_class" "r" {
  name    = "infra"
  changes = ["create", "chart_version", "image"]
  waves = [
    { name = "dev", match_labels = { env = "dev" }, soak = "10m" },
    { name = "prod", match_labels = { env = "prod" }, max_update = "25%", approval = true },
  ]
}
resource "argosync_application_dependency" "r" {
  name        = "after-db"
  requires    = [{ application_set = "db" }]
  same_labels = ["env"]
}
resource "argosync_resource_dependency" "r" {
  name     = "schema-first"
  resource = "Deployment/api"
  requires = ["Job/migrate"]
}
resource "argosync_termination_rule" "r" {
  name      = "stuck"
  timeout   = "10m"
  supersede = true
  retry     = { limit = 2 }
}
resource "argosync_drift_policy" "r" {
  name   = "heal"
  mode   = "correct"
  ignore = [{ group = "apps", kind = "Deployment", json_pointers = ["/spec/replicas"] }]
}
locals {
  rules = [
    argosync_drift_policy.r.rule, argosync_termination_rule.r.rule, argosync_resource_dependency.r.rule,
    argosync_application_dependency.r.rule, argosync_rollout_class.r.rule,
  ]
}
`

func TestHCLAndYAMLCompileToTheSameBytes(t *testing.T) {
	t.Parallel()
	web, rules := example(t, "compile/web.yaml"), example(t, "compile/rules.yaml")
	fromFiles, problems := bundle.Compile([]yamlfile.Input{{Data: []byte(rules)}, {Data: []byte(web)}}, compile.Options{})
	if problems != nil {
		t.Fatal(problems)
	}
	want := knownvalue.StringExact(fromFiles.YAML())
	(&session{t: t}).run(resource.TestStep{
		Config: usingFunctions + exampleRulesInHCL + fmt.Sprintf(`
output "from_hcl" { value = provider::argosync::compile(%[1]s, local.rules) }
output "from_yaml" { value = provider::argosync::compile(%[1]s, [%[2]s], { enforcement = "auto", labels = null }) }
data "argosync_compiled" "web" {
  manifest = %[1]s
  rules    = local.rules
}`, hcl(web), hcl(rules)),
		ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{
			plancheck.ExpectKnownOutputValue("from_hcl", want), plancheck.ExpectKnownOutputValue("from_yaml", want),
		}},
		Check: resource.TestCheckResourceAttr("data.argosync_compiled.web", "document", fromFiles.YAML()),
	})
}

func TestFunctionExamples(t *testing.T) {
	t.Parallel()
	const wave = "    argocd.argoproj.io/sync-wave: "
	ordered := strings.NewReplacer(
		"  annotations:\n", "  annotations:\n"+wave+"\"1\"\n",
		"metadata:\n  name: api\n", "metadata:\n  annotations:\n"+wave+"\"2\"\n  name: api\n",
	).Replace(example(t, "functions/order/api.yaml"))
	(&session{t: t}).run(resource.TestStep{
		Config: usingFunctions + example(t, "functions/compile/function.tf") + example(t, "functions/order/function.tf"),
		ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{
			plancheck.ExpectKnownOutputValue("compiled", knownvalue.StringRegexp(saying("key: stage", "type: RollingSync", "stage: '{{.env}}'"))),
			plancheck.ExpectKnownOutputValue("ordered", knownvalue.StringExact(ordered)),
		}},
	})
}

func TestFunctionsRefuseBadArguments(t *testing.T) {
	t.Parallel()
	locals := fmt.Sprintf("locals {\n web = %s\n rules = %s\n}\n", hcl(example(t, "compile/web.yaml")), hcl(example(t, "compile/rules.yaml")))
	var steps []resource.TestStep
	for call, want := range map[string]string{
		`compile("web.yaml", [])`:                                     "manifests:1: Error: Not an object",
		`compile(local.rules, [])`:                                    "it has no ApplicationSet or Application",
		`compile(local.web, ["infra"])`:                               "rules[0] holds no rule",
		`compile(local.web, [null])`:                                  "rules[0] is null",
		`compile(local.web, [], "native")`:                            "pass the options as one object",
		`compile(local.web, [], { lables = {} })`:                     `Did you mean "labels"?`,
		`compile(local.web, [], { labels = { a = [] } })`:             "the label a is a list",
		`compile(local.web, [local.rules], {enforcement = "native"})`: "rules[0]:2: Error: Rule needs the agent",
		`order(local.web, [local.rules], { namespace = "shop" })`:     "rules[0]:31: Error: spec.resource: Dangling reference",
	} {
		config := usingFunctions + locals + `output "o" { value = provider::argosync::` + call + " }"
		steps = append(steps, resource.TestStep{Config: config, PlanOnly: true, ExpectError: saying(want)})
	}
	(&session{t: t}).run(steps...)
}
