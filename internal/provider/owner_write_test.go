package provider_test

import (
	"sync"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// In each test the owner writes after the attachment has read its target, and before its own write arrives.

func TestOwnersEditOfAnApplicationSurvivesAnAttachment(t *testing.T) {
	f := newFleet(t)
	application := with(f.standalone("solo"), "spec.syncPolicy", nil)
	f.argo.MustApply(t, application.YAML())
	f.awaitField("solo", "OutOfSync", "status", "sync", "status")
	edits := make(chan string, 1)
	f.aroundWrites(func() {
		select {
		case edit := <-edits:
			f.patchObject(sandbox.Applications, application.Name(), edit)
		default:
		}
	}, func(string) {})
	edits <- `{"spec": {"source": {"targetRevision": "1.1.0"}}}`
	f.run(resource.TestStep{
		Config: f.attach(document.KindApplication, application.Name(), "rules = []", `labels = { team = "a" }`),
		Check: then(func() {
			equal(t, "the attachment's label", f.application("solo").Text("metadata", "labels", "team"), "a")
			edits <- `{"metadata": {"labels": {"theirs": "x"}}}`
		}),
	})
	equal(t, "the chart", f.application("solo").Text("spec", "source", "targetRevision"), "1.1.0")
	equal(t, "the labels", string(f.application("solo").Object("metadata", "labels").JSON()), `{"theirs":"x"}`)
}

func TestOwnersEditOfASetSurvivesAnAttachmentOrIsReported(t *testing.T) {
	f := newFleet(t)
	f.argo.MustApply(t, f.manual().YAML())
	f.awaitAPI("", f.name)
	f.aroundWrites(sync.OnceFunc(func() { f.patch(`{"spec": {"template": {"spec": {"source": {"targetRevision": "1.1.0"}}}}}`) }), func(string) {})
	step := resource.TestStep{Config: f.attachToSet("rules = []", `labels = { team = "a" }`)}
	if f.isBefore("3.4") { // Its API cannot watch a set.
		step.ExpectError = saying("Another write was overwritten", f.name)
	} else {
		step.Check = then(func() {
			equal(t, "the chart", f.live().Template().Text("spec", "source", "targetRevision"), "1.1.0")
			equal(t, "the attachment's label", f.live().Template().Text("metadata", "labels", "team"), "a")
		})
	}
	f.run(step)
}
