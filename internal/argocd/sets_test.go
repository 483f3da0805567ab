package argocd_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// setOf generates an Application for each environment, and syncs none.
func setOf(t *testing.T, s *sandboxtest.Sandbox, name string, environments ...string) document.Document {
	t.Helper()
	set, problems := document.Parse(fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: %[1]s, namespace: argocd}
spec:
  generators: [{list: {elements: [{env: %[2]s}]}}]
  template:
    metadata: {name: "%[1]s-{{env}}"}
    spec:
      project: default
      source: {repoURL: %[3]q, chart: none, targetRevision: 1.0.0}
      destination: {server: %[4]q, namespace: %[1]s}
`, name, strings.Join(environments, "}, {env: "), s.ChartURL(), sandbox.InCluster))
	must(t, problems.Err())
	return set
}

func namesOf(objects []argocd.Object) []string {
	var names []string
	for _, object := range objects {
		names = append(names, document.Document(object).Name())
	}
	return names
}

func TestASetFromCreationToDeletion(t *testing.T) {
	bothWays(t, func(t *testing.T, s *sandboxtest.Sandbox, client *argocd.Client) {
		ctx, name := t.Context(), sandboxtest.Name(t)
		awaitApplications := func(want ...string) {
			t.Helper()
			sandboxtest.Eventually(t, func() error {
				applications, err := client.SetApplications(ctx, sandbox.Namespace, name)
				if got := namesOf(applications); err == nil && !slices.Equal(got, want) {
					return fmt.Errorf("the set has %v, want %v", got, want)
				}
				return err
			})
		}

		_, err := client.DryRunSet(ctx, setOf(t, s, name, "dev"))
		must(t, err)
		_, err = client.GetSet(ctx, "", name)
		expectError(t, err, argocd.ErrNotFound, name)

		created, err := client.CreateSet(ctx, setOf(t, s, name, "dev"))
		must(t, err)
		if !document.Document(created).IsSet() {
			t.Errorf("it is stored as %v", created)
		}
		awaitApplications(name + "-dev")
		_, err = client.CreateSet(ctx, setOf(t, s, name, "other"))
		expectError(t, err, argocd.ErrExists, "already exists")

		_, err = client.UpdateSet(ctx, sandbox.Namespace, name, func(argocd.Object) (argocd.Object, error) {
			return setOf(t, s, name, "dev", "prod"), nil
		})
		must(t, err)
		awaitApplications(name+"-dev", name+"-prod")
		sets, err := client.ListSets(ctx, sandbox.Namespace)
		must(t, err)
		if !slices.Contains(namesOf(sets), name) {
			t.Errorf("the sets are %v", namesOf(sets))
		}

		must(t, client.DeleteSet(ctx, "", name))
		awaitApplications()
	})
}

func TestAnUpdateThroughKubernetesKeepsAWriteThatGotInFirst(t *testing.T) {
	t.Parallel()
	s, name := sandboxtest.Shared(t), sandboxtest.Name(t)
	client := open(t, throughKubernetes(s))
	_, err := client.CreateSet(t.Context(), setOf(t, s, name, "dev"))
	must(t, err)
	label := func(key string, meanwhile func()) document.Document {
		stored, err := client.UpdateSet(t.Context(), "", name, func(live argocd.Object) (argocd.Object, error) {
			meanwhile()
			document.Document(live).Set("yes", "metadata", "labels", key)
			return live, nil
		})
		must(t, err)
		return stored
	}
	stored := label("ours", sync.OnceFunc(func() { label("theirs", func() {}) }))
	if got := fmt.Sprint(stored.TextMap("metadata", "labels")); got != "map[ours:yes theirs:yes]" {
		t.Errorf("the labels are %s", got)
	}
}

func TestOnlyTheAPIGenerates(t *testing.T) {
	bothWays(t, func(t *testing.T, s *sandboxtest.Sandbox, client *argocd.Client) {
		name := sandboxtest.Name(t)
		applications, err := client.Generate(t.Context(), setOf(t, s, name, "dev", "prod"))
		if client.Core() {
			expectError(t, err, argocd.ErrNeedsAPIServer, "core")
		} else if got := namesOf(applications); err != nil || !slices.Equal(got, []string{name + "-dev", name + "-prod"}) {
			t.Errorf("got %v and %v", got, err)
		}
	})
}
