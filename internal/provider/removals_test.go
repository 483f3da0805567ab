package provider_test

import (
	"fmt"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	corev1 "k8s.io/api/core/v1"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func (f *fleet) expectDeployed(want bool, envs ...string) {
	f.t.Helper()
	for _, env := range envs {
		exists := f.argo.Get(f.t, corev1.SchemeGroupVersion.WithResource("configmaps"), f.name+"/"+f.name+"-"+env) != nil
		if exists != want || (f.argo.Application(f.t, f.name+"-"+env) != nil) != want {
			f.t.Errorf("that %s and its objects exist is not %t", env, want)
		}
	}
}

func (f *fleet) hasReason(application string, reason status.Reason) error {
	if report, _ := status.Of(document.Document(f.argo.Application(f.t, application).Object)); report.Reason != reason {
		return fmt.Errorf("%s is not %s: %+v", application, reason, report)
	}
	return nil
}

const creations = "resource \"argosync_rollout_class\" \"test\" {\nname = \"test\"\nchanges = [\"create\"]\n}\n"

func TestHeldRemovalIsPlannedAndNotHandedBack(t *testing.T) {
	f := newFleet(t)
	f.runAgent()
	both, one := f.governed(f.manifest("dev", "prod")), f.governed(f.manifest("dev"))
	f.run(
		resource.TestStep{Config: f.config(both, useClass, wait) + creations},
		resource.TestStep{
			Config: f.config(one, useClass, wait) + creations,
			Check: resource.ComposeTestCheckFunc(
				f.warned("no longer generated, waits for a person", f.name+"-prod", "has ConfigMap "+f.name+"/"+f.name+"-prod"),
				then(func() {
					sandboxtest.Eventually(t, func() error { return f.hasReason(f.name+"-prod", status.RemovalHeld) })
					f.expectDeployed(true, "dev", "prod")
				}),
			),
		},
		resource.TestStep{Config: f.config(one), ExpectError: saying("This would ship a held change", f.name+"-prod (remove)")},
		resource.TestStep{Config: f.config(one, useClass, `enforcement = "agent"`) + class("any"), ExpectError: saying(f.name + "-prod (remove)")},
		resource.TestStep{
			Config: f.config(one, "release_held = true", wait),
			Check:  then(func() { f.expectDeployed(false, "prod"); f.expectDeployed(true, "dev") }),
		},
	)
}

func TestDestroyDeletesWhatTheAgentGoverns(t *testing.T) {
	const order = `resource "argosync_application_dependency" "test" {
		name        = "test"
		application = { match_labels = { env = "api" } }
		requires    = [{ match_labels = { env = "db" } }]
		%s
	}
	`
	for name, teardown := range map[string]string{"in any order": "", "in reverse": `teardown = "reverse"`, "with a finalizer": ""} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			set := f.governed(f.manifest("api", "db"))
			if name == "with a finalizer" {
				set = with(set, "metadata.finalizers", []any{"resources-finalizer.argocd.argoproj.io"})
			}
			config := f.config(set, "rules = [argosync_application_dependency.test.rule]", `enforcement = "agent"`, wait) + fmt.Sprintf(order, teardown)
			if teardown != "" && f.isBefore("3.2") {
				f.run(resource.TestStep{Config: config, ExpectError: saying("deletionOrder")})
				return
			}
			f.runAgent()
			f.run(resource.TestStep{Config: config, Check: then(func() { f.expectDeployed(true, "api", "db") })})
			f.expectDeployed(false, "api", "db")
		})
	}
}

func TestApplyReportsAControllerThatIgnoresApplicationsSync(t *testing.T) {
	t.Parallel()
	flags := map[sandbox.Component][]string{sandbox.SetController: {"--policy=sync", "--enable-policy-override=false"}}
	f := newFleetOn(t, sandboxtest.New(t, sandbox.Options{Flags: flags}))
	refusal := saying("Argo CD would delete Applications past the rules", "enable.policy.override")
	set := f.manifest("dev")
	f.run(
		resource.TestStep{Config: f.config(set, `enforcement = "agent"`), ExpectError: refusal},
		resource.TestStep{Config: f.config(set, "deletion_protection = true"), ExpectError: refusal},
		resource.TestStep{
			PreConfig: f.mustNotExist,
			Config:    f.config(with(set, "spec.syncPolicy.applicationsSync", "sync"), `enforcement = "agent"`),
			Check:     f.warned("Removals pass the rules"),
		},
	)
}

// governed labels a set for the agent that runAgent starts.
func (f *fleet) governed(set document.Document) document.Document {
	return with(set, "metadata.labels.fleet", f.name)
}
