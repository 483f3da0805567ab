package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func termination(spec string) string { return ruleOf("TerminationRule", "stuck", spec) }

// starters runs a test under plain auto-sync and under waves. purpose is that of the syncs that result.
func starters(t *testing.T, test func(t *testing.T, s *stack, purpose string)) {
	t.Parallel()
	t.Run("auto-sync", func(t *testing.T) {
		s := newStack(t, "dev")
		s.SyncPolicy = "automated: {}"
		test(t, s, "auto-sync")
	})
	t.Run("waves", func(t *testing.T) {
		s := newStack(t, "dev")
		s.Rules = []string{class("all", "any", "hold", "")}
		test(t, s, "rollout")
	})
}

func (s *stack) result(env string, path ...string) string {
	return fmt.Sprint(s.application(env).Object("status", "operationState").Get(path...))
}

func (s *stack) awaitResult(part string, path ...string) {
	s.t.Helper()
	sandboxtest.Eventually(s.t, func() error { return containsAll(s.result(s.Envs[0], path...), part) })
}

func TestTimedOutSyncIsNotRestarted(t *testing.T) {
	starters(t, func(t *testing.T, s *stack, purpose string) {
		const timeout = 30 * time.Second
		s.Values, s.Rules = "message: first, hook: {image: stuck}", append(s.Rules, termination("timeout: "+timeout.String()))
		s.apply()
		s.await("dev", status.TimedOut, `rule "stuck" ended the sync after`, "Job "+s.Name+"/"+s.Name+"-dev-hook")
		s.awaitEvent("dev", "SyncTerminated", `rule "stuck"`, "-dev-hook")
		awaitMetric(t, s.agent, "argosync_terminations_total", s.Name+"-dev-hook", `rule="stuck"`, " 1")

		s.notify("dev")
		sandboxtest.Consistently(t, 3*time.Second, func() error { return s.is("dev", status.TimedOut) })
		s.expectOrder("dev", purpose)
		op := s.timeline.matching(purpose)[0]
		if late := op.terminatedAt.Sub(op.startedAt) - timeout; late < 0 {
			t.Errorf("the sync was ended %s early", -late)
		} else {
			t.Logf("The request went out %s after the deadline.", late)
		}

		s.argosync(t, "resume", s.app("dev"))
		sandboxtest.Eventually(t, func() error { return containsAll(s.timeline.order(purpose), "dev dev") })
	})
}

func TestFixSupersedesAHungMigration(t *testing.T) {
	starters(t, func(_ *testing.T, s *stack, purpose string) {
		s.Values, s.Rules = "message: first, hook: {image: stuck}", append(s.Rules, termination("supersede: true"))
		s.apply()
		s.awaitResult("waiting for completion of hook", "message")
		s.Values = "message: fixed, hook: {image: migrate}"
		s.apply()
		s.awaitRuns("1.0.0", "fixed", "dev")
		s.await("dev", status.UpToDate)
		s.awaitEvent("dev", "SyncTerminated", "in favour of")
		s.expectOrder("dev dev", purpose)
	})
}

func TestGoodCommitEndsARetryBackoff(t *testing.T) {
	starters(t, func(t *testing.T, s *stack, purpose string) {
		s.MustCommit(t, s.Name, sandboxtest.Chart())
		s.commit("preview.yaml", "{message: broken, hook: {image: fail}}")
		s.Sources = fmt.Sprintf("source: {repoURL: %q, path: ., targetRevision: main, helm: {valueFiles: [preview.yaml]}}", s.RepoURL(s.Name))
		s.Rules = append(s.Rules, termination("supersede: true, retry: {limit: 3, backoff: {duration: 1h, maxDuration: 1h}}"))
		s.apply()
		s.awaitResult("Retrying attempt", "message")
		s.commit("preview.yaml", "{message: fixed, hook: {image: migrate}}")
		s.notify("dev")
		s.awaitRuns("0.1.0", "fixed", "dev")
		s.expectOrder("dev dev", purpose)
	})
}

func TestSlowMigrationIsLeftAlone(t *testing.T) {
	s := newStack(t, "dev")
	s.Values, s.SyncPolicy = "message: first, hook: {image: slow}", "automated: {}"
	s.Rules = []string{termination("timeout: 10m, supersede: true, resources: [{kind: Job, timeout: 5m}, {kind: Job, name: other-*, timeout: 1s}]")}
	s.deploy()
	if ops := s.timeline.matching(); len(ops) != 1 || !ops[0].terminatedAt.IsZero() {
		t.Errorf("want one sync that ends by itself, got %d", len(ops))
	}
}

func TestHeldChangeAndPersonsSyncAreNotSuperseded(t *testing.T) {
	s := newStack(t, "dev")
	s.Rules = []string{class("infra", "create, chart_version", "split", ""), termination("supersede: true")}
	s.deploy()
	chart := sandboxtest.Chart()
	chart["values.yaml"] = "{message: hello, image: 'app:1', replicas: 1, progressDeadlineSeconds: 600, hook: {image: stuck}}"
	must(t, s.PublishChart(t.Context(), s.Name, "1.1.0", chart))
	s.Version = "1.1.0"
	s.apply()
	s.awaitResult("waiting for completion of hook", "message")
	stillRuns := func() error { return containsAll(s.result("dev", "phase"), "Running") }

	s.Values = "message: second, hook: {image: stuck}"
	s.apply()
	s.await("dev", status.Syncing, "values (message)")
	sandboxtest.Consistently(t, 3*time.Second, stillRuns)

	must(t, s.API(t.Context(), "DELETE", "/api/v1/applications/"+s.Name+"-dev/operation", nil, nil))
	s.await("dev", status.SyncFailed)
	s.Sync(t, s.app("dev"))
	s.await("dev", status.Syncing, "started by admin")
	s.upgrade("1.2.0")
	s.await("dev", status.Syncing, "started by admin", "-> 1.2.0")
	sandboxtest.Consistently(t, 3*time.Second, stillRuns)
}

func TestProposedTerminateFieldOnAStandaloneApplication(t *testing.T) {
	s := newStack(t, "dev")
	agent := s.ownAgent()
	s.Standalone, s.Values = true, "message: first, hook: {image: stuck}"
	s.SyncPolicy = `automated: {}, terminate: {timeout: 10m, resource: {group: batch, kind: Job, name: "*-hook", status: Progressing, timeout: 30s}}`
	s.apply()
	var since time.Time
	sandboxtest.Eventually(t, func() error {
		clocks := s.record("dev").Timers.Objects
		if len(clocks) == 0 {
			return fmt.Errorf("no clock runs: %+v", s.status("dev"))
		}
		since = clocks[0].Since
		return nil
	})

	agent.Kill()
	must(t, agent.Start())
	sandboxtest.Eventually(t, func() error {
		if clocks := s.record("dev").Timers.Objects; len(clocks) > 0 && !clocks[0].Since.Equal(since) {
			t.Fatalf("the restart has moved the clock from %s to %s", since, clocks[0].Since)
		}
		return s.is("dev", status.TimedOut, `rule "syncPolicy.terminate"`, "-dev-hook was Progressing for")
	})
}

const (
	// inFirstWave makes the sync wait for an object's health.
	inFirstWave = `annotations: {argocd.argoproj.io/sync-wave: "-1"}`
	lastWave    = "\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: last}}"

	rolloutCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: rollouts.argoproj.io},
  spec: {group: argoproj.io, scope: Namespaced, names: {kind: Rollout, plural: rollouts},
    versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`
)

func TestResourceTimeouts(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ manifest, resource, want string }{
		"Deployment": {
			manifest: `{apiVersion: apps/v1, kind: Deployment, metadata: {name: api, ` + inFirstWave + `}, spec: {selector: {matchLabels: {app: api}},
				template: {metadata: {labels: {app: api}}, spec: {containers: [{name: api, image: stuck}]}}}}`,
			resource: "{group: apps, kind: Deployment, name: ap*, timeout: 3s}", want: "api was Progressing for",
		},
		"Rollout": {
			manifest: `{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: canary, ` + inFirstWave + `}, spec: {},
				status: {observedGeneration: "1", phase: Degraded, message: aborted}}`,
			resource: "{kind: Rollout, status: Degraded, timeout: 3s}", want: "canary was Degraded for",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t, "dev")
			s.MustApply(t, rolloutCRD)
			s.commit("app/all.yaml", "---\n"+c.manifest+lastWave)
			s.Sources = fmt.Sprintf("source: {repoURL: %q, path: app, targetRevision: main}", s.RepoURL(s.Name))
			s.SyncPolicy, s.Rules = "automated: {}", []string{termination("resources: [" + c.resource + "]")}
			s.apply()
			s.await("dev", status.TimedOut, c.want)
			s.awaitResult("Failed", "phase")
		})
	}
}

func TestUnhealthyPastTheTimeoutHaltsTheRollout(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.Values, s.Rules = "image: stuck", []string{class("all", "any", "hold", ""), termination("timeout: 1m")}
	s.apply()
	s.await("dev", status.Unhealthy, "still Progressing", `rule "stuck"`)
	s.await("prod", status.RolloutHalted)
	s.expectOrder("dev")
}
