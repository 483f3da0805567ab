package upgrade

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
)

// statusAnnotation is read as plain JSON here, because the two releases need not agree on its Go type.
const statusAnnotation = "argosync.io/status"

var configMaps = corev1.SchemeGroupVersion.WithResource("configmaps")

// set is an entry of the variable "sets" in testdata/main.tf.
type set struct {
	Envs        []string `json:"envs"`
	SyncOptions []string `json:"syncOptions"`
}

// fleet is one test's sets, with a chart, a values repository, a namespace and an agent's shard of one name.
// Its methods call an Application "<set>-<env>", without that name in front.
type fleet struct {
	*sandboxtest.Sandbox
	t            *testing.T
	name         string
	sets         map[string]set
	apps         []string
	old, current release
	// overlay is a folder whose files join testdata/main.tf, if any.
	overlay    string
	agentFlags []string

	workspace *sandbox.Workspace
	agent     *sandbox.Agent
	journal   *journal
}

// newFleet publishes chart 1.0.0, and takes the commit for the old release.
func newFleet(t *testing.T, commit string, sets map[string]set, chart map[string]string) *fleet {
	t.Helper()
	f := &fleet{Sandbox: sandboxtest.Shared(t), t: t, name: sandboxtest.Name(t), sets: sets}
	f.old, f.current = releases(t, f.Sandbox, commit)
	f.CreateNamespace(t, f.name)
	must(t, f.PublishChart(t.Context(), f.name, "1.0.0", chart))
	return f
}

// deployFleet deploys the sandbox's chart with the oldest release.
func deployFleet(t *testing.T, sets map[string]set) *fleet {
	t.Helper()
	f := newFleet(t, beforeSnapshots, sets, sandboxtest.Chart())
	f.deploy()
	return f
}

// deploy has the old provider and the old agent deploy chart 1.0.0 with the message "first".
func (f *fleet) deploy() {
	f.t.Helper()
	deployed := states{}
	for name, set := range f.sets {
		for _, env := range set.Envs {
			f.apps = append(f.apps, name+"-"+env)
			deployed[name+"-"+env] = state{"1.0.0 first", "UpToDate"}
		}
	}
	f.commitMessage("first")
	f.journal = startJournal(f)
	f.useAgent(f.old)
	f.useProvider(f.old)
	f.terraform("apply", "-auto-approve")
	f.await(deployed)
}

func (f *fleet) fullName(short string) string { return f.name + "-" + short }

func (f *fleet) commitMessage(message string) (sha string) {
	f.t.Helper()
	return f.MustCommit(f.t, f.name, map[string]string{"values.yaml": "message: " + message + "\n"}).SHA
}

// useProvider carries the Terraform state over to a workspace with this release's provider.
func (f *fleet) useProvider(r release) {
	f.t.Helper()
	workspace, err := f.NewWorkspace(f.t.Context(), r.provider(), os.DirFS("testdata"))
	must(f.t, err)
	if f.overlay != "" {
		must(f.t, os.CopyFS(workspace.Dir, os.DirFS(f.overlay)))
	}
	sets, err := json.Marshal(f.sets)
	must(f.t, err)
	workspace.SetVariable("sets", string(sets))
	workspace.SetVariable("name", f.name)
	workspace.SetVariable("chart_url", f.ChartURL())
	workspace.SetVariable("values_url", f.RepoURL(f.name))
	if f.workspace != nil {
		const file = "terraform.tfstate"
		must(f.t, os.Rename(filepath.Join(f.workspace.Dir, file), filepath.Join(workspace.Dir, file)))
	}
	f.workspace = workspace
}

func (f *fleet) terraform(subcommand string, args ...string) string {
	f.t.Helper()
	printed, err := f.workspace.Run(f.t.Context(), subcommand, args...)
	must(f.t, err)
	return printed
}

// useAgent kills the agent that runs, if any, and returns when this release's agent leads.
func (f *fleet) useAgent(r release) {
	f.t.Helper()
	if f.agent != nil {
		must(f.t, f.agent.Err())
		f.agent.Kill()
	}
	flags := []string{"--shard=" + f.name, "--selector=shard=" + f.name, "--lease-duration=8s", "--listen=127.0.0.1:0", "--log-level=debug"}
	agent, err := f.StartAgent(f.t.Context(), r.cli(), append(flags, f.agentFlags...)...)
	must(f.t, err)
	f.t.Cleanup(agent.Kill)
	f.agent = agent
	sandboxtest.Eventually(f.t, func() error {
		must(f.t, agent.Err())
		metrics, err := agent.Get(f.t.Context(), "/metrics")
		if !strings.Contains(metrics, "argosync_leader 1") {
			return errors.Join(errors.New("the agent does not lead"), err)
		}
		return nil
	})
}

func (f *fleet) argosync(r release, args ...string) []byte {
	f.t.Helper()
	cmd := exec.CommandContext(f.t.Context(), r.cli(), args...)
	cmd.Env = f.Env()
	printed, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("argosync %s: %v\n%s", strings.Join(args, " "), err, printed)
	}
	return printed
}

// awaitComparison has Argo CD look at the repositories until every Application is compared with the revision.
func (f *fleet) awaitComparison(revision string) {
	f.t.Helper()
	for _, app := range f.apps {
		sandboxtest.Eventually(f.t, func() error {
			f.HardRefresh(f.t, f.fullName(app))
			if got := sandboxtest.Field(f.Application(f.t, f.fullName(app)), "status", "sync", "revisions"); !strings.Contains(got, revision) {
				return fmt.Errorf("%s is compared with %s, want %s", app, got, revision)
			}
			return nil
		})
	}
}

// eraseStatuses makes sure that the next status of each Application is from the agent that now leads.
func (f *fleet) eraseStatuses() {
	f.t.Helper()
	for _, app := range f.apps {
		f.patch(sandbox.Applications, sandbox.Namespace, app, fmt.Sprintf(`{"metadata": {"annotations": {%q: null}}}`, statusAnnotation))
	}
}

func (f *fleet) patch(resource schema.GroupVersionResource, namespace, app, patch string) {
	f.t.Helper()
	options := metav1.PatchOptions{FieldManager: "kubectl-edit"}
	_, err := f.Dynamic().Resource(resource).Namespace(namespace).Patch(f.t.Context(), f.fullName(app), types.MergePatchType, []byte(patch), options)
	must(f.t, err)
}

// state is an Application's live content, as "<chart version> <message>", and the reason in its status.
type state struct{ content, reason string }

// anyReason matches every status that has a reason.
const anyReason = "*"

// states has a state for each Application.
type states map[string]state

func (f *fleet) check(want states) error {
	errs := []error{f.agent.Err()}
	for app, want := range want {
		application := f.Application(f.t, f.fullName(app))
		text := sandboxtest.Field(application, "metadata", "annotations", statusAnnotation)
		var status struct{ Reason string }
		_ = json.Unmarshal([]byte(text), &status) // A missing status has no reason.
		got := state{contentOf(f.Get(f.t, configMaps, f.name+"/"+f.fullName(app))), status.Reason}
		if want.reason == anyReason && got.reason != "" {
			want.reason = got.reason
		}
		if got != want {
			errs = append(errs, fmt.Errorf("%s is %v, want %v. Its status: %s", app, got, want, text))
		}
	}
	return errors.Join(errs...)
}

func (f *fleet) await(want states) {
	f.t.Helper()
	sandboxtest.Eventually(f.t, func() error { return f.check(want) })
}

// storedSets describes the sets as far as an apply can change them.
func (f *fleet) storedSets(removes bool) map[string]string {
	stored := map[string]string{}
	for name := range f.sets {
		live := f.ApplicationSet(f.t, f.fullName(name))
		annotations := live.GetAnnotations()
		delete(annotations, statusAnnotation)
		set := document.Document(live.Object)
		rules, err := policy.Decode(policy.TextOf(set))
		must(f.t, err)
		if sync := set.Text("spec", "syncPolicy", "applicationsSync"); rules.AgentRemoves != removes || (sync == "create-update") != removes {
			f.t.Fatalf("%s has applicationsSync %q, and the policy %s", name, sync, rules.Encode())
		}
		rules.AgentRemoves = false
		set.Set(rules.Encode(), "spec", "template", "metadata", "annotations", policy.Annotation)
		delete(set.Object("spec", "syncPolicy"), "applicationsSync")
		if len(set.Object("spec", "syncPolicy")) == 0 {
			delete(set.Object("spec"), "syncPolicy")
		}
		stored[name] = fmt.Sprint(live.GetUID(), set.Get("spec"), live.GetLabels(), annotations)
	}
	return stored
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
