package e2e

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// autoscaler is an object whose health a test can set. No controller of the sandbox writes its status.
const autoscaler = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: "{{ .Release.Name }}"},
  spec: {minReplicas: 1, maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: "{{ .Release.Name }}"}}}`

const noMetrics = "no metrics for the new pods"

func (s *stack) setAutoscaler(env string, healthy bool) {
	s.t.Helper()
	condition := `{"type":"AbleToScale","status":"True","reason":"ReadyForNewScale"}`
	if !healthy {
		condition = fmt.Sprintf(`{"type":"ScalingActive","status":"False","reason":"FailedGetResourceMetric","message":%q}`, noMetrics)
	}
	patch := []byte(`{"status":{"desiredReplicas":1,"conditions":[` + condition + `]}}`)
	sandboxtest.Eventually(s.t, func() error {
		_, err := s.Kube().AutoscalingV2().HorizontalPodAutoscalers(s.Name).Patch(s.t.Context(), s.Name+"-"+env, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
		return err
	})
}

// deployWithAutoscalers deploys 2.0.0 of a chart that has one, and publishes 2.1.0.
func (s *stack) deployWithAutoscalers() {
	s.t.Helper()
	s.publish("2.0.0", chartWith("autoscaler.yaml", autoscaler))
	s.publish("2.1.0", chartWith("autoscaler.yaml", autoscaler))
	s.Version = "2.0.0"
	s.apply()
	healed := map[string]bool{}
	sandboxtest.Eventually(s.t, func() error {
		for _, env := range s.Envs {
			if !healed[env] && s.runs(env, "2.0.0", "first") == nil {
				s.setAutoscaler(env, true)
				healed[env] = true
			}
		}
		if len(healed) < len(s.Envs) {
			return fmt.Errorf("only %v are deployed", healed)
		}
		return nil
	})
	s.awaitAll(status.UpToDate)
}

func withGrace(class, grace string) string {
	return withSetting(class, "degradedGrace: "+grace)
}

// One story has the cases of a late Degraded, of a renamed class, and of a pause and a resume that must hide nothing.
func TestLateDegradedHaltsItsWaveThroughARenameAPauseAndAResume(t *testing.T) {
	s := newStack(t, "prod1", "prod2", "prod3")
	named := func(name string) []string {
		return []string{withGrace(class(name, "create, chart_version", "hold", `maxUpdate: "1"`), "20s")}
	}
	s.Rules = named("charts")
	s.deployWithAutoscalers()

	// The pauses fix the order, and keep the third back until the first has turned Degraded.
	s.argosync(t, "pause", s.app("prod2"))
	s.argosync(t, "pause", s.app("prod3"))
	s.await("prod2", status.Paused)
	s.await("prod3", status.Paused)
	s.Version = "2.1.0"
	s.apply()
	s.awaitRuns("2.1.0", "first", "prod1")
	s.await("prod1", status.UpToDate)
	s.argosync(t, "resume", s.app("prod2"))
	s.awaitRuns("2.1.0", "first", "prod2")
	s.setAutoscaler("prod1", false)
	s.await("prod1", status.AwaitingHealth, "is Degraded after chart 2.0.0 -> 2.1.0", "a failure if it lasts")
	s.argosync(t, "resume", s.app("prod3"))

	cause := []string{"HorizontalPodAutoscaler " + s.Name + "/" + s.Name + "-prod1 is Degraded after chart 2.0.0 -> 2.1.0: " + noMetrics, "argosync rollback " + s.app("prod1")}
	s.await("prod1", status.Unhealthy, cause...)
	s.await("prod3", status.RolloutHalted, cause...)
	s.awaitEvent("prod1", "Unhealthy", noMetrics)
	t.Log(s.argosync(t, "status", s.Name))

	before := s.status("prod3").Policy
	s.Rules = named("renamed")
	s.apply()
	sandboxtest.Eventually(t, func() error { return containsAll(fmt.Sprint(s.status("prod3").Policy != before), "true") })
	s.stays(func() error { return s.is("prod3", status.RolloutHalted) })

	must(t, containsAll(s.argosync(t, "resume", s.app("prod1")), "stays Failed", "push a fix"))
	s.argosync(t, "pause", s.Name, "--reason", "looking into it")
	s.await("prod3", status.Paused)
	s.await("prod1", status.Unhealthy, "looking into it")
	awaitMetric(t, s.agent, "argosync_failed_applications", s.Name, " 1")
	awaitMetric(t, s.agent, "argosync_stalled_applications", s.Name, " 1")
	must(t, containsAll(s.argosync(t, "status", s.Name), "1 of 3 rolled out; 1 failed, 3 paused"))
	s.argosync(t, "resume", s.Name)
	s.await("prod3", status.RolloutHalted)
	s.expectOrder("prod1 prod2", "2.1.0")

	s.setAutoscaler("prod1", true)
	s.awaitRuns("2.1.0", "first", "prod3")
	s.awaitAll(status.UpToDate)
	awaitMetric(t, s.agent, "argosync_failed_applications", s.Name, " 0")
}

func TestFailureNamesTheObjectItsMessageAndTheChange(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		values string
		reason status.Reason
		parts  []string
	}{
		"Deployment": {"image: stuck, progressDeadlineSeconds: 2", status.Unhealthy, []string{"Deployment NAME/NAME-dev is Degraded after image unset -> stuck", "exceeded its progress deadline", "Back-off pulling image"}},
		"hook":       {"hook: {image: fail}", status.SyncFailed, []string{"the sync of image unset -> fail failed", "Job NAME/NAME-dev-hook: Job has reached the specified backoff limit", "argosync retry argocd/NAME-dev"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t, "dev")
			s.SyncPolicy, s.Rules = "retry: {limit: 0}", []string{withGrace(class("all", "any", "hold", ""), "0s"), termination("timeout: 10m")}
			s.deploy()
			s.Values = "message: first, " + c.values
			s.apply()
			for _, part := range append(c.parts, "argosync rollback argocd/NAME-dev") {
				s.await("dev", c.reason, strings.ReplaceAll(part, "NAME", s.Name))
			}
			t.Log(s.argosync(t, "status", s.Name))
		})
	}
}

func TestSlowSyncNamesWhatItWaitsFor(t *testing.T) {
	s := newStack(t, "dev")
	s.Values, s.Rules = "hook: {image: stuck}", []string{class("infra", "create", "hold", "")}
	s.apply()
	s.await("dev", status.Syncing, "waits for Job "+s.Name+"/"+s.Name+"-dev-hook", "ImagePullBackOff", "no timeout ends it")
	t.Log(s.status("dev").Message)
}

// shortTimeout is long enough for a sync on a busy machine.
const shortTimeout = 30 * time.Second

// outlastTimeout checks a status until the timeout of the Application's last sync would have run out.
func (s *stack) outlastTimeout(env string, check func() error) {
	s.t.Helper()
	started, err := time.Parse(time.RFC3339, s.result(env, "startedAt"))
	must(s.t, err)
	sandboxtest.Consistently(s.t, time.Until(started.Add(shortTimeout+3*time.Second)), check)
}

func TestWaitForAPruneConfirmationIsHeldAndNotTimed(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.SyncPolicy = "automated: {prune: true}"
	s.Rules = []string{class("infra", "create, chart_version", "hold", "")}
	s.publish("1.0.0", chartWith("old.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}-old", annotations: {argocd.argoproj.io/sync-options: Prune=confirm}}}`))
	s.deploy()
	s.Rules = append(s.Rules, termination("timeout: "+shortTimeout.String()))
	s.upgrade("1.1.0")
	confirm := "argocd app confirm-deletion " + s.app("dev")
	s.await("dev", status.AwaitingConfirmation, "ConfigMap "+s.Name+"-dev-old", confirm)
	s.await("prod", status.EarlierWave, confirm)
	s.outlastTimeout("dev", func() error { return s.is("dev", status.AwaitingConfirmation) })

	// A person does what the status says. The set controller can take the confirmation off before it is seen.
	tries := 0
	sandboxtest.Eventually(t, func() error {
		if s.Get(t, configMaps, s.Name+"/"+s.Name+"-dev-old") == nil {
			return nil
		}
		tries++
		cmd := exec.CommandContext(t.Context(), filepath.Join(s.BinDir(), "argocd"), strings.Fields(confirm)[1:]...)
		cmd.Env = append(s.Env(), "HOME="+t.TempDir())
		return fmt.Errorf("it is not pruned: %+v", run(t, cmd))
	})
	t.Logf("It took %d confirmations.", tries)
	s.await("dev", status.UpToDate)
	s.await("prod", status.AwaitingConfirmation)
	s.expectOrder("dev prod", "1.1.0")
}

func TestSuspendedJobIsNoFailure(t *testing.T) {
	t.Parallel()
	const job = `{apiVersion: batch/v1, kind: Job, metadata: {name: "{{ .Release.Name }}-later", %s},
	  spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: job, image: job}]}}}}`
	for name, metadata := range map[string]string{"after the sync": "", "during the sync": inFirstWave} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t, "dev", "prod")
			s.Rules = []string{class("infra", "create, chart_version", "hold", "")}
			s.deploy()
			s.publish("1.1.0", chartWith("job.yaml", fmt.Sprintf(job, metadata)))
			s.Version, s.Rules = "1.1.0", append(s.Rules, termination("timeout: "+shortTimeout.String()))
			s.apply()
			s.await("dev", status.Suspended, "Job "+s.Name+"/"+s.Name+"-dev-later", "resume that object")
			s.outlastTimeout("dev", func() error { return errors.Join(s.is("dev", status.Suspended), s.runs("prod", "1.0.0", "first")) })
			t.Log(s.argosync(t, "status", s.Name))

			s.edit(batchv1.SchemeGroupVersion.WithResource("jobs"), s.Name, s.Name+"-dev-later", `{"spec":{"suspend":false}}`)
			s.await("dev", status.UpToDate)
			s.await("prod", status.Suspended)
			if events := strings.Join(s.events("dev"), "\n"); strings.Contains(events, "Unhealthy") || strings.Contains(events, "TimedOut") {
				t.Errorf("it has failed on the way:\n%s", events)
			}
		})
	}
}
