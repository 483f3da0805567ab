package doctor

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func TestEachTargetNeedsExactlyOneAgent(t *testing.T) {
	a, b := shard("a", "team=a", true), shard("b", "team=b", true)
	for name, c := range map[string]struct {
		agents []kube.Agent
		inPod  bool
		want   []string
	}{
		"none":               {nil, false, []string{"fault: no agent has run", "fault: no running agent governs a, b"}},
		"two shards":         {[]kube.Agent{a, b}, false, []string{"ok: team=a", "ok: team=b", "ok: exactly one agent"}},
		"a gap":              {[]kube.Agent{a}, false, []string{"ok: team=a", "fault: no running agent governs b"}},
		"an overlap":         {[]kube.Agent{a, shard("", "", true)}, false, []string{"ok: team=a", "ok: is led by a-pod", "fault: several shards govern a,"}},
		"a dead shard":       {[]kube.Agent{a, shard("b", "team=b", false)}, false, []string{"ok: team=a", "fault: logs deploy/argosync-agent-b", "fault: governs b"}},
		"a retired agent":    {[]kube.Agent{a, b, shard("", "", false)}, false, []string{"ok: team=a", "ok: team=b", "warning: delete lease", "ok: exactly one"}},
		"in a shard's Pod":   {[]kube.Agent{a}, true, []string{"ok: team=a", "notChecked: whether another shard governs b"}},
		"a Pod with no lead": {nil, true, []string{"fault: there is no Lease argosync-agent-a"}},
	} {
		t.Run(name, func(t *testing.T) {
			e := &examination{leases: leases{agents: c.agents, partial: c.inPod}}
			e.fleet.governed = []*target{targetWith("a", nil), targetWith("b", nil)}
			if c.inPod {
				e.InPod, e.Shard = true, "a"
			}
			expect(t, append(e.judgeLeaders(), e.judgeCoverage()...), c.want...)
		})
	}
}

func TestATargetThatAnotherNamespaceHasClaimedIsAFault(t *testing.T) {
	all := []kube.Agent{shard("", "", true)}
	for name, c := range map[string]struct {
		agents []kube.Agent
		// claims has the namespaces of those on the targets a and b.
		claims [2]string
		want   []string
	}{
		"no claims":                {all, [2]string{}, nil},
		"its own":                  {all, [2]string{"here", "here"}, nil},
		"one of another's":         {all, [2]string{"here", "old"}, []string{"fault: argosync resume b --take-over -n here"}},
		"two of another's":         {all, [2]string{"old", "old"}, []string{"fault: the agent in namespace old governs a, b, so the one in namespace here"}},
		"two others":               {all, [2]string{"y", "x"}, []string{"fault: namespace x governs b,", "fault: namespace y governs a,"}},
		"one that it leaves alone": {[]kube.Agent{shard("a", "team=a", true)}, [2]string{"here", "old"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			e := &examination{leases: leases{agents: c.agents}}
			e.Cluster.Namespace, e.fleet.governed = "here", []*target{targetWith("a", nil), targetWith("b", nil)}
			for i, namespace := range c.claims {
				e.fleet.governed[i].StatusText = status.Status{Version: status.Version, Claim: status.Claim{Namespace: namespace}}.Encode()
			}
			expect(t, e.judgeClaims(), c.want...)
		})
	}
}

func TestWhyAPodDoesNotRun(t *testing.T) {
	for state, want := range map[string]string{
		"containerStatuses: [{state: {running: {}}, lastState: {terminated: {reason: OOMKilled}}}]":                         "",
		"containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]":                                              "",
		"containerStatuses: [{state: {waiting: {reason: ImagePullBackOff}}}]":                                               "ImagePullBackOff",
		"containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {reason: OOMKilled}}}]": "OOMKilled",
		"conditions: [{type: PodScheduled, reason: Unschedulable}]":                                                         "Unschedulable",
	} {
		var pod corev1.Pod
		if err := yaml.UnmarshalStrict([]byte(state), &pod.Status); err != nil {
			t.Fatal(err)
		}
		if got := troubleOf(pod); got != want {
			t.Errorf("%s: got %q", state, got)
		}
	}
}

func TestPodsThatCannotBeListedAreNotTakenForRunning(t *testing.T) {
	for code, want := range map[int][]string{http.StatusForbidden: nil, http.StatusServiceUnavailable: {"notChecked: whether the agent's Pods run"}} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }))
		t.Cleanup(server.Close)
		e := &examination{cluster: &kube.Cluster{Core: kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL})}}
		e.Timeout = time.Minute
		expect(t, e.checkPods(t.Context()), want...)
	}
}
