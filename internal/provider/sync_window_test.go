package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	sandboxtest.Eventually(t, func() error {
		if !holds() {
			return fmt.Errorf("still waiting for %s", what)
		}
		return nil
	})
}

func TestDestroyEndsASyncThatAWindowHasParked(t *testing.T) {
	bothWays(t, func(t *testing.T, f *fleet) {
		setWindows := func(windows string) {
			f.argo.MustApply(t, fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: %s},
			  spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}], syncWindows: [%s]}}`, f.name, windows))
		}
		setWindows(`{kind: deny, schedule: "* * * * *", duration: 1h, applications: ["*"]}`)
		park := then(func() {
			f.awaitField("dev", "OutOfSync", "status", "sync", "status")
			f.patchObject(sandbox.Applications, f.name+"-dev", `{"operation": {"sync": {}, "initiatedBy": {"automated": true}}}`)
			f.awaitField("dev", "Sync operation blocked by sync window", "status", "operationState", "message")
		})
		steps := []resource.TestStep{{Config: f.config(with(f.manual("dev"), "spec.template.spec.project", f.name), "timeouts {\ndelete = \"90s\"\n}"), Check: park}}
		// The API of an older Argo CD has no way to end such a sync.
		if f.isBefore("3.6") && !strings.Contains(f.connection, "core = true") {
			steps = append(steps,
				resource.TestStep{Config: f.provider(), ExpectError: saying(f.name+"-dev", `deny window "* * * * *" for 1h`, fmt.Sprintf("project %q", f.name))},
				resource.TestStep{
					PreConfig: func() {
						setWindows("")
						eventually(t, "the Application to go", func() bool {
							_ = f.argo.API(t.Context(), "GET", "/api/v1/applications/"+f.name+"-dev?refresh=normal", nil, nil) // It may have gone.
							return f.application("dev") == nil
						})
					},
					Config: f.provider(),
				},
			)
		}
		f.run(steps...)
		f.mustNotExist()
		equal(t, "the number of Applications", len(f.argo.ApplicationsOf(t, f.name)), 0)
		equal(t, "the chart that the parked sync has deployed", f.deployed("dev", "chartVersion"), "")
	})
}
