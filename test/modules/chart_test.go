package modules

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/programs"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

const (
	chart       = "charts/argosync-agent"
	everyOption = "test/modules/testdata/every_option.yaml"
)

// offline prepares one of the sandbox's programs to run in the checkout, with no cluster.
func offline(t *testing.T, program string, args ...string) *exec.Cmd {
	t.Helper()
	if testing.Short() {
		t.Skip("needs the sandbox's programs, which -short leaves out")
	}
	set, err := programs.Prepare(t.Context(), sandbox.Options{}.Release(), os.Stderr)
	must(t, err)
	cmd := exec.CommandContext(t.Context(), set.Paths[program], args...)
	cmd.Dir, cmd.Env = checkout, []string{"HOME=" + t.TempDir()}
	return cmd
}

func template(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	return offline(t, "helm", append([]string{"template", "argosync-agent", chart, "--namespace", "argosync"}, args...)...)
}

// objectsOf returns what a command renders, by kind and name.
func objectsOf(t *testing.T, cmd *exec.Cmd) map[string]document.Document {
	t.Helper()
	objects := map[string]document.Document{}
	for text := range strings.SplitSeq(output(t, cmd), "\n---\n") {
		var object document.Document
		if must(t, yaml.Unmarshal([]byte(text), &object)); object != nil {
			objects[object.Kind()+" "+object.Name()] = object
		}
	}
	return objects
}

func TestChartLints(t *testing.T) {
	t.Parallel()
	output(t, offline(t, "helm", "lint", "--strict", chart))
	output(t, offline(t, "helm", "lint", "--strict", chart, "--values", everyOption))
}

// TestInstall holds the module against deploy/, so all three agree.
func TestChartAgreesWithDeploy(t *testing.T) {
	t.Parallel()
	manifests, rendered := objectsOf(t, offline(t, "kustomize", "build", "deploy")), objectsOf(t, template(t))
	delete(manifests, "Namespace argosync") // Helm makes it.
	for name, object := range rendered {    // Charts label every object, by custom. Nothing selects by these, unlike the Pod's.
		object.Delete("metadata", "labels")
		manifests[name].Delete("metadata", "labels")
	}
	if diff := cmp.Diff(manifests, rendered); diff != "" || len(rendered) == 0 {
		t.Errorf("the chart and deploy/ have drifted apart (-deploy +chart):\n%s", diff)
	}
}

func TestChartFixesNoUserOrGroup(t *testing.T) {
	t.Parallel()
	rendered := output(t, template(t, "--values", everyOption))
	for _, field := range []string{"runAsUser", "runAsGroup", "fsGroup"} {
		if strings.Contains(rendered, field) {
			t.Errorf("the chart sets %s, which OpenShift refuses", field)
		}
	}
}

func TestChartHasTheTestedAlerts(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile(filepath.Join(checkout, "deploy", "alerts.yaml"))
	must(t, err)
	var want document.Document
	must(t, yaml.Unmarshal(text, &want))
	rule := objectsOf(t, template(t, "--values", everyOption))["PrometheusRule argosync-agent"]
	if diff := cmp.Diff(want, rule.Object("spec")); diff != "" {
		t.Errorf("the chart's alerts differ (-deploy +chart):\n%s", diff)
	}
}

func TestChartRefusesBadValues(t *testing.T) {
	t.Parallel()
	for setting, want := range map[string]string{
		"replica=3": "replica",
		"image.repository=example.com:5000/argosync:0.1.0":                                 "Put that in image.tag",
		"endpoints.addresses.a.url=http://me:secret@a":                                     "url",
		"endpoints.addresses.a/b.url=http://a":                                             "a/b",
		"endpoints.addresses.a.url=http://a,endpoints.addresses.a.caFile=ca.crt":           "remove caFile",
		"endpoints.addresses.a.url=http://a,endpoints.addresses.a.username=me":             "passwordFile",
		"endpoints.addresses.a.url=http://a,endpoints.addresses.a.headers.Authorization=a": "name that key in headerFiles",
		"replicas=many":                           "replicas",
		"argocd.server=https://argocd":            "server",
		"argocd.namespace=argosync":               "a namespace of its own",
		"privateCA=ca.crt":                        "--set-file privateCA=",
		"endpoints.addresses.grafana.tokenFile=t": "url",
		"shards[0].name=Payments":                 "name",
		"shards[0].name=a,shards[1].name=b":       "Give it a selector",
		`podLabels.app\.kubernetes\.io/name=mine`: "Remove it",
		"shards[0].name=a,shards[0].selector=x,shards[1].name=a,shards[1].selector=y": "the name a twice",
	} {
		if printed, err := template(t, "--set", setting).CombinedOutput(); err == nil || !strings.Contains(string(printed), want) {
			t.Errorf("--set %s: got %v, and want an error with %q:\n%.300s", setting, err, want, printed)
		}
	}
}
