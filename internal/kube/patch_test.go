package kube_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

func TestGetAndPatchReturnTheObjectOrTheServersError(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if body, _ := io.ReadAll(r.Body); strings.HasSuffix(r.URL.Path, "/stale") {
			w.WriteHeader(http.StatusConflict)
			_, _ = io.WriteString(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Conflict","message":"it has moved on","code":409}`)
		} else {
			_, _ = fmt.Fprint(w, r.Method, " ", r.URL, " ", r.Header.Get("Content-Type"), " ", string(body))
		}
	}))
	defer server.Close()
	cluster := &kube.Cluster{Core: kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL})}
	patch := func(name string) ([]byte, error) {
		return cluster.Patch(t.Context(), observed.Ref{Name: observed.Name{Namespace: "team", Name: name}, IsSet: true}, types.JSONPatchType, []byte("[]"))
	}
	const want = "PATCH /apis/argoproj.io/v1alpha1/namespaces/team/applicationsets/web?fieldManager=argosync application/json-patch+json []"
	if got, err := patch("web"); string(got) != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	got, err := cluster.Get(t.Context(), observed.Ref{Name: observed.Name{Namespace: "team", Name: "web"}})
	if !strings.HasPrefix(string(got), "GET /apis/argoproj.io/v1alpha1/namespaces/team/applications/web ") || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := patch("stale"); !apierrors.IsConflict(err) || err.Error() != "it has moved on" {
		t.Errorf("got %v", err)
	}
}
