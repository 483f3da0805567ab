package modules

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
)

const platformConfig = `
module "policy" {
  source       = "./standard-policy"
  environments = [{ name = "dev" }, { name = "prod" }]
}

module "shop" {
  source              = "./self-service"
  name                = %[1]q
  repo_url            = %[2]q
  rules               = module.policy.rules
  deletion_protection = false
  environments = {
    dev  = { namespace = "%[1]s-dev" }
    prod = { namespace = "%[1]s-prod", cluster = "in-cluster" }
  }
}
`

// platform is a self-service set. Its name is also its repository's and its project's.
type platform struct {
	*sandboxtest.Sandbox
	name string
}

func TestSelfService(t *testing.T) {
	t.Parallel()
	p := platform{sandboxtest.Shared(t), "shop-" + strings.Split(sandboxtest.Name(t), "-")[1]}
	agent, err := p.StartAgent(t.Context(), installCLI(t), "--shard="+p.name)
	must(t, err)
	t.Cleanup(agent.Kill)
	p.CreateNamespace(t, p.name+"-dev")
	p.CreateNamespace(t, p.name+"-prod")
	p.MustCommit(t, p.name, map[string]string{"README.md": "No app yet.\n"})
	w := newRoot(t, p.Sandbox, fmt.Sprintf(platformConfig, p.name, p.RepoURL(p.name)))
	w.run(t, "apply", "-auto-approve")

	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"apps deploy in dependency order", p.deployInOrder},
		{"bad files get nothing and stop nobody", p.refuseBadFiles},
		{"a manifest cannot leave the namespaces", p.refuseOtherNamespace},
	} {
		if !t.Run(step.name, step.run) {
			t.Fatalf("the agent's log is %s", agent.Log)
		}
	}
	w.run(t, "plan", "-detailed-exitcode")
	w.run(t, "destroy", "-auto-approve")
	if p.Get(t, configMaps, p.name+"-dev/api") != nil || p.Get(t, sandbox.AppProjects, p.name) != nil {
		t.Error("destroy has left an app's object or the project")
	}
}

var configMaps = corev1.SchemeGroupVersion.WithResource("configmaps")

// The database takes some seconds to start, so an API that did not wait for it would be first.
const slowDatabase = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: "db:slow"}]}
`

func (p platform) deployInOrder(t *testing.T) {
	p.commit(t, "api", map[string]string{
		"apps/api.yaml":                   example(t, "self-service", "For developers", "yaml"),
		"services/api/dev/settings.yaml":  configMap("api", ""),
		"services/api/prod/settings.yaml": configMap("api", ""),
	})
	sandboxtest.Eventually(t, func() error {
		return p.reports(t, "api-dev", "requires Application "+p.name+"-db-dev", "metadata", "annotations", policy.StatusAnnotation)
	})
	p.commit(t, "db", map[string]string{
		"apps/db.yaml":        "name: db\npath: services/db\nenvironments: [dev, prod]\n",
		"services/db/db.yaml": slowDatabase,
	})
	p.WaitHealthy(t, p.name+"-api-dev", p.name+"-api-prod")

	for _, environment := range []string{"dev", "prod"} {
		namespace := p.name + "-" + environment
		db, err := p.Kube().AppsV1().Deployments(namespace).Get(t.Context(), "db", metav1.GetOptions{})
		must(t, err)
		api := p.Get(t, configMaps, namespace+"/api")
		if lag := api.GetCreationTimestamp().Sub(db.CreationTimestamp.Time); lag < 4*time.Second {
			t.Errorf("in %s, the API came %s after the database, which cannot have been ready", environment, lag)
		}
	}
}

// badFiles has the text after a valid name and path, and the reason that the developer is given.
var badFiles = map[string]struct{ text, reason string }{
	"project":     {"environments: [dev]\nproject: default", `remove "project"`},
	"namespace":   {"environments: [dev]\nnamespace: kube-system", `remove "namespace"`},
	"repository":  {"environments: [dev]\nrepoURL: http://127.0.0.1/other.git", `remove "repoURL"`},
	"environment": {"environments: [qa]", `"qa" is not an environment: choose from dev, prod`},
	"scalar":      {"environments: dev", "environments must be a list"},
	"hole":        {"environments: [dev, null, {a: b}]", "is not an environment"},
	"braces":      {`environments: ["{{ fail 1 }}\u0085\"}]"]`, `"{{ fail 1 }}\u0085\"}]" is not an environment`},
	"comma":       {"environments: [dev]\ndependsOn: ['db,argocd/other']", "in dependsOn is not the name of another app"},
	"itself":      {"environments: [dev]\ndependsOn: [itself]", "in dependsOn is not the name of another app"},
	"needs":       {"environments: [dev]\ndependsOn: db", "dependsOn must be a list"},
}

func (p platform) refuseBadFiles(t *testing.T) {
	files := map[string]string{
		// This app is deployed, and must stay so.
		"apps/db.yaml":        "name: db\npath: services/db\nenvironment: dev\n",
		"apps/empty.yaml":     "",
		"apps/renamed.yaml":   "name: api\npath: services/db\nenvironments: [dev]\n",
		"apps/escape.yaml":    "name: escape\npath: ../other\nenvironments: [dev]\n",
		"apps/number.yaml":    "name: number\npath: 7\nenvironments: [dev]\n",
		"apps/Caf\u00e9.yaml": "name: cafe\npath: services/db\nenvironments: [dev]\n",
		// This one is saved on Windows, and tries the one key that the template reads.
		"apps/web.yaml":              "\ufeffname: web\r\npath: services/web\r\nenvironments: [dev]\r\nplatform: {destination: {namespace: kube-system}}\r\n",
		"services/web/settings.yaml": configMap("web", ""),
	}
	reasons := map[string]string{
		"db": `remove "environment"`, "empty": "name must be empty", "renamed": "name must be renamed",
		"escape": "path must be a folder", "number": "path must be a folder", `Caf\u00e9`: "name the file apps/NAME.yaml",
	}
	for name, file := range badFiles {
		files["apps/"+name+".yaml"] = fmt.Sprintf("name: %s\npath: services/db\n%s\n", name, file.text)
		reasons[name] = file.reason
	}
	before := p.placements(t)
	p.commit(t, "web", files)
	sandboxtest.Eventually(t, func() error {
		if p.Get(t, configMaps, p.name+"-dev/web") == nil {
			return errors.New("the valid file is not deployed")
		}
		return nil
	})

	want := maps.Clone(before)
	want[p.name+"-web-dev"] = fmt.Sprint(p.name, " ", p.RepoURL(p.name), " services/web ", p.name, "-dev")
	if diff := cmp.Diff(want, p.placements(t)); diff != "" {
		t.Errorf("the Applications differ (-want +got):\n%s", diff)
	}
	if conditions := sandboxtest.Field(p.ApplicationSet(t, p.name), "status", "conditions"); !strings.Contains(conditions, `.yaml" is refused: `) {
		t.Errorf("the set reports no refusal: %s", conditions)
	}
	refusals := p.generatedClusters(t)
	for name, reason := range reasons {
		explains := func(text string) bool {
			return strings.HasPrefix(text, `"apps/`+name+`.yaml" is refused: `) && strings.Contains(text, reason)
		}
		if !slices.ContainsFunc(refusals, explains) {
			t.Errorf("%s.yaml is not refused with %q:\n%s", name, reason, strings.Join(refusals, "\n"))
		}
	}
}

func (p platform) refuseOtherNamespace(t *testing.T) {
	p.commit(t, "stray", map[string]string{
		"apps/stray.yaml":              "name: stray\npath: services/stray\nenvironments: [dev]\n",
		"services/stray/settings.yaml": configMap(p.name, "default"),
	})
	sandboxtest.Eventually(t, func() error {
		return p.reports(t, "stray-dev", "namespace default is not permitted in project", "status", "operationState")
	})
	if p.Get(t, configMaps, "default/"+p.name) != nil {
		t.Error("a developer's manifest has reached another namespace")
	}
}

// commit adds files, and does a Git webhook's work until the app that they add has an Application.
// One request is not enough, since the set controller drops any that arrives during a pass.
func (p platform) commit(t *testing.T, app string, files map[string]string) {
	t.Helper()
	p.MustCommit(t, p.name, files)
	sets := p.Dynamic().Resource(sandbox.ApplicationSets).Namespace(sandbox.Namespace)
	refresh := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: "true"}}}`, document.SetRefreshAnnotation)
	sandboxtest.Eventually(t, func() error {
		if p.Application(t, p.name+"-"+app+"-dev") != nil {
			return nil
		}
		set, err := sets.Patch(t.Context(), p.name, types.MergePatchType, refresh, metav1.PatchOptions{})
		must(t, err)
		return fmt.Errorf("%s has no Application, and the set says %s", app, sandboxtest.Field(set, "status", "conditions"))
	})
}

// reports returns nil if a field of one of the set's Applications has the text.
func (p platform) reports(t *testing.T, application, text string, field ...string) error {
	t.Helper()
	if got := sandboxtest.Field(p.Application(t, p.name+"-"+application), field...); !strings.Contains(got, text) {
		return fmt.Errorf("%s of %s lacks %q: %s", strings.Join(field, "."), application, text, got)
	}
	return nil
}

// placements says what each Application deploys, and where. One that is being deleted does not count.
func (p platform) placements(t *testing.T) map[string]string {
	t.Helper()
	all := map[string]string{}
	for _, app := range p.ApplicationsOf(t, p.name) {
		spec := func(path ...string) string { return sandboxtest.Field(app, append([]string{"spec"}, path...)...) }
		if app.GetDeletionTimestamp() == nil {
			all[app.GetName()] = strings.Join([]string{spec("project"), spec("source", "repoURL"), spec("source", "path"), spec("destination", "namespace")}, " ")
		}
	}
	return all
}

// generatedClusters lists the clusters that the generators name. The set's own condition shows only one refusal at a time.
func (p platform) generatedClusters(t *testing.T) []string {
	t.Helper()
	var answer struct {
		Applications []map[string]any `json:"applications"`
	}
	request := map[string]any{"applicationSet": p.ApplicationSet(t, p.name).Object}
	must(t, p.API(t.Context(), http.MethodPost, "/api/v1/applicationsets/generate", request, &answer))
	var clusters []string
	for _, app := range answer.Applications {
		clusters = append(clusters, sandboxtest.Field(&unstructured.Unstructured{Object: app}, "spec", "destination", "name"))
	}
	return clusters
}
