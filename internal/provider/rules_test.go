package provider_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"
)

func example(t *testing.T, file string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("../../examples", file))
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "${path.module}", filepath.Dir(path))
}

func TestExampleRulesAreKnownAtPlanWithNoServer(t *testing.T) {
	t.Parallel()
	var config string
	var checks []plancheck.PlanCheck
	for at, want := range map[string][]string{
		"argosync_rollout_class.charts":                {`"kind":"RolloutClass"`, `"soak":"10m"`, `"maxUpdate":"25%","approval":true`},
		"argosync_application_dependency.api_after_db": {`"requires":[{"matchLabels":{"tier":"db"}}]`, `"teardown":"reverse"`},
		"argosync_resource_dependency.schema_first":    {`"requires":["batch/Job//migrate"]`},
		"argosync_termination_rule.stuck":              {`"retry":{"limit":2,"backoff":{"duration":"10s","factor":2,"maxDuration":"1m"}}`},
		"argosync_change_guard.data":                   {`{"kind":"PersistentVolumeClaim","actions":["delete"]}`, `"maxDeletions":10`},
		"argosync_check.errors":                        {`"kind":"Check"`, `"endpoint":"metrics"`, `{{ .namespace }}`, `"min":0,"max":0.01`},
		"argosync_approval.prod":                       {`"kind":"Approval"`, `"revisions":["1.1.0"],"source":"web","wave":"prod"`},
		"argosync_freeze.holidays":                     {`"kind":"Freeze"`, `"until":"2027-01-04T00:00:00Z","waves":["prod"]`},
		"argosync_drift_policy.heal":                   {`"name":"scratch-*"`, `"jsonPointers":["/spec/replicas"]`},
	} {
		resourceType, _, _ := strings.Cut(at, ".")
		config += example(t, "resources/"+resourceType+"/resource.tf")
		checks = append(checks, plancheck.ExpectKnownValue(at, tfjsonpath.New("rule"), knownvalue.StringRegexp(saying(want...))))
	}
	(&session{t: t}).run(resource.TestStep{Config: config, ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: checks}})
}

func TestExampleTargetsPlanWithNoServer(t *testing.T) {
	t.Parallel()
	(&session{t: t}).run(
		resource.TestStep{Config: example(t, "resources/argosync_application_set/resource.tf"), PlanOnly: true, ExpectNonEmptyPlan: true},
		resource.TestStep{Config: example(t, "resources/argosync_attachment/resource.tf"), PlanOnly: true, ExpectNonEmptyPlan: true},
	)
}

func TestExampleProviderBlocksAreValid(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, strings.Replace(examplesIn(t, "provider"), `"argosync/argosync"`, fmt.Sprintf("%q", providerAddress), 1))
	w.write("versions.tf", "") // The example has its own.
	w.run("validate")
}

func TestCompiledNeedsNoServer(t *testing.T) {
	t.Parallel()
	const compiled = "data.argosync_compiled.web"
	(&session{t: t}).run(resource.TestStep{
		Config: example(t, "data-sources/argosync_compiled/data-source.tf"),
		ConfigStateChecks: []statecheck.StateCheck{
			statecheck.ExpectKnownValue(compiled, tfjsonpath.New("patch"), knownvalue.StringRegexp(saying("retry:", "limit: 2"))),
			statecheck.ExpectKnownValue(compiled, tfjsonpath.New("needs_agent"), knownvalue.Bool(false)),
			statecheck.ExpectKnownValue(compiled, tfjsonpath.New("document"), knownvalue.StringRegexp(saying("chart: web", "limit: 2"))),
			statecheck.ExpectSensitiveValue(compiled, tfjsonpath.New("document")),
		},
	})
}

func TestWavesFromATypedVariableAndALoop(t *testing.T) {
	t.Parallel()
	config := `
variable "waves" {
  type    = list(object({ name = string, envs = set(string), max_update = optional(number), approval = optional(bool) }))
  default = %s
}
resource "argosync_rollout_class" "test" {
  name    = "test"
  changes = ["any"]
  waves = [for w in var.waves : {
    name = w.name, max_update = w.max_update, approval = w.approval
    match_expressions = [{ key = "env", operator = "In", values = w.envs }]
  }]
}`
	has := func(text string) resource.TestCheckFunc {
		return resource.TestMatchResourceAttr("argosync_rollout_class.test", "rule", saying(text))
	}
	(&session{t: t}).run(
		resource.TestStep{Config: fmt.Sprintf(config, `[{ name = "a", envs = ["y", "x"], max_update = 2 }]`), Check: has(`"values":["x","y"]}],"maxUpdate":"2"}`)},
		resource.TestStep{Config: fmt.Sprintf(config, `[{ name = "a", envs = ["x"] }, { name = "b", envs = ["y"], approval = true }]`), Check: has(`"approval":true`)},
	)
}

func TestBadRulesFailThePlan(t *testing.T) {
	t.Parallel()
	var steps []resource.TestStep
	refused := func(config string, phrases ...string) {
		steps = append(steps, resource.TestStep{Config: config, PlanOnly: true, ExpectError: saying(phrases...)})
	}
	refused(class("any", "dev", "prod, approvl = true"), "Unknown field", "waves =", "waves[1].approvl", `Did you mean "approval"`)
	refused(class("chart"), "Invalid value", "changes =", `"chart_version"`)
	for _, limit := range []string{"150%", "abc", "-1"} {
		refused(class("any", fmt.Sprintf("dev, max_update = %q", limit)), "Invalid max_update", "waves[0].max_update", limit)
	}
	(&session{t: t}).run(steps...)
}

func TestPlanWarnsAboutAnIgnoredFieldInsideAList(t *testing.T) {
	f := newFleet(t)
	const drift = `
resource "argosync_drift_policy" "test" {
  name   = "weights"
  mode   = "correct"
  ignore = [{ group = "example.com", kind = "Route", jq_path_expressions = [".spec.routes[].weight"] }]
}
`
	f.run(resource.TestStep{
		Config: drift + f.config(f.manifest("dev"), "rules = [argosync_drift_policy.test.rule]"), PlanOnly: true, ExpectNonEmptyPlan: true,
	})
	must(t, f.warned("Ignored field is inside a list", `"weights", ignore[0] (Route)`, ".spec.routes[].weight")(nil))
}
