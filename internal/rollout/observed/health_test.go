package observed_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func TestCauseIsTheManagedObjectWithTheWordOfItsPod(t *testing.T) {
	a := observed.ApplicationOf(parse(t, `status: {health: {status: Degraded},
  resources: [{group: apps, kind: Deployment, namespace: shop, name: web}, {group: apps, kind: Deployment, namespace: shop, name: worker},
    {group: batch, kind: Job, namespace: shop, name: a-hook, hook: true}]}`))
	object := func(group, kind, name string) manifest.Object {
		return manifest.Object{Group: group, Kind: kind, Namespace: "shop", Name: name}
	}
	web := object("apps", "Deployment", "web")
	got := a.CauseIn([]observed.ObjectHealth{
		{Object: object("batch", "Job", "a-hook"), Status: rule.Degraded, Message: "an old failure"},
		{Object: object("apps", "Deployment", "worker"), Status: rule.Degraded},
		{Object: object("apps", "ReplicaSet", "web-1"), Status: rule.Progressing, Message: "waiting", Root: web},
		{Object: object("", "Pod", "web-1-a"), Status: rule.Degraded, Message: "crashing\nand a stack trace", Root: web},
		{Object: web, Status: rule.Degraded, Message: "too slow"},
	}).After("chart 1 -> 2")
	if want := "Deployment shop/web (with 1 more) is Degraded after chart 1 -> 2: too slow (Pod shop/web-1-a: crashing)"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestErrorAboutASecretIsNotRepeated(t *testing.T) {
	op := observed.ApplicationOf(parse(t, `status: {operationState: {phase: Failed, message: "failed to apply: hunter2 is invalid",
    syncResult: {resources: [{kind: Secret, namespace: shop, name: db, status: SyncFailed, message: hunter2 is invalid}]}}}`)).Operation
	if !strings.HasPrefix(op.Failure(), "Secret shop/db: ") || strings.Contains(fmt.Sprint(op.Failure(), *op), "hunter2") {
		t.Errorf("%s in %+v", op.Failure(), *op)
	}
}
