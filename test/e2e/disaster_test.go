package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/doctor"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

const (
	// backupSelector is the one that the operating guide gives.
	backupSelector = "app.kubernetes.io/managed-by=argosync"
	ledgerSelector = "argosync.io/holds=ledger"
)

// stackWithAgent is chartStack with an agent that the test may kill.
func stackWithAgent(t *testing.T, envs ...string) (*stack, *sandbox.Agent) {
	t.Helper()
	s := newStack(t, envs...)
	agent := s.ownAgent()
	s.Rules = []string{chartClass()}
	s.deploy()
	return s, agent
}

// stored lists the agent's ConfigMaps that match the selector, without those of other tests.
func (s *stack) stored(selector string) []unstructured.Unstructured {
	s.t.Helper()
	list, err := s.Dynamic().Resource(configMaps).Namespace(sandbox.AgentNamespace).List(s.t.Context(), metav1.ListOptions{LabelSelector: selector})
	must(s.t, err)
	return slices.DeleteFunc(list.Items, func(item unstructured.Unstructured) bool { return !strings.Contains(item.GetName(), s.Name) })
}

func (s *stack) ledger() *unstructured.Unstructured {
	s.t.Helper()
	found := s.stored(ledgerSelector)
	if len(found) != 1 {
		s.t.Fatalf("the set has %d ledgers", len(found))
	}
	return &found[0]
}

// lose deletes the stack's ConfigMaps that match the selector. An empty one matches all.
func (s *stack) lose(selector string) {
	s.t.Helper()
	for _, item := range s.stored(selector) {
		// Kubernetes itself deletes a snapshot with its record.
		if err := s.Kube().CoreV1().ConfigMaps(sandbox.AgentNamespace).Delete(s.t.Context(), item.GetName(), metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
			must(s.t, err)
		}
	}
}

// restore creates objects as a backup tool does: with their annotations and status, and with new UIDs and no owners.
func (s *stack) restore(saved ...unstructured.Unstructured) {
	s.t.Helper()
	for _, object := range saved {
		for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "ownerReferences"} {
			unstructured.RemoveNestedField(object.Object, "metadata", field)
		}
		resource := object.GroupVersionKind().GroupVersion().WithResource(strings.ToLower(object.GetKind()) + "s")
		_, err := s.Dynamic().Resource(resource).Namespace(object.GetNamespace()).Create(s.t.Context(), &object, metav1.CreateOptions{})
		must(s.t, err)
	}
}

// recreate deletes the set and its Applications and restores them from their manifests, the set last and after a call of beforeSet.
// It touches nothing that they have deployed.
func (s *stack) recreate(beforeSet func()) {
	s.t.Helper()
	set, applications := s.ApplicationSet(s.t, s.Name), s.ApplicationsOf(s.t, s.Name)
	orphan := metav1.DeletePropagationOrphan
	must(s.t, s.Dynamic().Resource(sandbox.ApplicationSets).Namespace(s.Namespace).Delete(s.t.Context(), s.Name, metav1.DeleteOptions{PropagationPolicy: &orphan}))
	sandboxtest.Eventually(s.t, func() error {
		if s.ApplicationSet(s.t, s.Name) != nil {
			return errors.New("the set still exists")
		}
		return nil
	})
	for _, application := range applications {
		s.edit(sandbox.Applications, s.Namespace, application.GetName(), `{"metadata": {"finalizers": null}}`)
		must(s.t, s.Dynamic().Resource(sandbox.Applications).Namespace(s.Namespace).Delete(s.t.Context(), application.GetName(), metav1.DeleteOptions{}))
	}
	for _, application := range applications {
		s.restore(*application)
	}
	beforeSet()
	s.restore(*set)
}

// rejectAndPause rolls 1.1.0 back, and leaves 1.2.0 waiting behind a pause.
func (s *stack) rejectAndPause() {
	s.t.Helper()
	s.rollOut("1.1.0")
	s.rollBack()
	s.argosync(s.t, "pause", s.Name, "--reason", "year end")
	s.upgrade("1.2.0")
	s.awaitAll(status.Paused, "1.2.0")
}

// expectPauseAndRejection checks that what rejectAndPause did still holds, and that nothing else does.
func (s *stack) expectPauseAndRejection(still func() error) {
	s.t.Helper()
	// Only a status that names the new version is surely not from before.
	s.upgrade("1.3.0")
	s.settles(still, "dev", status.Paused, "year end", "1.3.0")
	s.Version = "1.1.0"
	s.apply()
	s.awaitCompared("1.1.0")
	must(s.t, containsAll(s.argosync(s.t, "resume", s.Name), "Ended the pause"))
	s.settles(still, "dev", status.RolledBack, "1.1.0")
	s.rollOut("1.4.0")
}

func TestRestoreWithNewUIDsKeepsAPauseAndARejection(t *testing.T) {
	t.Parallel()
	t.Run("while the agent is down", func(t *testing.T) {
		s, agent := stackWithAgent(t, "dev", "prod")
		s.rejectAndPause()
		still := s.syncsNothing()
		agent.Kill()
		s.recreate(func() {})
		s.restart(agent)
		s.expectPauseAndRejection(still)
	})
	t.Run("while it runs", func(t *testing.T) {
		s := chartStack(t, "dev")
		s.rejectAndPause()
		still := s.syncsNothing()
		s.recreate(func() { s.settles(still, "dev", status.UnreadablePolicy, "Restore that set") })
		s.expectPauseAndRejection(still)

		t.Log("A set that is destroyed starts afresh")
		s.argosync(t, "pause", s.Name)
		s.await("dev", status.Paused)
		s.destroy()
		s.Version = "1.1.0"
		s.deploy()
		must(t, s.runs("dev", "1.1.0", "first"))
	})
}

func TestCurrentBackupOfTheAgentsConfigMapsLosesNothing(t *testing.T) {
	s, agent := stackWithAgent(t, "dev", "prod")
	s.rejectAndPause()
	still := s.syncsNothing()
	agent.Kill()
	backup, history := s.stored(backupSelector), s.argosync(t, "history", s.Name, "-o", "json")
	s.lose("")
	s.restore(backup...)
	if now := s.argosync(t, "history", s.Name, "-o", "json"); now != history {
		t.Errorf("the history was\n%s\nand is\n%s", history, now)
	}
	s.restart(agent)
	s.expectPauseAndRejection(still)
}

func TestOutdatedBackupOfTheAgentsConfigMapsHoldsTheSet(t *testing.T) {
	s, agent := stackWithAgent(t, "dev", "prod")
	s.rollOut("1.1.0")
	backup := s.stored(backupSelector)
	s.rollBack()

	still := s.syncsNothing()
	agent.Kill()
	s.lose("")
	s.restore(backup...)
	s.restart(agent)
	s.settles(still, "dev", status.MemoryLost, "argosync resume")
	s.upgrade("1.2.0")
	s.awaitCompared("1.2.0")
	s.settles(still, "prod", status.MemoryLost)

	s.argosync(t, "resume", s.Name)
	s.awaitRuns("1.2.0", "first", s.Envs...)
	s.expectWaves("1.2.0")
}

func TestLostRecordsShipNoHeldMoveOfNamespace(t *testing.T) {
	t.Parallel()
	for name, selector := range map[string]string{"only the records": "argosync.io/holds=record", "everything": ""} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t, "dev")
			agent := s.ownAgent()
			s.SyncPolicy, s.Rules = "automated: {prune: true}", []string{chartClass()}
			s.deploy()
			s.MovedTo = s.Name + "-moved"
			s.CreateNamespace(t, s.MovedTo)
			s.apply()
			s.await("dev", status.ManualChange)
			s.upgrade("1.1.0")
			s.await("dev", status.MixedChange)

			isIntact, still := s.follow(deployments, s.Name, s.Name+"-dev"), s.syncsNothing()
			held := func() error { return errors.Join(isIntact(), still()) }
			agent.Kill()
			s.lose(selector)
			s.restart(agent)
			s.settles(held, "dev", status.MemoryLost, "argosync resume")

			s.argosync(t, "resume", s.Name)
			s.awaitWhile(held, s.hasLeft("dev", status.MemoryLost))
			s.awaitWhile(held, func() error { return containsAll(fmt.Sprint(s.status("dev").State), "Held") })
			s.stays(held)
		})
	}
}

func TestDamagedLedgerHoldsItsSetUntilItIsDeletedAndResumed(t *testing.T) {
	s := chartStack(t, "dev", "prod")
	ledger := s.ledger()
	for _, field := range []string{"data", "binaryData"} {
		values, _, _ := unstructured.NestedStringMap(ledger.Object, field)
		for key := range values {
			// The text is valid Base64 too.
			s.edit(configMaps, sandbox.AgentNamespace, ledger.GetName(), fmt.Sprintf(`{%q: {%q: "damaged0"}}`, field, key))
		}
	}
	still := s.syncsNothing()
	s.awaitAll(status.UnreadableRecord, ledger.GetName())
	s.upgrade("1.1.0")
	s.awaitCompared("1.1.0")
	s.settles(still, "dev", status.UnreadableRecord, ledger.GetName())

	s.lose(ledgerSelector)
	s.settles(still, "dev", status.MemoryLost, "argosync resume")
	s.argosync(t, "resume", s.Name)
	s.awaitRuns("1.1.0", "first", s.Envs...)
	s.expectWaves("1.1.0")
}

func TestLedgerThatCannotBeStoredHoldsItsSet(t *testing.T) {
	s, agent := stackWithAgent(t, "dev", "prod")
	name := s.ledger().GetName()
	s.edit(configMaps, sandbox.AgentNamespace, name, `{"immutable": true}`)
	still := s.syncsNothing()
	s.upgrade("1.1.0")
	s.awaitCompared("1.1.0")
	s.settles(still, "dev", status.WriteFailed, name, "immutable")

	// Only a copy can be mutable again.
	agent.Kill()
	ledger := s.ledger()
	delete(ledger.Object, "immutable")
	s.lose(ledgerSelector)
	s.restore(*ledger)
	s.restart(agent)
	s.awaitRuns("1.1.0", "first", s.Envs...)
	s.expectWaves("1.1.0")
}

// agentIn starts one more agent for the stack, which keeps its records in another namespace.
func (s *stack) agentIn(namespace string) *sandbox.Agent {
	s.t.Helper()
	s.CreateNamespace(s.t, namespace)
	rbac := s.Kube().RbacV1()
	role, err := rbac.Roles(sandbox.AgentNamespace).Get(s.t.Context(), "argosync-agent", metav1.GetOptions{})
	must(s.t, err)
	binding, err := rbac.RoleBindings(sandbox.AgentNamespace).Get(s.t.Context(), role.Name, metav1.GetOptions{})
	must(s.t, err)
	role.ObjectMeta, binding.ObjectMeta = metav1.ObjectMeta{Name: role.Name}, metav1.ObjectMeta{Name: binding.Name}
	_, err = rbac.Roles(namespace).Create(s.t.Context(), role, metav1.CreateOptions{})
	must(s.t, err)
	_, err = rbac.RoleBindings(namespace).Create(s.t.Context(), binding, metav1.CreateOptions{})
	must(s.t, err)
	return s.ownAgent("--namespace=" + namespace)
}

func (s *stack) isWarnedOfAnotherAgent() error {
	events, err := s.Kube().CoreV1().Events(s.Namespace).List(s.t.Context(), metav1.ListOptions{FieldSelector: "type=Warning,reason=GovernedElsewhere"})
	must(s.t, err)
	if !slices.ContainsFunc(events.Items, func(event corev1.Event) bool { return strings.HasPrefix(event.InvolvedObject.Name, s.Name) }) {
		return errors.New("no Event says that the set is governed elsewhere")
	}
	return nil
}

func TestSecondAgentLeavesASetAloneUntilItTakesOver(t *testing.T) {
	s, first := stackWithAgent(t, "dev", "prod")
	s.argosync(t, "pause", s.Name)
	s.awaitAll(status.Paused)
	s.upgrade("1.1.0")
	s.awaitAll(status.Paused, "1.1.0")

	still, other := s.syncsNothing(), s.Name+"-agent"
	second := s.agentIn(other)
	s.awaitWhile(still, s.isWarnedOfAnotherAgent)
	s.stays(func() error { return errors.Join(still(), s.is("dev", status.Paused)) })
	must(t, second.Err())

	// A set loses its annotations to `kubectl replace`.
	first.Kill()
	s.edit(sandbox.ApplicationSets, s.Namespace, s.Name, fmt.Sprintf(`{"metadata":{"annotations":{%q:null}}}`, policy.StatusAnnotation))
	s.stays(func() error { return errors.Join(still(), s.is("dev", status.Paused)) })
	must(t, first.Start())

	var report doctor.Report
	printed := s.try(t, "doctor", "-n", other, "-o", "json")
	must(t, json.Unmarshal([]byte(printed.stdout), &report))
	isReported := slices.ContainsFunc(report.Results, func(r doctor.Result) bool {
		return r.Outcome == doctor.Fault && strings.Contains(r.Message+r.Fix, "--take-over")
	})
	if !isReported || printed.code != 3 {
		t.Errorf("the doctor does not report the other agent: %+v", printed)
	}
	for _, command := range []string{"pause", "resume", "retry", "rollback"} {
		s.expectExit(1, "--take-over", command, s.Name, "-n", other)
	}
	must(t, still())

	s.argosync(t, "resume", s.Name, "--take-over", "-n", other)
	s.settles(still, "dev", status.MemoryLost, "argosync resume")
	s.argosync(t, "resume", s.Name, "-n", other)
	s.awaitRuns("1.1.0", "first", s.Envs...)
	s.awaitAll(status.UpToDate)
	s.expectWaves("1.1.0")
	s.expectExit(1, other, "pause", s.Name)
	must(t, containsAll(s.try(t, "history", s.Name).stderr, "is not here", other))
	s.argosync(t, "pause", s.Name, "-n", other)
	s.awaitAll(status.Paused)
}
