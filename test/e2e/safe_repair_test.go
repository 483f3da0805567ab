package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

var namespaces = corev1.SchemeGroupVersion.WithResource("namespaces")

// runKubectl runs the real program in the stack's namespace, since its field managers are what tells a person's edit.
func (s *stack) runKubectl(input string, args ...string) {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), filepath.Join(s.BinDir(), "kubectl"), append([]string{"--namespace", s.Name, "--cache-dir", filepath.Join(s.Dir(), "kubectl-cache")}, args...)...)
	cmd.Env, cmd.Stdin = s.Env(), strings.NewReader(input)
	if r := run(s.t, cmd); r.code != 0 {
		s.t.Fatalf("kubectl %s: %s", strings.Join(args, " "), r.stderr)
	}
}

// awaitDrift waits until prod has a drifted object of that name, with the parts in its action, fields or message.
func (s *stack) awaitDrift(kind, name string, parts ...string) {
	s.t.Helper()
	sandboxtest.Eventually(s.t, func() error {
		report := s.status("prod")
		for _, d := range report.Drift {
			if d.Kind == kind && d.Name == name {
				return containsAll(fmt.Sprint(d.Action, d.Fields, d.Message), parts...)
			}
		}
		return fmt.Errorf("%s %s has not drifted: %+v", kind, name, report)
	})
}

func TestRepairDeletesNothingAndRunsNoJobAgain(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		syncPolicy, annotation string
		autoSync               bool
	}{
		"annotated": {annotation: "Force=true,Replace=true"},
		"option":    {annotation: "Force=true", syncPolicy: "syncOptions: [Replace=true]"},
		"auto-sync": {annotation: "Force=true,Replace=true", syncPolicy: "automated: {prune: true}", autoSync: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := usualStack(t, "prod")
			if s.SyncPolicy = c.syncPolicy; c.autoSync {
				s.Rules = s.Rules[1:]
			}
			s.publish("1.0.0", chartWith("job.yaml", fmt.Sprintf(jobTemplate, fmt.Sprintf("argocd.argoproj.io/sync-options: %q", c.annotation), "")))
			s.apply()
			sandboxtest.Eventually(t, func() error { return containsAll(s.field(jobs, "seed", "status", "succeeded"), "1") })
			s.WaitHealthy(t, s.app("prod"))
			if !c.autoSync || s.application("prod").Get("spec", "syncPolicy", "automated", "selfHeal") == nil {
				s.await("prod", status.UpToDate, "DriftUnchecked:false")
			}
			uid := s.field(jobs, "seed", "metadata", "uid")

			s.edit(jobs, s.Name, "seed", `{"metadata":{"labels":{"run":"by-hand"}}}`)
			s.editMessage("prod")
			s.awaitRuns("1.0.0", "first", "prod")
			must(t, containsAll(s.field(jobs, "seed", "metadata", "uid"), uid))
			s.awaitDrift("Job", "seed", "Reported", "/metadata/labels/run", "would delete it")

			s.runKubectl("", "delete", "job", "seed")
			s.awaitDrift("Job", "seed", "Reported", "would run it again")
			s.editMessage("prod")
			s.awaitRuns("1.0.0", "first", "prod")
			if s.expectOrder("", "drift-repair", `"kind":"Job"`); s.jobRuns() != 1 {
				t.Errorf("the Job ran %d times", s.jobRuns())
			}
		})
	}
}

// killDuringRepair has the agent repair prod from its snapshot, and kills it before it has put the earlier result back.
func (s *stack) killDuringRepair(agent *sandbox.Agent) {
	s.t.Helper()
	s.refuseWrites("has(object.status.operationState) && !has(object.operation) && has(oldObject.status.operationState) && "+
		"has(oldObject.status.operationState.operation.sync.manifests) && !has(object.status.operationState.operation.sync.manifests)", func() {
		s.editMessage("prod")
		s.awaitRuns("1.0.0", "first", "prod")
		sandboxtest.Eventually(s.t, func() error {
			return containsAll(string(s.application("prod").JSON()), `"requiresPruning":true`)
		})
		agent.Kill()
	})
}

func (s *stack) restart(agent *sandbox.Agent) {
	s.t.Helper()
	must(s.t, s.Kube().CoordinationV1().Leases(sandbox.AgentNamespace).Delete(s.t.Context(), "argosync-agent-"+s.Name, metav1.DeleteOptions{}))
	must(s.t, agent.Start())
}

// awaitNoRepairResult waits until Argo CD compares prod with its sources again.
func (s *stack) awaitNoRepairResult() {
	s.t.Helper()
	sandboxtest.Eventually(s.t, func() error {
		if status := s.application("prod").Object("status").JSON(); bytes.Contains(status, []byte("requiresPruning")) || bytes.Contains(status, []byte(`"manifests"`)) {
			return fmt.Errorf("the repair's result is still there: %+v", s.status("prod"))
		}
		return nil
	})
}

func TestRepairsResultIsPutBackAfterItsTargetHasLeft(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]func(*stack){
		"rules":      func(s *stack) { s.Rules = nil },
		"standalone": func(s *stack) { s.Rules = nil },
		"shard":      func(s *stack) { s.Labels = ownShardLabel + ": nobody" },
	} {
		t.Run(name, func(t *testing.T) {
			s := usualStack(t, "prod")
			s.Rules[0] = ruleOf("RolloutClass", "first", "changes: [create]")
			if s.Standalone = name == "standalone"; !s.Standalone {
				s.Annotations = "team: web" // Kubernetes refuses an apply that leaves a template's annotations empty.
			}
			agent := s.ownAgent()
			s.deploy()
			deployed := s.application("prod").Get("status", "operationState")
			s.killDuringRepair(agent)
			leave(s)
			s.apply()
			s.restart(agent)
			s.awaitNoRepairResult()
			if now := s.application("prod").Get("status", "operationState"); !document.Equal(now, deployed) {
				t.Errorf("the last result is %v, and that of the last sync was %v", now, deployed)
			}
		})
	}
}

func TestAutoSyncGetsPastARepairWhoseAgentNeverReturns(t *testing.T) {
	t.Parallel()
	for name, syncPolicy := range map[string]string{"pruning": "automated: {prune: true}", "keeping": "automated: {}"} {
		t.Run(name, func(t *testing.T) {
			s := usualStack(t, "prod")
			s.SyncPolicy, s.Annotations = syncPolicy, "team: web"
			agent := s.ownAgent()
			s.deploy()
			uid := s.field(deployments, s.Name+"-prod", "metadata", "uid")
			// Every agent cleans up after a repair once the rules are gone, and the shared one must not.
			s.refuseWrites("has(oldObject.status.operationState) && has(oldObject.status.operationState.operation.sync.manifests)", func() {
				s.editMessage("prod")
				sandboxtest.Eventually(t, func() error {
					return containsAll(string(s.application("prod").JSON()), `"requiresPruning":true`)
				})
				agent.Kill()
				s.Rules = nil
				s.apply()
				s.awaitNoRepairResult()
			})
			s.WaitHealthy(t, s.app("prod"))
			s.commit("values.yaml", "message: later")
			s.notify("prod")
			s.awaitRuns("1.0.0", "later", "prod")
			must(t, containsAll(s.field(deployments, s.Name+"-prod", "metadata", "uid"), uid))
			if list, err := s.Kube().CoreV1().ConfigMaps(s.Name).List(t.Context(), metav1.ListOptions{}); err != nil || len(list.Items) != 1 {
				t.Errorf("the ConfigMaps are %v, %v", list, err)
			}
		})
	}
}

func TestDeletedNamespaceReturnsAsItWasDeployed(t *testing.T) {
	t.Parallel()
	const plain, labelled = "syncOptions: [CreateNamespace=true]", "syncOptions: [CreateNamespace=true], managedNamespaceMetadata: {labels: {tier: %s}}"
	for name, c := range map[string]struct{ deployed, held, tier string }{
		"plain":    {plain, plain, ""},
		"labelled": {fmt.Sprintf(labelled, "one"), fmt.Sprintf(labelled, "one"), "one"},
		"held":     {fmt.Sprintf(labelled, "one"), fmt.Sprintf(labelled, "two"), "one"},
	} {
		t.Run(name, func(t *testing.T) {
			s := usualStack(t, "prod")
			s.SyncPolicy = c.deployed
			s.deploy()
			uid := sandboxtest.Field(s.Get(t, namespaces, "/"+s.Name), "metadata", "uid")
			s.SyncPolicy = c.held
			s.apply()
			s.holdCommit()
			if c.held != c.deployed {
				s.await("prod", status.ManualChange, "managedNamespaceMetadata")
			}

			must(t, s.Kube().CoreV1().Namespaces().Delete(t.Context(), s.Name, metav1.DeleteOptions{}))
			sandboxtest.Eventually(t, func() error {
				if now := sandboxtest.Field(s.Get(t, namespaces, "/"+s.Name), "metadata", "uid"); now == "" || now == uid {
					return fmt.Errorf("the namespace is not back: %+v", s.status("prod"))
				}
				return nil
			})
			s.awaitRuns("1.0.0", "first", "prod")
			sandboxtest.Eventually(t, func() error {
				return containsAll(s.field(deployments, s.Name+"-prod", "spec", "template"), "message:first")
			})
			s.awaitQuiet("prod")
			s.awaitNoRepairResult()
			s.await("prod", status.ManualChange)
			namespace := s.Get(t, namespaces, "/"+s.Name)
			if tier := namespace.GetLabels()["tier"]; tier != c.tier || strings.Contains(fmt.Sprint(namespace.GetLabels(), namespace.GetAnnotations()), s.Name+"-prod") {
				t.Errorf("the namespace has %v and %v", namespace.GetLabels(), namespace.GetAnnotations())
			}
			s.expectOrder("prod", "rollout")
		})
	}
}

func TestFieldsThatAPersonAddsAreReportedAndLeft(t *testing.T) {
	t.Parallel()
	for name, syncPolicy := range map[string]string{"client": "", "server": "syncOptions: [ServerSideApply=true]"} {
		t.Run(name, func(t *testing.T) {
			s := usualStack(t, "prod")
			s.SyncPolicy = syncPolicy
			s.publish("1.0.0", chartWith("marker.yaml", marker("one")))
			s.deploy()
			app, deployment := s.Name+"-prod", "deployment/"+s.Name+"-prod"
			s.runKubectl("", "rollout", "restart", deployment)
			s.runKubectl("", "annotate", deployment, "sidecar=injected", "--field-manager=a-controller")
			s.runKubectl("", "set", "env", deployment, "DEBUG=1")
			s.runKubectl("", "label", deployment, "team=ops")
			s.runKubectl("", "patch", deployment, "-p", `{"spec":{"template":{"spec":{"containers":[{"name":"app","ports":[{"containerPort":9000}]}]}}}}`)
			s.runKubectl("", "patch", "configmap", app, "-p", `{"data":{"extra":"1"}}`)
			exported := document.Document(s.Get(t, configMaps, s.Name+"/"+app+"-marker").Object).WithoutServerFields()
			exported.Set("1", "data", "applied")
			s.runKubectl(string(exported.JSON()), "apply", "-f", "-")

			const container = "/spec/template/spec/containers/0"
			s.awaitDrift("Deployment", app, "Reported", "[/metadata/labels/team "+container+"/env/0 "+container+"/ports/0]", "starts no repair")
			s.awaitDrift("ConfigMap", app, "Reported", "[/data/extra]")
			s.awaitDrift("ConfigMap", app+"-marker", "Reported", "[/data/applied]")
			must(t, containsAll(s.argosync(t, "diff", s.app("prod"), "--drift", "--show-values"), "DEBUG"))
			s.expectOrder("", "drift-repair")

			// A repair of another field leaves them.
			s.editMessage("prod")
			s.awaitRuns("1.0.0", "first", "prod")
			must(t, containsAll(s.field(configMaps, app, "data", "extra"), "1"))

			s.runKubectl("", "set", "env", deployment, "DEBUG-")
			s.runKubectl("", "label", deployment, "team-")
			s.runKubectl("", "patch", deployment, "--type=json", "-p", `[{"op":"remove","path":"`+container+`/ports"}]`)
			s.runKubectl("", "patch", "configmap", app, "-p", `{"data":{"extra":null}}`)
			s.runKubectl("", "patch", "configmap", app+"-marker", "-p", `{"data":{"applied":null}}`)
			s.await("prod", status.UpToDate, "Drift:[] DriftUnchecked:false")
			s.expectOrder("prod", "drift-repair")
		})
	}
}

func (s *stack) password() string {
	text, _ := base64.StdEncoding.DecodeString(s.field(secrets, "password", "data", "password"))
	return string(text)
}

func secretWith(password string) map[string]string {
	return chartWith("secret.yaml", strings.Replace(secretTemplate, realPassword, password, 1))
}

// awaitPassword waits until the Secret is repaired or reported, and checks that it has one of the values.
func (s *stack) awaitPassword(edited string, allowed ...string) {
	s.t.Helper()
	sandboxtest.Eventually(s.t, func() error {
		if drift := s.status("prod").Drift; s.password() == edited && (len(drift) == 0 || drift[0].Action != status.DriftReported) {
			return fmt.Errorf("the Secret is neither repaired nor reported: %+v", s.status("prod"))
		}
		return nil
	})
	if now := s.password(); !slices.Contains(allowed, now) {
		s.t.Errorf("the Secret has none of the %d values that it may have: %+v", len(allowed), s.status("prod"))
	}
}

func TestRepairNeverGivesARandomSecretNewValues(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		syncPolicy       string
		deleted, expired bool
	}{
		"deleted":     {deleted: true, expired: true},
		"server-side": {syncPolicy: "syncOptions: [ServerSideApply=true]", expired: true},
		"cached":      {},
	} {
		t.Run(name, func(t *testing.T) {
			s := usualStack(t, "prod")
			// With no ref source, a sync applies the render that Argo CD compares with, on every release.
			s.Sources, s.SyncPolicy = "", c.syncPolicy
			s.publish("1.0.0", secretWith(`"{{ randAlphaNum 20 }}"`))
			s.deploy()
			s.WaitHealthy(t, s.app("prod"))
			deployed, edited := s.password(), ""

			if c.expired {
				must(t, s.ExpireRenders(t.Context(), s.Name+"-prod"))
			}
			if c.deleted {
				must(t, s.Kube().CoreV1().Secrets(s.Name).Delete(t.Context(), "password", metav1.DeleteOptions{}))
			} else {
				edited = handPassword
				s.edit(secrets, s.Name, "password", fmt.Sprintf(`{"stringData":{"password":%q}}`, edited))
			}
			s.awaitPassword(edited, edited, deployed)
		})
	}
}

func TestSecretWithFixedValuesIsRepaired(t *testing.T) {
	s := usualStack(t, "prod")
	s.publish("1.0.0", secretWith(realPassword))
	s.deploy()
	s.edit(secrets, s.Name, "password", fmt.Sprintf(`{"stringData":{"password":%q}}`, handPassword))
	s.awaitPassword(handPassword, realPassword)
	s.awaitQuiet("prod")
	s.WaitHealthy(t, s.app("prod"))

	// The repair has had it rendered a second time, which shows that its values are not random.
	must(t, s.Kube().CoreV1().Secrets(s.Name).Delete(t.Context(), "password", metav1.DeleteOptions{}))
	if s.Release() == "2.14" || s.Release() == "3.1" {
		s.awaitDrift("Secret", "password", "Reported", "before 3.6")
		return
	}
	s.awaitPassword("", realPassword)
}

func TestRepairNeverAppliesARepublishedChart(t *testing.T) {
	s := usualStack(t, "prod")
	s.publish("1.0.0", secretWith("one"))
	s.deploy()
	s.holdCommit()
	s.publish("1.0.0", secretWith("two"))
	// A hard refresh of any Application makes Argo CD fetch the chart again for all.
	s.MustApply(t, fmt.Sprintf(`---
{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: other-%[1]s, namespace: %[2]s}, spec: {project: default,
  destination: {server: %[3]q, namespace: other-%[1]s}, source: {repoURL: %[4]q, chart: %[1]s, targetRevision: 1.0.0}}}`, s.Name, s.Namespace, sandbox.InCluster, s.ChartURL()))
	s.HardRefresh(t, "other-"+s.Name)

	s.edit(secrets, s.Name, "password", fmt.Sprintf(`{"stringData":{"password":%q}}`, handPassword))
	s.awaitPassword(handPassword, handPassword, "one")
}
