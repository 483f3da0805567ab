package argocd_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

func TestAnApplicationIsReadUpdatedAndRefreshed(t *testing.T) {
	bothWays(t, func(t *testing.T, s *sandboxtest.Sandbox, client *argocd.Client) {
		ctx, name := t.Context(), deploy(t, s)
		_, err := client.GetApplication(ctx, sandbox.Namespace, name+"-none")
		expectError(t, err, argocd.ErrNotFound, name+"-none")

		_, err = client.UpdateApplication(ctx, sandbox.Namespace, name, func(live argocd.Object) (argocd.Object, error) {
			document.Document(live).Set("1.1.0", "spec", "source", "targetRevision")
			return live, nil
		})
		must(t, err)
		must(t, client.RefreshApplication(ctx, sandbox.Namespace, name))
		sandboxtest.Eventually(t, func() error {
			application, err := client.GetApplication(ctx, sandbox.Namespace, name)
			got := document.Document(application)
			if err == nil && (got.Kind() != document.KindApplication || got.Text("status", "sync", "revision") != "1.1.0") {
				return fmt.Errorf("got %s", got.JSON())
			}
			return err
		})
	})
}

func TestManifestsAreOfTheRevisionThatIsAskedFor(t *testing.T) {
	t.Parallel()
	s := sandboxtest.Shared(t)
	client, name := open(t, throughAPI(s)), deploy(t, s)
	for want, revisions := range map[string][]string{"1.0.0": nil, "1.1.0": {"1.1.0"}} {
		manifests, err := client.Manifests(t.Context(), sandbox.Namespace, name, revisions)
		must(t, err)
		isOfVersion := func(object argocd.Object) bool { return document.Document(object).Text("data", "chartVersion") == want }
		if !slices.ContainsFunc(manifests, isOfVersion) {
			t.Errorf("at %v it renders %v", revisions, manifests)
		}
	}
	_, err := client.Manifests(t.Context(), sandbox.Namespace, name, []string{"9.9.9"})
	expectError(t, err, argocd.ErrFailed, "9.9.9")
}

func TestAnEditShowsInTheStreamTheTreeAndTheResources(t *testing.T) {
	t.Parallel()
	s := sandboxtest.Shared(t)
	client, name := open(t, throughAPI(s)), deploy(t, s)
	settings := manifest.Object{Kind: "ConfigMap", Namespace: name, Name: name}
	var streamed sync.Map
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		ended <- client.WatchResourceTree(ctx, sandbox.Namespace, name, func(nodes []argocd.Node) {
			if i := slices.IndexFunc(nodes, func(node argocd.Node) bool { return node.Object == settings }); i >= 0 {
				streamed.Store(nodes[i].ResourceVersion, true)
			}
		}, func() { t.Error("a small tree was skipped") })
	}()

	// The stream has no first message to show that it is open, so the edit is repeated until one is seen.
	var versions []string
	sandboxtest.Eventually(t, func() error {
		if slices.ContainsFunc(versions, func(version string) bool { _, seen := streamed.Load(version); return seen }) {
			return nil
		}
		patch := fmt.Appendf(nil, `{"data": {"message": "edit %d"}}`, len(versions))
		edited, err := s.Kube().CoreV1().ConfigMaps(name).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		must(t, err)
		versions = append(versions, edited.ResourceVersion)
		return fmt.Errorf("the stream has shown none of %d edits", len(versions))
	})
	stop()
	expectError(t, <-ended, argocd.ErrUnreachable, "ended the stream")

	nodes, err := client.ResourceTree(t.Context(), sandbox.Namespace, name)
	must(t, err)
	if !slices.ContainsFunc(nodes, func(node argocd.Node) bool { return node.Kind == "Deployment" && node.Status == "Healthy" }) {
		t.Errorf("the tree is %+v", nodes)
	}
	sandboxtest.Eventually(t, func() error {
		resources, err := client.ManagedResources(t.Context(), sandbox.Namespace, name)
		must(t, err)
		for r := range resources {
			live, desired := r.Live.Text("data", "message"), r.Desired.Text("data", "message")
			if r.Object == settings && r.Modified && strings.HasPrefix(live, "edit") && !strings.HasPrefix(desired, "edit") {
				return nil
			}
		}
		return errors.New("the ConfigMap is not reported as edited")
	})
}
