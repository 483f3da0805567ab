package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// proxiedAgent gives the stack an agent whose calls to Argo CD and to Kubernetes go through the handlers, which may be nil.
func (s *stack) proxiedAgent(argoCD, kubernetes proxyHandler, flags ...string) {
	s.t.Helper()
	api := s.StartProxy(s.t, sandboxtest.Proxy{Handle: argoCD})
	agent := s.ownAgent(append(flags, s.through(kubernetes), "--argocd-plain-text")...)
	agent.Kill()
	agent.Setenv("ARGOCD_SERVER", api.Listener.Addr().String())
	must(s.t, agent.Start())
}

func TestRollbackOutlastsARenderThatFails(t *testing.T) {
	s := newStack(t, "dev")
	s.useValuesRepo()
	s.automateAll()
	var failing atomic.Pointer[string]
	s.proxiedAgent(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if commit := failing.Load(); commit != nil && strings.Contains(r.URL.RawQuery, *commit) && failing.CompareAndSwap(commit, nil) {
			sandboxtest.Fault(http.StatusServiceUnavailable).Serve(w, r, upstream)
			return
		}
		upstream.ServeHTTP(w, r)
	}, nil)
	s.deploy()
	bad := s.commit("values.yaml", "message: bad")
	s.notify("dev")
	s.awaitRuns("1.0.0", "bad", "dev")
	s.await("dev", status.UpToDate)
	s.argosync(t, "rollback", s.app("dev"))
	s.awaitRuns("1.0.0", "first", "dev")
	s.await("dev", status.RolledBack)

	failing.Store(&bad)
	unrelated := s.commit("another-team.yaml", "replicas: 3")
	s.notify("dev")
	sandboxtest.Eventually(t, func() error {
		must(t, s.runs("dev", "1.0.0", "first"))
		return containsAll(fmt.Sprint(s.record("dev").Rejected.Revisions), unrelated)
	})
	s.stays(func() error { return s.runs("dev", "1.0.0", "first") })
	if s.await("dev", status.RolledBack); failing.Load() != nil {
		t.Error("no render has failed")
	}
}

func TestPauseIsNotMissedWhileItsWatchIsDown(t *testing.T) {
	s := newStack(t, "dev")
	var down atomic.Bool
	cut := make(chan struct{})
	s.proxiedAgent(nil, func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		switch isWatch := r.URL.Query().Has("watch"); {
		case r.Method != http.MethodGet || !strings.HasSuffix(r.URL.Path, "/configmaps"):
		case down.Load():
			sandboxtest.Fault(http.StatusTooManyRequests).Serve(w, r, upstream)
			return
		case isWatch:
			r = endedBy(r, cut)
		}
		upstream.ServeHTTP(w, r)
	})
	s.Rules = []string{class("infra", "create, chart_version", "hold", "")}
	s.deploy()
	down.Store(true)
	cut <- struct{}{}
	s.argosync(t, "pause", s.Name)
	s.upgrade("1.1.0")
	sandboxtest.Eventually(t, func() error { return containsAll(s.application("dev").Text("status", "sync", "revision"), "1.1.0") })
	sandboxtest.Consistently(t, 15*time.Second, func() error { return s.runs("dev", "1.0.0", "first") })
	down.Store(false)
	s.await("dev", status.Paused, "1.1.0")
	s.expectOrder("", "1.1.0")
}

func TestWaveWithNoSoakWaitsForAClusterThatStopsAnswering(t *testing.T) {
	t.Parallel()
	w := sharedWorld(t)
	far := w.NewCluster(t)
	s := w.stack(t, "dev", "prod")
	s.Destination = fmt.Sprintf(`name: '{{if eq .env "dev"}}%s{{else}}in-cluster{{end}}'`, far.Name)
	s.SyncPolicy, s.Rules = "syncOptions: [CreateNamespace=true]", []string{class("infra", "create, chart_version", "hold", "")}
	s.deploy()
	s.Rules = []string{class("infra", "create, chart_version", "hold", "approval: true")}
	s.upgrade("1.1.0")
	s.await("prod", status.AwaitingApproval)

	far.CutOff()
	s.argosync(t, "approve", s.Name, "--wave", "prod")
	sandboxtest.Eventually(t, func() error {
		must(t, s.runs("prod", "1.0.0", "first"))
		return s.is("prod", status.EarlierWave, "cluster "+far.Name+" does not answer")
	})
	far.Reconnect()
	s.awaitRuns("1.1.0", "first", "prod")
}

func TestHeldMoveDoesNotShipWithASyncThatIsRunning(t *testing.T) {
	s := newStack(t, "dev")
	s.SyncPolicy = "automated: {prune: true}, retry: {limit: 100, backoff: {duration: 15s, maxDuration: 15s}}"
	s.Rules = []string{class("infra", "create, chart_version", "hold", "")}
	s.deploy()
	uid := s.field(configMaps, s.Name+"-dev", "metadata", "uid")
	// The sync fails for as long as it is to this namespace, and waits to be tried again.
	s.publish("1.1.0", chartWith("job.yaml", `{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {argocd.argoproj.io/hook: PreSync}},
  spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: main, image: '{{ hasSuffix "-new" .Release.Namespace | ternary "migrate" "fail" }}'}]}}}}`))
	s.Version = "1.1.0"
	s.apply()
	s.awaitResult("Retrying attempt", "message")

	s.CreateNamespace(t, s.Name+"-new")
	s.edit(sandbox.ApplicationSets, s.Namespace, s.Name, `{"spec":{"template":{"spec":{"destination":{"namespace":"`+s.Name+`-new"}}}}}`)
	sandboxtest.Eventually(t, func() error {
		moved, err := s.Kube().CoreV1().ConfigMaps(s.Name+"-new").List(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=" + s.Name + "-dev"})
		if must(t, err); len(moved.Items) > 0 || s.field(configMaps, s.Name+"-dev", "metadata", "uid") != uid {
			t.Fatal("the held move has shipped")
		}
		return s.is("dev", status.MixedChange, "destination")
	})
}

func TestAgentWithNoAccountOverwritesNoObjects(t *testing.T) {
	s := newStack(t, "dev")
	must(t, s.ownAgent().SetToken(""))
	s.MustApply(t, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %[1]s-dev, namespace: %[1]s}, data: {message: someone else's}}", s.Name))
	s.Rules = []string{class("infra", "create", "hold", "")}
	s.apply()
	sandboxtest.Eventually(t, func() error {
		must(t, containsAll(s.field(configMaps, s.Name+"-dev", "data", "message"), "someone else's"))
		return s.is("dev", status.UnknownBaseline)
	})
}

// endedBy returns a request that is cancelled by the next value on the channel, or by its closing.
func endedBy(r *http.Request, end <-chan struct{}) *http.Request {
	ctx, cancel := context.WithCancel(r.Context())
	go func() {
		defer cancel()
		select {
		case <-end:
		case <-ctx.Done():
		}
	}()
	return r.WithContext(ctx)
}
