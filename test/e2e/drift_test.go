package e2e

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func driftPolicy(spec string) string { return ruleOf("DriftPolicy", "heal", spec) }

const handEdit = `{"data":{"message":"by hand"}}`

func (s *stack) editMessage(env string) { s.edit(configMaps, s.Name, s.Name+"-"+env, handEdit) }

// awaitQuiet waits until the agent has a snapshot, knows of no drift, and has put the last result back.
func (s *stack) awaitQuiet(env string) {
	s.t.Helper()
	sandboxtest.Eventually(s.t, func() error {
		if r := s.record(env); r.Content.Snapshot != r.Deployment || len(r.Drift.Objects) > 0 || r.Intent != nil || r.SavedResult != nil {
			return fmt.Errorf("%s is not quiet: %+v", env, r.Drift)
		}
		return nil
	})
}

func TestDriftControlIsQuietWhileAChangeIsHeld(t *testing.T) {
	s := newStack(t, "prod")
	s.Rules = []string{class("infra", "create", "hold", ""), driftPolicy("mode: correct")}
	s.deploy()
	s.Values = "message: second"
	s.apply()
	s.await("prod", status.ManualChange)
	s.awaitEvent("prod", "ManualChange")
	events := s.events("prod")
	sandboxtest.Consistently(t, 2*time.Minute, func() error {
		if operations := len(s.timeline.matching()); operations != 1 {
			return fmt.Errorf("there have been %d operations since the first sync", operations-1)
		}
		return nil
	})
	if later := s.events("prod"); !slices.Equal(events, later) {
		t.Errorf("the Events went from %q to %q", events, later)
	}
}

const (
	realPassword, handPassword = "correct-horse-battery", "typed-in-by-hand"

	secretTemplate = `{apiVersion: v1, kind: Secret, metadata: {name: password}, stringData: {password: ` + realPassword + `}}`
)

func TestRepairLeavesTheHeldChangeAndRunsNoHook(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		syncPolicy, destination string
		// byValues holds inline values alone, which leaves the revisions as Argo CD has cached them.
		byValues bool
	}{
		"client":       {},
		"server":       {syncPolicy: "syncOptions: [ServerSideApply=true]"},
		"named":        {destination: "name: in-cluster", byValues: true},
		"named-server": {destination: "name: in-cluster", syncPolicy: "syncOptions: [ServerSideApply=true, ApplyOutOfSyncOnly=true]"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t, "prod")
			chart := sandboxtest.Chart()
			chart["templates/secret.yaml"] = "---\n" + secretTemplate
			for _, version := range []string{"2.0.0", "2.1.0"} {
				must(t, s.PublishChart(t.Context(), s.Name, version, chart))
			}
			s.SyncPolicy, s.Destination = c.syncPolicy, cmp.Or(c.destination, s.Destination)
			s.Version, s.Values = "2.0.0", "message: first, hook: {image: migrate}"
			s.Rules = []string{ruleOf("RolloutClass", "first", "changes: [create]"), class("infra", "chart_version", "hold", "approval: true"), driftPolicy("mode: correct")}
			s.deploy()
			deployed := s.result("prod", "finishedAt")

			reason := status.AwaitingApproval
			if c.byValues {
				s.Values, reason = "message: second, hook: {image: migrate}", status.ManualChange
			} else {
				s.Version = "2.1.0"
			}
			s.apply()
			s.await("prod", reason)
			s.awaitQuiet("prod")

			began := time.Now()
			s.editMessage("prod")
			s.edit(secrets, s.Name, "password", fmt.Sprintf(`{"stringData":{"password":%q}}`, handPassword))
			s.awaitRuns("2.0.0", "first", "prod")
			t.Logf("With a change held, the edit was repaired after %s.", time.Since(began).Round(time.Second/10))
			sandboxtest.Eventually(t, func() error {
				if s.field(secrets, "password", "data", "password") != base64.StdEncoding.EncodeToString([]byte(realPassword)) {
					return fmt.Errorf("the Secret is not repaired: %+v", s.status("prod"))
				}
				return nil
			})
			s.awaitQuiet("prod")

			s.await("prod", reason)
			s.expectOrder("prod", "rollout")
			if repairs := s.timeline.matching("drift-repair", "Deployment"); len(repairs) > 0 {
				t.Errorf("an object without drift was repaired: %s", repairs[0].request)
			}
			if runs := s.hookRuns("prod"); runs != 1 {
				t.Errorf("the hook ran %d times", runs)
			}
			if now := s.result("prod", "finishedAt"); now != deployed {
				t.Errorf("the last result is from %s, and the last real sync from %s", now, deployed)
			}
			s.expectNoPassword("prod")
		})
	}
}

func (s *stack) expectNoPassword(env string) {
	s.t.Helper()
	log, err := os.ReadFile(s.agent.Log)
	must(s.t, err)
	everything := strings.Join(append(s.events(env), string(log), s.recordText(env), s.snapshotText(env), string(s.application(env).JSON()), s.timeline.String(),
		s.argosync(s.t, "diff", s.app(env)), s.argosync(s.t, "diff", s.app(env), "--drift", "-o", "json")), "\n")
	for _, password := range []string{realPassword, handPassword} {
		if strings.Contains(everything, password) || strings.Contains(everything, base64.StdEncoding.EncodeToString([]byte(password))) {
			s.t.Error("a password was printed or stored")
		}
	}
}

func TestDeletedObjectReturnsBehindAHeldChange(t *testing.T) {
	s := newStack(t, "prod")
	s.useValuesRepo()
	s.Rules = []string{class("infra", "create", "hold", ""), driftPolicy("mode: correct")}
	s.deploy()
	s.commit("values.yaml", "message: second")
	s.notify("prod")
	s.await("prod", status.ManualChange)
	must(t, s.Kube().CoreV1().ConfigMaps(s.Name).Delete(t.Context(), s.Name+"-prod", metav1.DeleteOptions{}))
	s.awaitEvent("prod", "DriftRepairStarted", "ConfigMap")
	s.awaitRuns("1.0.0", "first", "prod")
}

func TestProdIsRepairedWhileDevIsUnhealthy(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.Rules = []string{class("all", "any", "hold", ""), driftPolicy("mode: correct")}
	s.deploy()
	s.Values = "message: second, image: stuck"
	s.apply()
	s.await("prod", status.EarlierWave, "is Progressing")
	s.editMessage("prod")
	s.awaitEvent("prod", "DriftRepairStarted")
	s.awaitRuns("1.0.0", "first", "prod")
	s.expectOrder("dev", "second")
}

func TestExemptObjectsKeepTheirEditsAndTakeGitChanges(t *testing.T) {
	s := newStack(t, "dev")
	exempt := []string{"scratch-1", "labelled", "marked", "flux"}
	commit := func(message string) {
		var manifests string
		for name, metadata := range map[string]string{
			"scratch-1": "", "governed": "", "labelled": "labels: {owner: ops}",
			"marked": "annotations: {argosync.io/drift-detection: disabled}", "flux": "labels: {helm.toolkit.fluxcd.io/driftDetection: disabled}",
		} {
			manifests += fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, %s}, data: {message: %s, owned: git}}\n", name, metadata, message)
		}
		s.commit("app/all.yaml", manifests)
	}
	says := func(name, want string) error { return containsAll(s.field(configMaps, name, "data", "message"), want) }
	commit("first")
	s.Sources, s.SyncPolicy = fmt.Sprintf("source: {repoURL: %q, path: app, targetRevision: main}", s.RepoURL(s.Name)), "automated: {selfHeal: true}"
	s.Rules = []string{driftPolicy(`mode: correct, exclude: [{kind: ConfigMap, name: scratch-*}, {labels: {owner: ops}}],
		ignore: [{kind: ConfigMap, name: governed, jsonPointers: [/data/owned]}]`)}
	s.deploy()

	for _, name := range exempt {
		s.edit(configMaps, s.Name, name, handEdit)
	}
	began := time.Now()
	s.edit(configMaps, s.Name, "governed", `{"data":{"message":"by hand","owned":"cluster"}}`)
	sandboxtest.Eventually(t, func() error { return says("governed", "first") })
	t.Logf("With nothing pending, the edit was repaired after %s.", time.Since(began).Round(time.Second/10))
	for _, name := range exempt {
		must(t, says(name, "by hand"))
	}
	must(t, containsAll(s.field(configMaps, "governed", "data", "owned"), "cluster"))

	commit("second")
	s.notify("dev")
	for _, name := range exempt {
		sandboxtest.Eventually(t, func() error { return says(name, "second") })
	}
}

func TestWarnReportsDriftAndChangesNothing(t *testing.T) {
	s := newStack(t, "dev")
	s.SyncPolicy, s.Rules = "automated: {selfHeal: true}", []string{class("infra", "create", "hold", ""), driftPolicy("mode: warn")}
	s.deploy()
	s.argosync(t, "status", s.Name, "--fail-on-drift")

	s.editMessage("dev")
	const field = `/data/message: "first" -> "by hand"`
	s.await("dev", status.UpToDate, "ConfigMap", "Reported")
	s.awaitEvent("dev", "DriftDetected", "ConfigMap")
	awaitMetric(t, s.agent, "argosync_drifted_objects", s.Name, " 1")
	awaitMetric(t, s.agent, "argosync_pending_applications", s.Name, " 0")
	must(t, containsAll(s.argosync(t, "diff", s.app("dev"), "--drift", "--show-values"), field))
	if r := s.try(t, "status", s.Name, "--fail-on-drift"); r.code != 3 || !strings.Contains(r.stdout, "Drift in "+s.Name+"-dev: ConfigMap") {
		t.Errorf("status gives %+v", r)
	}

	s.Values = "message: second"
	s.apply()
	s.await("dev", status.ManualChange, "ConfigMap", "Reported")
	must(t, containsAll(s.argosync(t, "diff", s.app("dev"), "--drift", "--show-values"), field))
	must(t, s.runs("dev", "1.0.0", "by hand"))
	s.expectOrder("", "drift-repair")
}

func TestHotfixStaysUntilThePauseEnds(t *testing.T) {
	s := newStack(t, "prod")
	s.Rules = []string{class("all", "any", "hold", ""), driftPolicy("mode: correct")}
	s.deploy()
	s.argosync(t, "pause", s.app("prod"), "--for", "2h", "--reason", "incident 7")
	s.await("prod", status.Paused, "by ", "until ", "incident 7")
	s.editMessage("prod")
	s.apply()
	s.await("prod", status.Paused, "ConfigMap", "Reported")
	s.expectOrder("", "drift")

	s.argosync(t, "pause", s.app("prod"), "--for", "3s")
	s.awaitRuns("1.0.0", "first", "prod")
}

func TestRepairBacksOffFromAnotherController(t *testing.T) {
	s := newStack(t, "prod")
	s.Rules = []string{class("all", "any", "hold", ""), driftPolicy("mode: correct")}
	s.deploy()
	sandboxtest.Eventually(t, func() error {
		s.editMessage("prod")
		return s.is("prod", status.UpToDate, "Contested")
	})
	s.awaitEvent("prod", "DriftContested")
	s.expectOrder("prod prod prod", "drift-repair")
}
