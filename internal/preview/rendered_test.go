package preview_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
)

const plainApplication = `
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://git.example.com/web", path: web, kustomize: {}}
  destination: {name: in-cluster, namespace: web}
`

func TestReferencesAreHeldAgainstTheRenderedManifests(t *testing.T) {
	result := compiled(t, plainApplication, ruleOf("ResourceDependency", "r", "resource: Deployment/api, requires: [Job/migrate]"))
	unpatched := compiled(t, plainApplication).Document
	for _, test := range []struct {
		application document.Document
		// objects are Kind/name/wave.
		objects, want string
	}{
		{unpatched, "Deployment/api/ Job/migrate/", ""},
		{unpatched, "Deployment/dev-api/ Job/dev-migrate-5f7k/", ""},
		{result.Document, "Deployment/api/1 Job/migrate/0", ""},
		{unpatched, "Deployment/api/ Job/migrat/", `rules[0]: Dangling reference. In Application web: Deployment api requires Job/migrate, and the manifests have no such object. Did you mean "Job/migrat"?`},
		{unpatched, "Deployment/api/ Job/migrate/-5", "Hand-written wave is overridden. In Application web, Job migrate has wave -5"},
		{result.Document, "Deployment/api-v2/ Job/migrate/0", "Dependency is not enforced"},
	} {
		var manifests []document.Document
		for object := range strings.FieldsSeq(test.objects) {
			parts := strings.Split(object, "/")
			manifest := document.Document{"kind": parts[0]}
			manifest.Set(parts[1], "metadata", "name")
			manifest.Set(parts[2], "metadata", "annotations", "argocd.argoproj.io/sync-wave")
			manifests = append(manifests, manifest)
		}
		if problems := preview.CheckRendered(result, test.application, manifests); len(problems) != min(len(test.want), 1) || !strings.Contains(fmt.Sprint(problems), test.want) {
			t.Errorf("%s gives %v, want %s", test.objects, problems, test.want)
		}
	}
}
