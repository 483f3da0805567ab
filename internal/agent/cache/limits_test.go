package cache

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/dev/measure"
	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// listing is a server that has these replies to lists, by resource, and no other objects.
func listing(t *testing.T, lists map[string]string) *kube.Cluster {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Query().Has("watch") {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		} else if list, has := lists[path.Base(r.URL.Path)]; has {
			_, _ = io.WriteString(w, list)
		} else {
			_, _ = io.WriteString(w, `{"kind":"ConfigMapList","apiVersion":"v1","metadata":{"resourceVersion":"1"},"items":null}`)
		}
	}))
	t.Cleanup(server.Close)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, os.WriteFile(kubeconfig, fmt.Appendf(nil,
		"{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: %q}}]}", server.URL), 0o600))
	return connect(t, kubeconfig)
}

func listOf(items ...string) string {
	return `{"apiVersion":"argoproj.io/v1alpha1","kind":"List","metadata":{"resourceVersion":"1"},"items":[` + strings.Join(items, ",") + `]}`
}

func governedObject(kind, name, spec string) string {
	metadata := fmt.Sprintf(`"metadata":{"name":%q,"namespace":"argocd","resourceVersion":"1","annotations":{%q:%q}}`, name, policy.Annotation, governed)
	if kind == "ApplicationSet" {
		spec = `{"template":{` + metadata + `,"spec":` + spec + `}}`
	}
	return fmt.Sprintf(`{"apiVersion":"argoproj.io/v1alpha1","kind":%q,%s,"spec":%s}`, kind, metadata, spec)
}

func TestAnObjectThatIsTooLargeIsHeldAndStaysGoverned(t *testing.T) {
	dense := `{"source":{"helm":{"valuesObject":{"a":[` + strings.Repeat(`{"":0},`, 200000) + `0]}}}}`
	cluster := listing(t, map[string]string{
		"applicationsets": listOf(governedObject("ApplicationSet", "dense", dense)),
		"applications": listOf(
			governedObject("Application", "dense", dense), governedObject("Application", "small", `{"source":{"chart":"app"}}`),
			governedObject("Application", "sources", `{"sources":[`+strings.Repeat(`{"ref":"a"},`, 100)+`{}]}`),
		),
	})
	var f *Fleet
	measure.AllocatesAtMost(t, 48<<20, func() {
		var err error
		f, err = Watch(t.Context(), cluster, func(...observed.Ref) {})
		must(t, err)
	})
	if len(f.Governed()) != 4 {
		t.Fatalf("governed are %v", f.Governed())
	}
	for _, ref := range f.Governed() {
		view, _ := f.View(ref)
		err := view.PolicyError
		if !ref.IsSet {
			err = view.Members[0].RecordError
		}
		if isHeld := strings.Contains(fmt.Sprint(err), "too large to read"); isHeld == (ref.Name.Name == "small") {
			t.Errorf("%s has the error %v", ref, err)
		}
	}
}

func TestAListThatIsCutAnywhereIsAnError(t *testing.T) {
	whole, lists := listOf(`{"metadata":{"name":"a"}}`, `{"metadata":{"name":"b"}}`), map[string]string{}
	for length := range len(whole) + 1 {
		lists[fmt.Sprint("cut", length)] = whole[:length]
	}
	cluster := listing(t, lists)
	for name, list := range lists {
		resource := kube.Applications
		resource.Resource = name
		_, err := cluster.Collection(resource, "", "").List(t.Context(), metav1.ListOptions{}, func([]byte) error { return nil })
		if (err == nil) != (list == whole) {
			t.Errorf("%s gives %v", list, err)
		}
	}
}
