package e2e

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// holdValues deploys the stack, and leaves a values change waiting for a fault to let through.
func (s *stack) holdValues(more ...string) {
	s.t.Helper()
	s.Rules = append([]string{class("infra", "create, chart_version", "split", `maxUpdate: "1"`)}, more...)
	s.deploy()
	s.Values = "message: held"
	s.apply()
	s.awaitAll(status.ManualChange)
}

// expectRollout waits for the chart, and checks that no held change has shipped, no wave was jumped and no sync doubled.
func (s *stack) expectRollout(version string) {
	s.t.Helper()
	s.awaitRuns(version, "first", s.Envs...)
	s.awaitAll(status.ManualChange)
	s.expectWaves(version)
	s.expectOrder("", "held")
}

func terms(t *testing.T, agent *sandbox.Agent) int {
	t.Helper()
	log, err := os.ReadFile(agent.Log)
	must(t, err)
	return strings.Count(string(log), "msg=Watching")
}

func awaitTerm(t *testing.T, agent *sandbox.Agent, term int) {
	t.Helper()
	sandboxtest.Eventually(t, func() error {
		if terms(t, agent) < term {
			return errors.Join(errors.New("the agent does not lead"), agent.Err())
		}
		return nil
	})
}

func TestAgentIsKilledAtRandomPoints(t *testing.T) {
	s := newStack(t, "dev", "staging", "prod1", "prod2")
	agent := s.ownAgent()
	s.holdValues()

	const kills = 20
	random, minor := rand.New(rand.NewPCG(1, 0)), 0
	for range kills {
		version := fmt.Sprintf("1.%d.0", minor)
		if s.runs("prod1", version, "first") == nil && s.runs("prod2", version, "first") == nil {
			minor++
			s.upgrade(fmt.Sprintf("1.%d.0", minor))
		}
		time.Sleep(time.Duration(random.IntN(1500)) * time.Millisecond) // The point is that this waits for nothing.
		agent.Kill()
		// The dead process's Lease would only make the test longer.
		must(t, s.Kube().CoordinationV1().Leases(sandbox.AgentNamespace).Delete(t.Context(), "argosync-agent-"+s.Name, metav1.DeleteOptions{}))
		term := terms(t, agent) + 1
		must(t, agent.Start())
		awaitTerm(t, agent, term)
	}
	s.expectRollout(s.Version)
	for earlier := 1; earlier < minor; earlier++ {
		s.expectWaves(fmt.Sprintf("1.%d.0", earlier))
	}
	t.Logf("%d kills over %d rollouts.", kills, minor)
}

func TestStandbyFinishesTheLeadersRollout(t *testing.T) {
	s := newStack(t, "dev", "staging", "prod")
	leader := s.ownAgent()
	awaitTerm(t, leader, 1)
	standby := s.ownAgent()
	s.holdValues()
	awaitMetric(t, leader, "argosync_leader 1")
	awaitMetric(t, leader, "argosync_heartbeat_timestamp_seconds", "e+09")
	awaitMetric(t, standby, "argosync_leader 0")
	for _, probe := range []string{"/healthz", "/readyz"} {
		_, err := standby.Get(t.Context(), probe)
		must(t, err)
	}

	s.upgrade("1.1.0")
	s.awaitRuns("1.1.0", "first", "dev")
	leader.Kill()
	s.expectRollout("1.1.0")
	awaitMetric(t, standby, "argosync_leader 1")
}

func TestRolloutOutlastsOutages(t *testing.T) {
	t.Parallel()
	// Without its cache, the API server can resume the timeline's watch after a restart.
	w := newWorld(t, sandboxtest.New(t, sandbox.Options{Flags: map[sandbox.Component][]string{sandbox.KubeAPIServer: {"--watch-cache=false"}}}))
	w.agent = w.startAgent(t)
	s := w.stack(t, "dev", "prod")
	s.SyncPolicy = "retry: {limit: 200, backoff: {duration: 1s, maxDuration: 2s}}"
	s.holdValues(driftPolicy("mode: correct"))

	for i, component := range []sandbox.Component{sandbox.APIServer, sandbox.RepoServer, sandbox.KubeAPIServer} {
		version := fmt.Sprintf("1.%d.0", i+1)
		s.upgrade(version)
		sandboxtest.Eventually(t, func() error { return containsAll(s.timeline.order("rollout", version), "dev") })
		must(t, s.StopComponent(component))
		switch component {
		case sandbox.APIServer:
			s.expectRollout(version) // A rollout does not need it.
			s.await("prod", status.ManualChange, "Argo CD does not answer")
		case sandbox.RepoServer:
			s.refreshUntil("prod", "Unknown")
			s.await("prod", status.ComparisonFailed)
		default:
			awaitMetric(t, s.agent, "argosync_leader 0")
		}
		must(t, s.StartComponent(t.Context(), component))
		if component == sandbox.RepoServer { // Argo CD would look again within its three minutes.
			s.refreshUntil("dev", "OutOfSync")
			s.refreshUntil("prod", "OutOfSync")
		}
		s.expectRollout(version)
	}

	must(t, s.StopComponent(sandbox.ApplicationController))
	s.upgrade("1.4.0")
	s.await("dev", status.Refreshing, "check its application controller")
	must(t, s.StartComponent(t.Context(), sandbox.ApplicationController))
	s.expectRollout("1.4.0")
}

// refreshUntil keeps asking, since one request can be swallowed by another, or meet a connection that is not back yet.
func (s *stack) refreshUntil(env, syncStatus string) {
	s.t.Helper()
	sandboxtest.Eventually(s.t, func() error {
		application := s.application(env)
		err := containsAll(application.Text("status", "sync", "status"), syncStatus)
		if err != nil && application.Annotation(document.RefreshAnnotation) == "" {
			s.edit(sandbox.Applications, s.Namespace, s.Name+"-"+env, fmt.Sprintf(`{"metadata":{"annotations":{%q:"hard"}}}`, document.RefreshAnnotation))
		}
		return err
	})
}

func TestExpiredTokenIsReportedAndReplaced(t *testing.T) {
	s := newStack(t, "dev", "prod")
	agent := s.ownAgent()
	s.holdValues(driftPolicy("mode: correct"))
	brief, err := s.AgentToken(t.Context(), time.Second)
	must(t, err)
	must(t, agent.SetToken(brief))
	s.await("prod", status.ManualChange, "Argo CD does not answer", "token")
	s.upgrade("1.1.0")
	s.expectRollout("1.1.0")

	s.editMessage("prod")
	lasting, err := s.AgentToken(t.Context(), 0)
	must(t, err)
	must(t, agent.SetToken(lasting))
	s.awaitEvent("prod", "DriftRepairStarted")
	s.expectRollout("1.1.0")
	log, err := os.ReadFile(agent.Log)
	must(t, err)
	if text := string(log) + s.timeline.String(); strings.Contains(text, brief) || strings.Contains(text, lasting) {
		t.Error("a token was printed")
	}
}

func TestLostAndDamagedRecordsHoldTheSetAndAreRebuilt(t *testing.T) {
	s := newStack(t, "dev", "staging", "prod")
	s.holdValues()
	s.upgrade("1.1.0")
	sandboxtest.Eventually(t, func() error { return containsAll(s.timeline.order("1.1.0"), "dev") })
	must(t, s.Kube().CoreV1().ConfigMaps(sandbox.AgentNamespace).Delete(t.Context(), s.recordName("dev"), metav1.DeleteOptions{}))
	s.edit(configMaps, sandbox.AgentNamespace, s.recordName("staging"), `{"data":{"record":"{\"version\":1,\"baseline\":7"}}`)
	s.edit(configMaps, sandbox.AgentNamespace, s.recordName("prod"), `{"data":null}`)
	s.await("prod", status.MemoryLost, "argosync resume")
	s.stays(func() error { return s.is("prod", status.MemoryLost) })
	s.argosync(t, "resume", s.Name)
	s.expectRollout("1.1.0")
}

func TestFormatsFromTheFutureHoldOnlyTheirOwn(t *testing.T) {
	future := newStack(t, "dev")
	other := future.stack(t, "dev", "prod")
	future.holdValues()
	other.holdValues()

	future.PublishAppChart(t, future.Name, "1.1.0")
	future.edit(sandbox.ApplicationSets, future.Namespace, future.Name,
		`{"spec":{"template":{"metadata":{"annotations":{"argosync.io/policy":"{\"version\":2}"}},"spec":{"source":{"targetRevision":"1.1.0"}}}}}`)
	future.await("dev", status.UnreadablePolicy, "version 2")
	other.upgrade("1.1.0")
	other.expectRollout("1.1.0")

	const newer = `{"version":4,"new":"field"}`
	future.edit(configMaps, sandbox.AgentNamespace, future.recordName("dev"), fmt.Sprintf(`{"data":{"record":%q}}`, newer))
	stored := future.recordText("dev")
	future.Version = "1.1.0"
	future.apply()
	future.await("dev", status.UnreadableRecord, "upgrade argosync")
	future.expectOrder("", "1.1.0")
	if now := future.recordText("dev"); now != newer || stored != newer {
		t.Errorf("the newer record has become %s", now)
	}

	must(t, future.Kube().CoreV1().ConfigMaps(sandbox.AgentNamespace).Delete(t.Context(), future.recordName("dev"), metav1.DeleteOptions{}))
	future.settles(future.keepsOut("1.1.0", "dev"), "dev", status.MemoryLost, "argosync resume")
	future.argosync(t, "resume", future.Name)
	future.expectRollout("1.1.0")
}

const refuseSyncs = `---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: %[1]s}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [argoproj.io], apiVersions: ["*"], operations: [UPDATE], resources: [applications], resourceNames: [%[1]s-dev]}]},
  validations: [{expression: "!has(object.operation)", message: no syncs today}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: %[1]s}, spec: {policyName: %[1]s, validationActions: [Deny]}}`

func TestRefusedSyncIsReported(t *testing.T) {
	s := newStack(t, "dev")
	s.holdValues()
	s.MustApply(t, fmt.Sprintf(refuseSyncs, s.Name))
	sandboxtest.Eventually(t, func() error { // The API server loads a policy a moment later.
		trial := metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}
		_, err := s.Dynamic().Resource(sandbox.Applications).Namespace(s.Namespace).Patch(t.Context(), s.Name+"-dev", types.MergePatchType, []byte(`{"operation":{"sync":{}}}`), trial)
		return containsAll(fmt.Sprint(err), "no syncs today")
	})
	s.upgrade("1.1.0")
	s.await("dev", status.WriteFailed, "no syncs today")
	must(t, s.Kube().AdmissionregistrationV1().ValidatingAdmissionPolicyBindings().Delete(t.Context(), s.Name, metav1.DeleteOptions{}))
	s.expectRollout("1.1.0")
}
