package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func soakingClass(soak string) string {
	return strings.Replace(class("infra", "create, chart_version", "hold", ""), "{env: dev}", "{env: dev}, soak: "+soak, 1)
}

// setReady does to an Application's pods what a readiness probe would.
func (s *stack) setReady(env string, ready corev1.ConditionStatus) {
	s.t.Helper()
	pods := s.Kube().CoreV1().Pods(s.Name)
	list, err := pods.List(s.t.Context(), metav1.ListOptions{LabelSelector: "app=" + s.Name + "-" + env})
	must(s.t, err)
	for _, pod := range list.Items {
		patch := fmt.Sprintf(`{"status":{"conditions":[{"type":"Ready","status":%q}]}}`, ready)
		_, err := pods.Patch(s.t.Context(), pod.Name, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{}, "status")
		must(s.t, err)
	}
}

func (s *stack) awaitHealth(env, health string) {
	s.t.Helper()
	sandboxtest.Eventually(s.t, func() error { return containsAll(s.application(env).Text("status", "health", "status"), health) })
}

// expectSoakSince checks that prod's sync of the version came a whole soak after the moment.
func (s *stack) expectSoakSince(moment time.Time, soak time.Duration, version string) {
	s.t.Helper()
	s.awaitRuns(version, "first", "prod")
	if soaked := s.timeline.matching(version)[1].requestedAt.Sub(moment); soaked < soak {
		s.t.Errorf("prod was synced after %s of a soak of %s", soaked, soak)
	}
}

func TestPodThatFlapsStartsTheSoakAgain(t *testing.T) {
	t.Parallel()
	for name, agentSeesIt := range map[string]bool{"seen": true, "while no agent runs": false} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t, "dev", "prod")
			agent := s.ownAgent("--lease-duration=4s")
			s.Rules = []string{class("infra", "create, chart_version", "hold", "")}
			s.deploy()
			const soak = 30 * time.Second
			s.Rules = []string{soakingClass(soak.String())}
			s.upgrade("1.1.0")
			s.await("prod", status.Soaking)
			sandboxtest.Consistently(t, 10*time.Second, func() error { return s.runs("prod", "1.0.0", "first") })

			if !agentSeesIt {
				agent.Kill()
			}
			s.setReady("dev", corev1.ConditionFalse)
			s.awaitHealth("dev", "Progressing")
			recovered := time.Now()
			s.setReady("dev", corev1.ConditionTrue)
			s.awaitHealth("dev", "Healthy")
			if !agentSeesIt {
				must(t, agent.Start())
			}
			s.await("prod", status.Soaking, "it has started again, because "+s.Name+"-dev was")
			s.expectSoakSince(recovered, soak, "1.1.0")
		})
	}
}

func TestSoakWaitsForAClusterThatStopsAnswering(t *testing.T) {
	t.Parallel()
	for name, cut := range map[string]func(*sandbox.Cluster){"silent": (*sandbox.Cluster).CutOff, "refusing": (*sandbox.Cluster).Refuse} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := sharedWorld(t)
			far := w.NewCluster(t)
			s := w.stack(t, "dev", "prod")
			s.Destination = fmt.Sprintf(`name: '{{if eq .env "dev"}}%s{{else}}in-cluster{{end}}'`, far.Name)
			s.SyncPolicy, s.Rules = "syncOptions: [CreateNamespace=true]", []string{class("infra", "create, chart_version", "hold", "")}
			s.deploy()
			const soak = 20 * time.Second
			s.Rules = []string{soakingClass(soak.String())}
			s.upgrade("1.1.0")
			s.await("prod", status.Soaking)
			live, err := far.Kube().CoreV1().ConfigMaps(s.Name).Get(t.Context(), s.Name+"-dev", metav1.GetOptions{})
			must(t, err)
			must(t, containsAll(live.Data["chartVersion"], "1.1.0"))

			cut(far)
			soakEnd := time.Now().Add(soak)
			s.await("dev", status.ClusterUnreachable, "cluster "+far.Name+" does not answer")
			s.await("prod", status.EarlierWave, s.Name+"-dev", "cluster "+far.Name+" does not answer")
			awaitMetric(t, s.agent, "argosync_stalled_applications", s.Name, " 1")
			sandboxtest.Consistently(t, time.Until(soakEnd), func() error { return s.runs("prod", "1.0.0", "first") })
			t.Log(s.argosync(t, "status", s.Name))

			back := time.Now()
			far.Reconnect()
			s.expectSoakSince(back, soak, "1.1.0")
		})
	}
}
