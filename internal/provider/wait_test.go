package provider_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	k8swait "k8s.io/apimachinery/pkg/util/wait"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
)

// degradeAutoscaler makes an env's autoscaler Degraded once it exists, and Healthy after a while unless that is zero.
func (f *fleet) degradeAutoscaler(env string, recoversAfter time.Duration) {
	set := func(condition string) bool {
		patch := []byte(`{"status":{"desiredReplicas":1,"conditions":[` + condition + `]}}`)
		_, err := f.argo.Kube().AutoscalingV2().HorizontalPodAutoscalers(f.name).Patch(f.t.Context(), f.name+"-"+env, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
		return err == nil
	}
	var running sync.WaitGroup
	f.t.Cleanup(running.Wait)
	running.Go(func() {
		_ = k8swait.PollUntilContextCancel(f.t.Context(), 200*time.Millisecond, true, func(context.Context) (bool, error) {
			return set(`{"type":"ScalingActive","status":"False","reason":"FailedGetResourceMetric","message":"no metrics yet"}`), nil
		})
		if recoversAfter > 0 {
			time.Sleep(recoversAfter) // It is what the autoscaler does, and no wait of the test's.
			set(`{"type":"AbleToScale","status":"True","reason":"ReadyForNewScale"}`)
		}
	})
}

// manifestWith is manifest for a chart that has one more object.
func (f *fleet) manifestWith(object string, envs ...string) document.Document {
	chart := sandboxtest.Chart()
	chart["templates/more.yaml"] = object
	must(f.t, f.argo.PublishChart(f.t.Context(), f.name+"-more", "1.0.0", chart))
	return with(with(f.manifest(envs...), "spec.template.spec.source.chart", f.name+"-more"), "metadata.labels.fleet", f.name)
}

const autoscaler = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: "{{ .Release.Name }}"},
  spec: {minReplicas: 1, maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: "{{ .Release.Name }}"}}}`

func TestWaitOutlastsABriefDegraded(t *testing.T) {
	t.Parallel()
	for _, enforcement := range []string{"native", "agent"} {
		t.Run(enforcement, func(t *testing.T) {
			f := newFleet(t)
			f.runAgent()
			f.degradeAutoscaler("dev", 20*time.Second)
			f.run(resource.TestStep{
				Config: class("any") + f.config(f.manifestWith(autoscaler, "dev"), useClass, wait, fmt.Sprintf("enforcement = %q", enforcement)),
				Check:  then(func() { f.awaitField("dev", "Healthy", "status", "health", "status") }),
			})
		})
	}
}

func TestWaitNamesTheObjectThatOutlastsItsGrace(t *testing.T) {
	f := newFleet(t)
	f.degradeAutoscaler("dev", 0)
	brief := strings.Replace(class("any"), "waves =", "degraded_grace = \"2s\"\nwaves =", 1)
	f.run(resource.TestStep{
		Config:      brief + f.config(f.manifestWith(autoscaler, "dev"), useClass, wait),
		ExpectError: saying("Rollout failed", "HorizontalPodAutoscaler "+f.name+"/"+f.name+"-dev is Degraded: no metrics yet"),
	})
}

func TestWaitEndsAtASuspendedJobAndAtWhatQueuesBehindIt(t *testing.T) {
	f := newFleet(t)
	set := f.manifestWith(`{apiVersion: batch/v1, kind: Job, metadata: {name: "{{ .Release.Name }}"},
	  spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: job, image: job}]}}}}`, "dev", "prod")
	f.run(resource.TestStep{
		Config: class("any", "dev", "prod") + f.config(set, useClass, wait),
		Check:  f.warned("wait for a person", "Job "+f.name+"/"+f.name+"-dev is Suspended", "resume that object", f.name+"-prod waits for"),
	})
}

func TestWaitEndsAtARequirementThatIsHeldInAnotherSet(t *testing.T) {
	f := newFleet(t)
	f.runAgent()
	db := newFleetOn(t, f.argo)
	held, problems := compile.Target(with(db.manual("db"), "metadata.labels.fleet", f.name), nil, compile.Options{Enforcement: compile.Agent})
	if held == nil {
		t.Fatal(problems)
	}
	f.argo.MustApply(t, held.Document.YAML())
	set := with(f.manifest("api"), "metadata.labels.fleet", f.name)
	set.Set(db.name+"-db", "spec", "template", "metadata", "annotations", policy.DependsOnAnnotation)
	f.run(resource.TestStep{
		Config: f.config(set, wait),
		Check:  f.warned("wait for a person", f.name+"-api is Waiting: requires "+db.name+"-db, which is not deployed"),
	})
}

func TestWaitGoesOnForASiblingOfAHeldApplication(t *testing.T) {
	f := newFleet(t)
	f.runAgent()
	db := newFleetOn(t, f.argo)
	f.argo.MustApply(t, with(db.manifest("db"), helmValues+".hook.image", "stuck").YAML())
	db.awaitField("db", "Running", "status", "operationState", "phase")
	// An Application that requires itself is held, whatever its siblings do.
	set := with(f.manifest("held", "api"), "metadata.labels.fleet", f.name)
	set.Set(fmt.Sprintf(`{{ if eq .env "api" }}%s-db{{ else }}%s-held{{ end }}`, db.name, f.name), "spec", "template", "metadata", "annotations", policy.DependsOnAnnotation)
	f.run(resource.TestStep{
		Config:      f.config(set, "wait = true\ntimeouts {\ncreate = \"40s\"\n}"),
		ExpectError: saying("Rollout is not finished", f.name+"-api is Waiting: requires "+db.name+"-db, which is syncing"),
	})
}

func TestFirstApplyWarnsOfAnErrorOfTheSet(t *testing.T) {
	f := newFleet(t)
	set := with(f.manifest("dev"), "spec.template.spec.destination", map[string]any{"name": "nowhere", "namespace": f.name})
	f.run(resource.TestStep{Config: f.config(set), Check: f.warned("Argo CD reports an error for "+f.name, "ErrorOccurred", "nowhere")})
}

func TestDestroyThatRunsOutNamesTheObject(t *testing.T) {
	f := newFleet(t)
	set := f.manifestWith("{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, finalizers: [example.com/backup]}}", "dev")
	f.run(
		resource.TestStep{Config: f.config(set, "wait = true\ntimeouts {\ndelete = \"20s\"\n}")},
		resource.TestStep{Config: f.provider(), ExpectError: saying(f.name+"-dev waits for ConfigMap "+f.name+"/kept", "example.com/backup")},
		resource.TestStep{
			PreConfig: func() {
				_, err := f.argo.Kube().CoreV1().ConfigMaps(f.name).Patch(t.Context(), "kept", types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
				must(t, err)
				sandboxtest.Eventually(t, func() error {
					if f.live() != nil || len(f.argo.ApplicationsOf(t, f.name)) > 0 {
						return errors.New("the set has not gone")
					}
					return nil
				})
			},
			Config: f.provider(),
		},
	)
}
