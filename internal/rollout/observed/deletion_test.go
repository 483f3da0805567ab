package observed_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

func deletionOf(t *testing.T, format string, args ...any) *observed.Deletion {
	t.Helper()
	object := parse(t, format, args...)
	return observed.ApplicationOf(object).DeletionOf(object)
}

// The messages are those of Argo CD 2.14 and 3.6.
func TestOnlyAnUnknownClusterIsGone(t *testing.T) {
	const notFound = `rpc error: code = NotFound desc = cluster "https://eu3" not found`
	for condition, want := range map[string]string{
		"InvalidSpecError there are no clusters with this name: eu3":                                    "gone blind",
		"InvalidSpecError unable to find destination server: there are no clusters with this name: eu3": "gone blind",
		"InvalidSpecError unable to find destination server: there are no clusters with this URL: eu3":  "gone blind",
		"InvalidSpecError cluster 'https://eu3' has not been configured":                                "gone blind",
		`InvalidSpecError error getting cluster by server "https://eu3": ` + notFound:                   "gone blind",
		"UnknownError error getting cluster: " + notFound:                                               "gone blind",

		"InvalidSpecError there are 2 clusters with the same name: [https://a https://b]":   "blind",
		`InvalidSpecError error getting cluster by name "eu3": context deadline exceeded`:   "blind",
		"InvalidSpecError Application referencing project shop which does not exist":        "blind",
		"ComparisonError Failed to load live state: dial tcp: connect: connection refused":  "blind",
		`ComparisonError Failed to load target state: helm says that cluster "a" not found`: "",
		"SyncError there are no clusters with this name: eu3":                               "",
	} {
		kind, message, _ := strings.Cut(condition, " ")
		d := deletionOf(t, "status: {conditions: [{type: %s, message: %q}]}", kind, message)
		if got := strings.Join(strings.Fields(wordIf(d.ClusterIsGone, "gone")+" "+wordIf(d.IsBlind, "blind")), " "); got != want {
			t.Errorf("%s: got %q, want %q", condition, got, want)
		}
	}
}

func TestADeletionHasNoHooksAndNamesWhatStopsIt(t *testing.T) {
	const application = `metadata: {annotations: {%s}}, status: {conditions: [{type: DeletionError, message: forbidden}], resources: [
		{kind: Service, name: web}, {kind: Job, name: migrate, hook: true}, {kind: Namespace, name: shop, requiresDeletionConfirmation: true}]}`
	service, namespace := manifest.Object{Kind: "Service", Name: "web"}, manifest.Object{Kind: "Namespace", Name: "shop"}
	for annotations, unconfirmed := range map[string]manifest.Object{"": namespace, "argocd.argoproj.io/deletion-approved: now": {}} {
		d := deletionOf(t, application, annotations)
		if !slices.Equal(d.Objects, []manifest.Object{service, namespace}) || d.Unconfirmed != unconfirmed || d.Error != "forbidden" {
			t.Errorf("with the annotations {%s}: %+v", annotations, d)
		}
	}
}

func TestFinalizersOfADeletion(t *testing.T) {
	const argo = "-finalizer.argocd.argoproj.io"
	// Each is whether it cascades, what is left without hooks, and what without Argo CD.
	for finalizers, want := range map[string]string{
		"":                        "false [] []",
		"resources*, mine":        "true [resources* mine] [mine]",
		"resources*/background":   "true [resources*/background] []",
		"pre-delete*, resources*": "true [resources*] []",
		"post-delete*, post-delete*/cleanup, mine": "false [mine] [mine]",
	} {
		d := deletionOf(t, "metadata: {finalizers: [%s]}", strings.ReplaceAll(finalizers, "*", argo))
		if got := strings.ReplaceAll(fmt.Sprint(d.Cascades(), d.WithoutHooks(), d.WithoutArgoCD()), argo, "*"); got != want {
			t.Errorf("%s: got %s, want %s", finalizers, got, want)
		}
	}
}
