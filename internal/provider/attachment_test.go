package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/compile/attach"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

const (
	attachmentAddress = "argosync_attachment.test"

	retryAndIgnore = `
resource "argosync_termination_rule" "test" {
  name  = "test"
  retry = { limit = 0 }
}
resource "argosync_drift_policy" "test" {
  name   = "test"
  mode   = "correct"
  ignore = [{ kind = "Deployment", json_pointers = ["/spec/replicas"] }]
}
`
	useRetryAndIgnore = "rules = [argosync_termination_rule.test.rule, argosync_drift_policy.test.rule]\nenforcement = \"native\""
)

func (f *fleet) attach(kind, name string, arguments ...string) string {
	return f.provider() + fmt.Sprintf("resource \"argosync_attachment\" \"test\" {\ntarget = { kind = %q, name = %q }\n%s\n}\n", kind, name, strings.Join(arguments, "\n"))
}

func (f *fleet) attachToSet(arguments ...string) string {
	return f.attach(document.KindApplicationSet, f.name, arguments...)
}

// standalone returns an Application like those of the fleet's set.
func (f *fleet) standalone(env string) document.Document {
	application := document.Document{"apiVersion": document.APIVersion, "kind": document.KindApplication}
	application.Set(f.name+"-"+env, "metadata", "name")
	application.Set(f.manifest().Template()["spec"], "spec")
	return application
}

func (f *fleet) application(env string) document.Document {
	if application := f.argo.Application(f.t, f.name+"-"+env); application != nil {
		return application.Object
	}
	return nil
}

// bothWays runs a test over the Argo CD API, and under core.
func bothWays(t *testing.T, test func(*testing.T, *fleet)) {
	t.Parallel()
	t.Run("api", func(t *testing.T) { test(t, newFleet(t)) })
	t.Run("core", func(t *testing.T) {
		f := newFleet(t)
		f.useCore()
		test(t, f)
	})
}

func TestAttachedSetRollsOutInWavesAndIsRestored(t *testing.T) {
	bothWays(t, func(t *testing.T, f *fleet) {
		set := with(with(f.manifest("dev", "prod"), "spec.template.metadata.labels", nil), "metadata.labels.team", "a")
		set = with(with(set, helmValues+".message", "s3cret"), syncPolicy+".retry.limit", 3)
		if !f.isBefore("3.2") {
			set = with(with(set, "spec.strategy.deletionOrder", "AllAtOnce"), syncPolicy+".retry.refresh", true)
		}
		f.argo.MustApply(t, set.YAML())
		f.argo.WaitHealthy(t, f.name+"-dev", f.name+"-prod")
		before := f.live()
		config := class("any", "dev", `prod, max_update = "0"`) + f.attachToSet(useClass, `labels = { env = "{{ .env }}" }`)
		f.run(
			resource.TestStep{
				Config: config,
				Check: resource.ComposeTestCheckFunc(
					f.warned("Patch for "+f.name, "RollingSync", "Who starts syncs changes"),
					resource.TestCheckResourceAttr(attachmentAddress, "id", "ApplicationSet/argocd/"+f.name),
					resource.TestCheckResourceAttrWith(attachmentAddress, "patch", func(patch string) error {
						equal(t, "a Helm value being in the patch or the record", strings.Contains(patch+f.live().Annotation(attach.Annotation), "s3cret"), false)
						return nil
					}),
				),
			},
			resource.TestStep{Config: config, ResourceName: attachmentAddress, ImportState: true, ImportStateId: "ApplicationSet/" + f.name, ImportStateVerify: true},
			// The owner's upgrade is no drift, and stops at the closed wave. Removing the wave would ship it.
			resource.TestStep{
				PreConfig: func() {
					f.awaitField("prod", "prod", "metadata", "labels", "env")
					f.patch(`{"spec": {"template": {"spec": {"source": {"targetRevision": "1.1.0"}}}}}`)
					f.awaitUpgrade("dev")
					f.awaitField("prod", "OutOfSync", "status", "sync", "status")
				},
				Config: config, PlanOnly: true,
			},
			resource.TestStep{Config: f.provider(), ExpectError: saying("would ship a held change", f.name+"-prod", "release_held = true")},
			resource.TestStep{
				PreConfig: func() { equal(t, "prod's chart", f.deployed("prod", "chartVersion"), "1.0.0") },
				Config:    strings.Replace(config, useClass, useClass+"\nrelease_held = true", 1),
			},
		)
		equal(t, "what changed", changedPaths(attach.Patchable(with(before, chartVersion, "1.1.0")), attach.Patchable(f.live())), "")
		equal(t, "the record", f.live().Annotation(attach.Annotation), "")
		f.awaitUpgrade("prod")
	})
}

func (f *fleet) awaitUpgrade(env string) {
	f.t.Helper()
	const version = "1.1.0"
	sandboxtest.Eventually(f.t, func() error {
		if got := f.deployed(env, "chartVersion"); got != version {
			return fmt.Errorf("%s has chart %q, want %q", env, got, version)
		}
		return nil
	})
}

func TestAttachedApplicationIsRepairedAndRestored(t *testing.T) {
	bothWays(t, func(t *testing.T, f *fleet) {
		application := with(with(f.standalone("solo"), "spec.syncPolicy.retry.limit", 5), "metadata.annotations.theirs", "x")
		application = with(application, "metadata.finalizers", []any{"resources-finalizer.argocd.argoproj.io"})
		f.argo.MustApply(t, application.YAML())
		f.argo.WaitHealthy(t, application.Name())
		before := f.application("solo")
		config := retryAndIgnore + f.attach(document.KindApplication, application.Name(), useRetryAndIgnore, `labels = { team = "a" }`)
		patched := then(func() {
			live := f.application("solo")
			equal(t, "self-heal", live.AutoSync().Bool("selfHeal"), true)
			equal(t, "the retry", string(live.Canonical().Object("spec", "syncPolicy", "retry").JSON()), `{}`)
			equal(t, "the length of the history", len(live.List("status", "history")), 1)
		})
		f.run(
			resource.TestStep{Config: config, Check: patched},
			resource.TestStep{
				PreConfig: func() {
					f.patchObject(sandbox.Applications, application.Name(), `{"metadata": {"annotations": {"argosync.io/attachment": null}},
						"spec": {"syncPolicy": {"automated": {"selfHeal": null}, "syncOptions": ["RespectIgnoreDifferences=true", "PruneLast=true"]}}}`)
				},
				RefreshState: true, ExpectNonEmptyPlan: true,
				Check: resource.ComposeTestCheckFunc(
					resource.TestCheckResourceAttr(attachmentAddress, "hand_edits.0", "spec.syncPolicy.automated.selfHeal was removed"),
					resource.TestCheckResourceAttr(attachmentAddress, "hand_edits.1", "the annotation argosync.io/attachment was removed"),
					resource.TestCheckResourceAttr(attachmentAddress, "hand_edits.#", "2"),
				),
			},
			resource.TestStep{
				Config: config, Check: patched,
				ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{plancheck.ExpectResourceAction(attachmentAddress, plancheck.ResourceActionUpdate)}},
			},
		)
		equal(t, "what changed", changedPaths(with(before, "spec.syncPolicy.syncOptions", []any{"PruneLast=true"}), f.application("solo")), "")
	})
}

func TestAttachmentKeepsWhatTheAgentHolds(t *testing.T) {
	f := newFleet(t)
	first, second := f.standalone("first"), f.standalone("second")
	f.argo.MustApply(t, first.YAML()+"---\n"+second.YAML())
	f.argo.WaitHealthy(t, first.Name(), second.Name())
	defer f.report(map[string]status.Reason{"first": status.ManualChange, "second": status.UpToDate})()
	attach := func(changes string, to document.Document, more string) string {
		return class(changes) + f.attach(document.KindApplication, to.Name(), useClass, more)
	}
	refusal := saying("would ship a held change", first.Name(), "release_held = true")
	f.run(
		resource.TestStep{Config: attach("image", first, ""), Check: resource.TestCheckResourceAttr(attachmentAddress, "needs_agent", "true")},
		resource.TestStep{
			PreConfig: func() {
				f.patchObject(sandbox.Applications, first.Name(), `{"spec": {"source": {"targetRevision": "1.1.0"}}}`)
				f.awaitField("first", "OutOfSync", "status", "sync", "status")
			},
			Config: attach("chart_version", first, ""), ExpectError: refusal,
		},
		resource.TestStep{Config: attach("image", second, ""), ExpectError: refusal},
		resource.TestStep{
			PreConfig: func() { equal(t, "the chart", f.deployed("first", "chartVersion"), "1.0.0") },
			Config:    attach("image", first, "release_held = true"),
		},
		resource.TestStep{
			Config: attach("image", second, ""),
			Check: func(state *terraform.State) error {
				f.awaitUpgrade("first")
				equal(t, "who starts the second's syncs", policy.StarterOf(f.application("second")), policy.StarterAgent)
				return f.warned("Held changes will ship", first.Name())(state)
			},
		},
	)
}

func TestAttachmentRefusesWhatItCannotKeepPatched(t *testing.T) {
	f := newFleet(t)
	set := f.manual("dev", "prod")
	named := func(suffix string) document.Document {
		return with(f.manual(), "metadata.name", f.name+"-"+suffix)
	}
	recorded := func(suffix, record string) string {
		marked := named(suffix)
		marked.Set(record, "metadata", "annotations", attach.Annotation)
		return marked.YAML()
	}
	repository := f.argo.MustCommit(t, f.name, map[string]string{"set.yaml": named("git").YAML()})
	parent := with(f.standalone("parent"), "spec.source", map[string]any{"repoURL": repository.URL, "path": ".", "targetRevision": "main"})
	f.argo.MustApply(t, strings.Join([]string{
		set.YAML(), with(parent, "spec.destination.namespace", sandbox.Namespace).YAML(),
		recorded("taken", `{"version": 1, "owner": "other"}`), recorded("future", `{"version": 2, "owner": {}}`),
		with(named("patch"), "spec.templatePatch", "spec: {syncPolicy: {retry: {limit: 9}}}").YAML(),
	}, "---\n"))
	f.awaitField("parent", "Synced", "status", "sync", "status")
	f.awaitField("dev", "dev", "metadata", "labels", "env")
	before := f.live()

	var steps []resource.TestStep
	refused := func(config string, phrases ...string) {
		steps = append(steps, resource.TestStep{Config: config, ExpectError: saying(phrases...)})
	}
	toSet := func(suffix string) string {
		return retryAndIgnore + f.attach(document.KindApplicationSet, f.name+"-"+suffix, "rules = [argosync_termination_rule.test.rule]")
	}
	refused(retryAndIgnore+f.attach(document.KindApplication, f.name+"-dev", useRetryAndIgnore), "generated Application", "target =", "Attach to the set")
	refused(toSet("git"), "managed from Git", f.name+"-parent", "argosync compile")
	refused(toSet("taken"), "another owner", "import it")
	refused(toSet("future"), "Unreadable attachment record", "version 2", "Upgrade the provider")
	refused(toSet("patch"), "Compiled field is overridden", "target.spec.templatePatch")
	refused(toSet("missing"), "Target does not exist", "Check the kind and the name")
	refused(class("any", "dev", "prd")+f.attachToSet(useClass), "in no wave", f.name+"-prod", `Did you mean "prod"`)
	refused(f.config(named("taken")), "another owner", "destroy the attachment")
	refused(strings.Replace(toSet("owned"), fmt.Sprintf("%q", f.name+"-owned"), address+".name", 1)+setResource(named("owned").YAML()),
		"another owner", "An argosync_application_set owns")
	f.run(steps...)
	equal(t, "what changed", changedPaths(before, f.live()), "")
}
