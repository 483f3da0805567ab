package provider_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// The test has a sandbox of its own, since plan goes by what any agent has written on any set.
func TestACheckNeedsAnEndpointThatAnAgentHas(t *testing.T) {
	argo := sandboxtest.New(t, sandbox.Options{})
	for _, connection := range []string{"api", "core"} {
		t.Run(connection, func(t *testing.T) {
			f := newFleetOn(t, argo)
			if connection == "core" {
				f.useCore()
			}
			file := filepath.Join(t.TempDir(), "endpoints.yaml")
			f.runAgentWith(file)
			set := with(f.manifest("dev"), "metadata.labels.fleet", f.name)
			const rules = "rules = [argosync_rollout_class.test.rule, argosync_check.test.rule]"
			reading := func(endpoint string) string {
				check := fmt.Sprintf("resource \"argosync_check\" \"test\" {\nname = \"smoke\"\nendpoint = %q\nhttp = { path = \"/{{ .name }}\" }\n}\n", endpoint)
				return check + class("values", `dev, checks = ["smoke"]`) + f.config(set, rules)
			}
			second := fmt.Sprintf(`
resource "argosync_check" "second" {
  name     = "smoke"
  endpoint = "logs"
  http     = { path = "/" }
}
resource "argosync_application_set" "second" {
  manifest = %s
  rules    = [argosync_rollout_class.test.rule, argosync_check.second.rule]
}`, hcl(with(set, "metadata.name", f.name+"-second").YAML()))
			addEndpoint := func() {
				must(t, os.WriteFile(file, []byte("metrics: {url: 'http://127.0.0.1:1'}"), 0o600))
				sandboxtest.Eventually(t, func() error {
					if report, _ := status.Of(f.live()); !slices.Equal(report.Endpoints, []string{"metrics"}) {
						return fmt.Errorf("the agent lists %q", report.Endpoints)
					}
					return nil
				})
			}
			f.run(
				resource.TestStep{Config: reading("tests"), Check: f.warned("Endpoint was not checked", "No agent has this endpoint", `"tests"`, "It has no endpoints now")},
				resource.TestStep{
					PreConfig: addEndpoint, Config: reading("metric"), PlanOnly: true,
					ExpectError: saying("No agent has this endpoint", `Did you mean "metrics"?`),
				},
				resource.TestStep{Config: reading("metrics") + second, PlanOnly: true, ExpectError: saying("No agent has this endpoint", f.name+"-second", `"logs"`)},
				resource.TestStep{Config: reading("metrics")},
			)
		})
	}
}
