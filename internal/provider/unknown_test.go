package provider_test

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/internal/compile/attach"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// owner stands for the resource that owns the fleet's set. Each new mergePatch is applied to the set, and makes its output unknown at plan.
func (f *fleet) owner(output, mergePatch string) string {
	command := fmt.Sprintf("%s --kubeconfig %s -n %s patch applicationset %s --type merge -p '%s'",
		filepath.Join(f.argo.BinDir(), "kubectl"), f.argo.Kubeconfig(), sandbox.Namespace, f.name, mergePatch)
	return fmt.Sprintf("resource \"terraform_data\" \"owner\" {\ninput = %s\ntriggers_replace = %s\nprovisioner \"local-exec\" {\ncommand = %[2]s\n}\n}\n", output, hcl(command))
}

func updatesInPlace(address string) resource.ConfigPlanChecks {
	return resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{plancheck.ExpectResourceAction(address, plancheck.ResourceActionUpdate)}}
}

func TestUnknownValuesNeverDetach(t *testing.T) {
	f := newFleet(t)
	f.runAgent()
	f.argo.MustApply(t, with(f.manifest("dev", "prod"), "metadata.labels.fleet", f.name).YAML())
	f.argo.WaitHealthy(t, f.name+"-dev", f.name+"-prod")
	output := fmt.Sprintf(`{ target = { kind = "ApplicationSet", name = %q, namespace = "argocd" }, team = "a", gated = true, server = %q }`, f.name, f.argo.Address())
	config := func(mergePatch, target string) string {
		return f.provider() + f.owner(output, mergePatch) + class("chart_version", "dev", "prod, approval = terraform_data.owner.output.gated") + fmt.Sprintf(`
resource "argosync_attachment" "test" {
  target = %s
  labels = { team = terraform_data.owner.output.team }
  %s
}`, target, useClass)
	}
	const (
		whole = "terraform_data.owner.output.target"
		parts = "{ kind = " + whole + ".kind, name = " + whole + ".name, namespace = " + whole + ".namespace }"
	)
	prodWaits := then(func() {
		f.awaitUpgrade("dev")
		f.staysAt("1.0.0", "prod")
		equal(t, "the label", f.live().Template().Text("metadata", "labels", "team"), "a")
	})
	steps := []resource.TestStep{
		{Config: config("{}", parts)},
		{
			Config:           config(`{"spec": {"template": {"spec": {"source": {"targetRevision": "1.1.0"}}}}}`, parts),
			ConfigPlanChecks: updatesInPlace(attachmentAddress), Check: prodWaits,
		},
	}
	// The owner's write undoes part of the patch, after plan has found all of it in place. The same apply puts it back.
	f.connection = strings.Replace(f.connection, fmt.Sprintf("%q", f.argo.Address()), "terraform_data.owner.output.server", 1)
	last := config(`{"spec": {"template": {"metadata": {"labels": {"team": null}}}}}`, whole)
	f.run(append(steps,
		resource.TestStep{Config: last, ConfigPlanChecks: updatesInPlace(attachmentAddress), Check: prodWaits},
		resource.TestStep{Config: strings.Replace(last, useClass, useClass+"\nrelease_held = true", 1)},
	)...)
}

func TestUnknownTargetThatIsAnotherObjectGetsItsRulesFirst(t *testing.T) {
	f := newFleet(t)
	first, second := f.standalone("first"), f.standalone("second")
	f.argo.MustApply(t, first.YAML()+"---\n"+second.YAML())
	f.argo.WaitHealthy(t, first.Name(), second.Name())
	var mu sync.Mutex
	var history []string
	attachedNow := func() string {
		var envs []string
		for _, env := range []string{"first", "second"} {
			if f.application(env).Annotation(attach.Annotation) != "" {
				envs = append(envs, env)
			}
		}
		return strings.Join(envs, " and ")
	}
	f.aroundWrites(func() {}, func(string) {
		mu.Lock()
		defer mu.Unlock()
		history = append(history, attachedNow())
	})
	config := func(to document.Document) string {
		return f.provider() + strings.Replace(class("any"), "waves = []", `sync = "manual"`, 1) + fmt.Sprintf(`
resource "terraform_data" "name" { input = %q }
resource "argosync_attachment" "test" {
  target = { kind = "Application", name = terraform_data.name.output }
  %s
}`, to.Name(), useClass)
	}
	pin := func(version, syncStatus string) {
		f.patchObject(sandbox.Applications, first.Name(), fmt.Sprintf(`{"spec": {"source": {"targetRevision": %q}}}`, version))
		f.awaitField("first", version, "status", "sync", "revision")
		f.awaitField("first", syncStatus, "status", "sync", "status")
	}
	f.run(
		resource.TestStep{Config: config(first)},
		resource.TestStep{PreConfig: func() { pin("1.1.0", "OutOfSync") }, Config: config(second), ExpectError: saying("would ship a held change", first.Name())},
		resource.TestStep{
			PreConfig: func() {
				equal(t, "the chart", f.deployed("first", "chartVersion"), "1.0.0")
				pin("1.0.0", "Synced")
			},
			Config: config(second), ConfigPlanChecks: updatesInPlace(attachmentAddress),
			Check: resource.ComposeTestCheckFunc(
				resource.TestCheckResourceAttr(attachmentAddress, "id", "Application/argocd/"+second.Name()),
				then(func() {
					mu.Lock()
					defer mu.Unlock()
					equal(t, "what had rules after each write", strings.Join(history, ", "), "first, first and second, second")
					equal(t, "what changed", changedPaths(with(first, "metadata.namespace", "argocd"), attach.Patchable(f.application("first"))), "")
				}),
			),
		},
	)
}

// Plan cannot ask Argo CD whether the object exists in any of these steps.
func TestUnknownValuesLetNoReplacementThrough(t *testing.T) {
	f := newFleet(t)
	theirs := with(f.manual(), "metadata.name", f.name+"-theirs")
	f.argo.MustApply(t, theirs.YAML())
	f.awaitAPI("", theirs.Name())
	for _, c := range []struct{ kind, argument, value, more string }{
		{"argosync_application_set", "manifest", hcl(f.manual().YAML()), ""},
		{"argosync_attachment", "target", fmt.Sprintf(`{ kind = "ApplicationSet", name = %q }`, theirs.Name()), "rules = []"},
	} {
		config := func(label, value, round string) string {
			return fmt.Sprintf(`
resource "terraform_data" "late" { input = { value = %s, server = %q, round = %q } }
provider "argosync" {
  server_addr = terraform_data.late.output.server
  insecure    = true
  auth_token  = %q
}
resource %q %q {
  %s = %s
  %s
}`, c.value, f.argo.Address(), round, f.argo.Token(), c.kind, label, c.argument, value, c.more)
		}
		w := newWorkspace(t, config("test", c.value, "first"))
		w.apply()
		refuses := func(config string, arguments ...string) {
			t.Helper()
			w.write("main.tf", config)
			output, err := w.command(append([]string{"plan"}, arguments...)...).CombinedOutput()
			if err == nil || !saying("cannot be replaced").Match(output) {
				t.Errorf("plan %s does not refuse to replace the %s:\n%s", arguments, c.kind, output)
			}
		}
		refuses(config("test", "terraform_data.late.output.value", "second"), "-replace="+c.kind+".test")
		refuses(config("renamed", c.value, "second"))
		w.run("taint", c.kind+".test")
		refuses(config("test", c.value, "second"))

		// Not even the name is known now, so only the destroy can refuse.
		w.write("main.tf", strings.Replace(config("test", "terraform_data.late.output.value", "second"), "terraform_data.late.output.server", strconv.Quote(f.argo.Address()), 1))
		if output, err := w.command("apply", "-auto-approve").CombinedOutput(); err == nil || !saying("cannot be replaced", "Nothing was destroyed").Match(output) {
			t.Errorf("apply does not refuse to replace the %s:\n%s", c.kind, output)
		}
		w.run("untaint", c.kind+".test")
		w.run("destroy", "-auto-approve")
	}
}

func TestNameOfANewSetIsKnownWhileItsRulesAreNot(t *testing.T) {
	t.Parallel()
	(&session{t: t}).run(resource.TestStep{
		Config:   `resource "terraform_data" "team" { input = "a" }` + "\n" + setResource(with(setManifest("web"), "metadata.namespace", "argocd").YAML(), "labels = { team = terraform_data.team.output }"),
		PlanOnly: true, ExpectNonEmptyPlan: true,
		ConfigPlanChecks: resource.ConfigPlanChecks{PostApplyPreRefresh: []plancheck.PlanCheck{
			plancheck.ExpectKnownValue(address, tfjsonpath.New("name"), knownvalue.StringExact("web")),
			plancheck.ExpectKnownValue(address, tfjsonpath.New("id"), knownvalue.StringExact("argocd/web")),
		}},
	})
}
