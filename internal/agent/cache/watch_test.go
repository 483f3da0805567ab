package cache

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

func TestMain(m *testing.M) { sandboxtest.Main(m) }

func connect(t *testing.T, kubeconfig string) *kube.Cluster {
	t.Helper()
	cluster, err := kube.Connect(kube.Options{Kubeconfig: kubeconfig, Namespace: sandbox.AgentNamespace, ArgoCDNamespace: sandbox.Namespace})
	must(t, err)
	return cluster
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWatchFollowsTheCluster(t *testing.T) {
	s, name := sandboxtest.Shared(t), sandboxtest.Name(t)
	s.CreateNamespace(t, sandbox.AgentNamespace)
	ctx, cluster, ref := t.Context(), connect(t, s.Kubeconfig()), observed.Ref{Name: nameOf(name), IsSet: true}
	applySet := func(elements string) {
		s.MustApply(t, fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: %[1]s}
spec:
  generators: [{list: {elements: %[2]s}}]
  template:
    metadata: {name: "%[1]s-{{env}}", annotations: {%[3]s: %[4]q}}
    spec:
      project: default
      source: {repoURL: %[5]q, chart: none, targetRevision: 1.0.0}
      destination: {server: %[6]q, namespace: %[1]s}
`, name, elements, policy.Annotation, governed, s.ChartURL(), sandbox.InCluster))
	}
	applySet("[{env: dev}]")

	var announced sync.Map
	f, err := Watch(ctx, cluster, func(refs ...observed.Ref) {
		for _, ref := range refs {
			announced.Store(ref, true)
		}
	})
	must(t, err)
	if view, found := f.View(ref); !found || view.Policy == nil || !slices.Contains(f.Governed(), ref) {
		t.Fatalf("the first listing has %+v", view)
	}
	// await expects a change to be announced for a target, and to show in the view.
	await := func(what string, target observed.Ref, change func(), shows func(View) bool) {
		t.Helper()
		announced.Clear()
		change()
		sandboxtest.Eventually(t, func() error {
			_, wasAnnounced := announced.Load(target)
			if view, _ := f.View(ref); !wasAnnounced || !shows(view) {
				return fmt.Errorf("%s: announced is %t, and the view is %+v", what, wasAnnounced, view)
			}
			return nil
		})
	}

	prod := nameOf(name + "-prod")
	await("another Application", ref, func() { applySet("[{env: prod}]") }, func(view View) bool {
		return len(view.Members) == 1 && view.Members[0].Name == prod
	})
	await("a record", ref, func() {
		_, err := store.In(cluster).SaveRecord(ctx, prod, record.Record{Syncs: record.Syncs{UID: "stored"}}.Encode(), nil)
		must(t, err)
	}, func(view View) bool { return view.Members[0].Record.UID == "stored" })
	await("a pause", store.Everything, func() {
		must(t, store.In(cluster).EditCommands(ctx, ref, func(commands *record.Commands) { commands.Pause = &record.Pause{Stamp: record.Stamp{Reason: "lunch"}} }))
	}, func(view View) bool { return view.Commands.Pause != nil && view.Commands.Pause.Reason == "lunch" })
	await("a sync window", store.Everything, func() {
		s.MustApply(t, `{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: `+name+`},
  spec: {syncWindows: [{kind: deny, schedule: "0 0 * * *", duration: 1h, applications: ["*"]}]}}`)
	}, func(view View) bool { return len(view.Windows[name]) == 1 })
	await("a deletion", ref, func() {
		must(t, cluster.Dynamic.Resource(kube.ApplicationSets).Namespace(ref.Name.Namespace).Delete(ctx, name, metav1.DeleteOptions{}))
	}, func(view View) bool { return view.Meta == nil })
}

func TestWatchSaysWhatItMayNotList(t *testing.T) {
	s, name := sandboxtest.Shared(t), sandboxtest.Name(t)
	s.MustApply(t, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: "+name+"}}")
	kubeconfig, err := s.ServiceAccountKubeconfig(t.Context(), sandbox.Namespace, name)
	must(t, err)
	_, err = Watch(t.Context(), connect(t, kubeconfig), func(...observed.Ref) {})
	if !apierrors.IsForbidden(err) || !strings.HasPrefix(err.Error(), "list ") {
		t.Errorf("got %v", err)
	}
}
