package order_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/yamlfile"
	"github.com/argosync/terraform-provider-argosync/internal/order"
)

// manifest takes "apiVersion Kind [namespace/]name", what it requires, and more annotations.
func manifest(id, requires string, annotations ...string) string {
	parts := strings.Fields(id)
	text := fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata:\n", parts[0], parts[1])
	name := parts[2]
	if namespace, rest, found := strings.Cut(name, "/"); found {
		text, name = text+"  namespace: "+namespace+"\n", rest
	}
	text += "  name: " + name + "\n"
	if requires != "" {
		annotations = append(annotations, fmt.Sprintf("%s: %q", order.DependenciesAnnotation, requires))
	}
	if len(annotations) > 0 {
		text += "  annotations:\n    " + strings.Join(annotations, "\n    ") + "\n"
	}
	return text
}

func wave(n any) string { return fmt.Sprintf("%s: \"%v\"", order.SyncWaveAnnotation, n) }

func hook(name string) string { return "argocd.argoproj.io/hook: " + name }

func dependency(resource, requires string) string {
	return fmt.Sprintf("---\napiVersion: argosync.io/v1alpha1\nkind: ResourceDependency\nmetadata: {name: r}\nspec:\n  resource: %s\n  requires: [%s]\n", resource, requires)
}

func run(manifests, rules, namespace string) (*order.Result, yamlfile.Problems) {
	return order.Manifests([]yamlfile.Input{{Name: "in", Data: []byte(manifests)}}, []yamlfile.Input{{Name: "rules", Data: []byte(rules)}}, namespace)
}

// wavesOf maps "Kind namespace/name" to its wave.
func wavesOf(t *testing.T, text string) map[string]int {
	t.Helper()
	file, problems := yamlfile.Read(yamlfile.Input{Data: []byte(text)})
	if file == nil {
		t.Fatal(problems)
	}
	objects, _ := file.Objects()
	waves := map[string]int{}
	for _, source := range objects {
		o := order.ObjectOf(source)
		waves[o.String()] = o.SyncWave()
	}
	return waves
}

func TestReferenceForms(t *testing.T) {
	others := manifest("batch/v1 Job a/db", "") + manifest("v1 Service a/db", "") + manifest("example.com/v1 Job a/db", "") +
		manifest("batch/v1 Job b/db", "") + manifest("v1 Service a/api", "") + manifest("v1 Namespace a", "") +
		manifest("rbac.authorization.k8s.io/v1 ClusterRole stray/system:reader", "") + manifest("cert-manager.io/v1 ClusterIssuer ca", "")
	for reference, want := range map[string]string{
		"db":                            "Service/a/db batch/Job/a/db example.com/Job/a/db",
		"b/db":                          "batch/Job/b/db",
		"/db":                           "Service/a/db batch/Job/a/db example.com/Job/a/db",
		"Service/db":                    "Service/a/db",
		"Job//db":                       "batch/Job/a/db example.com/Job/a/db",
		"Job/b/db":                      "batch/Job/b/db",
		"batch/Job//db":                 "batch/Job/a/db",
		"batch/Job/b/db":                "batch/Job/b/db",
		"batch///db":                    "batch/Job/a/db",
		"/Service//db":                  "Service/a/db",
		"Service / db , b/db":           "Service/a/db batch/Job/b/db",
		"Service/db,":                   "Service/a/db",
		"Service/db,\nb/db\nService/db": "Service/a/db batch/Job/b/db",
		"api":                           "Service/a/api",
		"Namespace/a":                   "Namespace/a",
		"Namespace/elsewhere/a":         "Namespace/a",
		"ClusterRole/system:reader":     "rbac.authorization.k8s.io/ClusterRole/stray/system:reader",
		"ClusterIssuer/ca":              "cert-manager.io/ClusterIssuer//ca",
	} {
		result, problems := run(others+manifest("apps/v1 Deployment a/api", reference), "", "other")
		if problems != nil {
			t.Errorf("%q: %v", reference, problems)
		} else if got := strings.Join(slices.Compact(slices.Sorted(slices.Values(result.Graph["apps/Deployment/a/api"]))), " "); got != want {
			t.Errorf("%q means %s, want %s", reference, got, want)
		}
	}
}

func TestWaves(t *testing.T) {
	const job, api = "batch/v1 Job db", "apps/v1 Deployment api"
	for _, test := range []struct {
		name, manifests, rules, namespace string
		want                              []int // by "Kind namespace/name"
	}{
		{name: "annotation", manifests: manifest(api, "db") + manifest(job, ""), want: []int{1, 0}},
		{name: "rule", manifests: manifest(api, "") + manifest(job, ""), rules: dependency("api", "db"), want: []int{1, 0}},
		{name: "above a hand-written wave", manifests: manifest(api, "db") + manifest(job, "", wave(5)), want: []int{6, 5}},
		{name: "never lowered", manifests: manifest(api, "db", wave(9)) + manifest(job, "", wave(-3)), want: []int{9, -3}},
		{name: "Helm weight", manifests: manifest(api, "db", "helm.sh/hook: pre-install") + manifest(job, "", "helm.sh/hook: post-install,pre-upgrade", `helm.sh/hook-weight: "2"`), want: []int{3, 2}},
		{name: "earlier phase", manifests: manifest(api, "db") + manifest(job, "", hook("PreSync"), wave(-1)), want: []int{0, -1}},
		{name: "destination namespace", manifests: manifest("apps/v1 Deployment a/api", "db") + manifest(job, ""), namespace: "a", want: []int{1, 0}},
		{name: "cluster-scoped dependent", manifests: manifest("v1 Namespace x", "db") + manifest("batch/v1 Job a/db", ""), want: []int{0, 1}},
		{
			name: "rule in each namespace", rules: dependency("Deployment/api", "db"), want: []int{1, 5, 0, 4},
			manifests: manifest("apps/v1 Deployment a/api", "") + manifest("apps/v1 Deployment b/api", "") + manifest("batch/v1 Job a/db", "") + manifest("batch/v1 Job b/db", "", wave(4)),
		},
		{name: "generated name", manifests: manifest(api, "Job/db-") + "---\nkind: Job\nmetadata: {generateName: db-}\n", want: []int{1, 0}},
		{name: "repeated key, as charts have", manifests: manifest(api, "db") + manifest(job, "", wave(1), wave(2)), want: []int{3, 2}},
	} {
		t.Run(test.name, func(t *testing.T) {
			result, problems := run(test.manifests, test.rules, test.namespace)
			if problems != nil {
				t.Fatal(problems)
			}
			waves := wavesOf(t, result.Texts[0])
			if !slices.EqualFunc(slices.Sorted(maps.Keys(waves)), test.want, func(name string, want int) bool { return waves[name] == want }) {
				t.Errorf("got %v, want %v", waves, test.want)
			}
		})
	}
}

func TestProblems(t *testing.T) {
	const job, api = "batch/v1 Job migrate", "apps/v1 Deployment api"
	for _, test := range []struct{ manifests, rules, want string }{
		{manifest(api, "api"), "", "in:7: Error: Object requires itself. Deployment api requires api"},
		{manifest(api, "Job/migrat") + manifest(job, ""), "", `in:7: Error: Dangling reference. Deployment api requires Job/migrat, and the manifests have no such object. Did you mean "batch/Job//migrate"?`},
		{manifest("apps/v1 Deployment a/api", "migrate") + manifest("batch/v1 Job b/migrate", ""), "", `Did you mean "batch/Job/b/migrate"?`},
		{manifest(api, "x") + manifest("v1 Pod a/x", "") + manifest("v1 Pod b/x", ""), "", "in:7: Error: Ambiguous reference"},
		{manifest(api, "batch/Job/migrate"), "", `leave the namespace empty, as in "batch/Job//migrate"`},
		{manifest(api, "migrate") + manifest(job, "api"), "", "in:7: Error: Dependency cycle. Each of these requires the next, so none could start: apps/Deployment//api -> batch/Job//migrate -> apps/Deployment//api."},
		{manifest(api, "migrate") + manifest(job, "", hook("PostSync")), "", "Deployment api (Sync) requires Job migrate (PostSync)"},
		{manifest(job, "api", "helm.sh/hook: pre-install") + manifest(api, ""), "", "Job migrate (PreSync) requires Deployment api (Sync)"},
		{manifest(api, "migrate") + manifest(job, "", hook("Skip")), "", "requires Job migrate (Skip)"},
		{manifest(api, "migrate") + manifest(job, "", wave("first")), "", `in:14: Error: Invalid wave. Job migrate has the wave "first"`},
		{manifest(api, "migrate", wave(1)) + manifest(job, "", wave(1)), "", "in:7: Warning: Wave is raised. Deployment api has wave 1, and what it requires puts it in wave 2"},
		{manifest(api, "", order.DependenciesAnnotation+": [a]"), "", "An annotation is a string"},
		{manifest(job, ""), dependency("api", "migrate"), `rules:6: Error: spec.resource: Dangling reference. Rule "r" makes api wait`},
		{manifest(api, ""), dependency("api", "migrate"), "rules:7: Error: spec.requires[0]: Dangling reference"},
		{manifest(api, ""), manifest(job, ""), "Warning: No resource dependency"},
	} {
		result, problems := run(test.manifests, test.rules, "")
		if len(problems) != 1 || !strings.Contains(problems[0].String(), test.want) || (result == nil) != problems.HasError() {
			t.Errorf("got %v, want %s", problems, test.want)
		}
	}
}

func TestResourceListTakesRulesFromItsFunctionConfig(t *testing.T) {
	const list = `apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- {kind: Job, metadata: {name: migrate}}
- kind: Deployment
  metadata:
%s    name: api
functionConfig: {apiVersion: argosync.io/v1alpha1, kind: ResourceDependency, metadata: {name: r}, spec: {resource: api, requires: [migrate]}}
`
	result, problems := run(fmt.Sprintf(list, ""), "", "")
	if want := fmt.Sprintf(list, "    annotations:\n      "+wave(1)+"\n"); problems != nil || result.Texts[0] != want {
		t.Errorf("got %v %v, want %s", result, problems, want)
	}
}
