package sandboxtest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
)

// Application returns an Application, or nil if there is none. Here and in the
// other helpers, a name outside Argo CD's namespace is written "namespace/name".
func (s *Sandbox) Application(t testing.TB, name string) *unstructured.Unstructured {
	t.Helper()
	return s.Get(t, sandbox.Applications, name)
}

// ApplicationSet returns an ApplicationSet, or nil if there is none.
func (s *Sandbox) ApplicationSet(t testing.TB, name string) *unstructured.Unstructured {
	t.Helper()
	return s.Get(t, sandbox.ApplicationSets, name)
}

// Get returns a namespaced object straight from Kubernetes, or nil if there is none.
func (s *Sandbox) Get(t testing.TB, resource schema.GroupVersionResource, name string) *unstructured.Unstructured {
	t.Helper()
	namespace, name := splitName(name)
	object, err := s.Dynamic().Resource(resource).Namespace(namespace).Get(callContext(t), name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil {
		t.Fatalf("get %s %s/%s: %v", resource.Resource, namespace, name, err)
	}
	return object
}

// ApplicationsOf returns the Applications that a set owns, in order of name.
func (s *Sandbox) ApplicationsOf(t testing.TB, set string) []*unstructured.Unstructured {
	t.Helper()
	namespace, set := splitName(set)
	list, err := s.Dynamic().Resource(sandbox.Applications).Namespace(namespace).List(callContext(t), metav1.ListOptions{})
	if err != nil {
		t.Fatalf("list the Applications in %s: %v", namespace, err)
	}
	isSet := func(owner metav1.OwnerReference) bool { return owner.Kind == "ApplicationSet" && owner.Name == set }
	var owned []*unstructured.Unstructured
	for i := range list.Items {
		if app := &list.Items[i]; slices.ContainsFunc(app.GetOwnerReferences(), isSet) {
			owned = append(owned, app)
		}
	}
	return owned
}

// Field returns the value at a path as text, or "" if the object or the field is missing.
func Field(object *unstructured.Unstructured, path ...string) string {
	if object == nil {
		return ""
	}
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

// MustApply is Apply, and fails the test on an error.
func (s *Sandbox) MustApply(t testing.TB, manifests string) {
	t.Helper()
	if err := s.Apply(callContext(t), manifests); err != nil {
		t.Fatal(err)
	}
}

// MustCommit is Commit, and fails the test on an error.
func (s *Sandbox) MustCommit(t testing.TB, repo string, files map[string]string, remove ...string) sandbox.Commit {
	t.Helper()
	commit, err := s.Commit(callContext(t), repo, files, remove...)
	if err != nil {
		t.Fatal(err)
	}
	return commit
}

// CreateNamespace makes sure that a namespace exists.
func (s *Sandbox) CreateNamespace(t testing.TB, name string) {
	t.Helper()
	s.MustApply(t, fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %q}}", name))
}

func splitName(qualified string) (namespace, name string) {
	if namespace, name, ok := strings.Cut(qualified, "/"); ok {
		return namespace, name
	}
	return sandbox.Namespace, qualified
}

// callContext bounds one call. Unlike t.Context, it works in a cleanup function too.
func callContext(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	t.Cleanup(cancel)
	return ctx
}
