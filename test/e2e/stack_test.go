package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"text/template"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/compile/bundle"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/yamlfile"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// stack is one test's target, with a chart, a repository and a destination namespace of the same name.
// Its Applications are <name>-<env>. A test edits the exported fields and applies again.
type stack struct {
	*world
	t *testing.T

	Name, Namespace, Project string
	// Envs are the Applications. The label env has the part before any digit, so prod1 and prod2 share a wave.
	Envs []string
	// Standalone makes the only entry of Envs an Application without a set.
	Standalone bool
	// MovedTo is the destination namespace, if that is not Name.
	MovedTo string
	// Sources is YAML for the spec, and defaults to the chart at Version with Values inline.
	Sources, Version, Values string
	// Destination, SyncPolicy, Labels and Annotations are YAML in flow style, without the braces.
	Destination, SyncPolicy, Labels, Annotations string
	// Generators replaces the list of Envs, and has to give the parameters id and env.
	Generators  string
	Rules       []string
	Enforcement compile.Enforcement
	Protected   bool

	timeline *timeline
}

const waves = `[{name: dev, matchLabels: {env: dev}}, {name: staging, matchLabels: {env: staging}}, {name: prod, matchLabels: {env: prod}%s}]`

// class writes a rollout class over dev, staging and prod. prod has more settings for that wave.
func class(name, changes, onMixed, prod string) string {
	return ruleOf("RolloutClass", name, fmt.Sprintf("changes: [%s], onMixed: %s, waves: "+waves, changes, onMixed, strings.TrimSuffix(", "+prod, ", ")))
}

func ruleOf(kind, name, spec string) string {
	return fmt.Sprintf("{apiVersion: argosync.io/v1alpha1, kind: %s, metadata: {name: %s}, spec: {%s}}", kind, name, spec)
}

func newStack(t *testing.T, envs ...string) *stack {
	t.Helper()
	t.Parallel()
	return sharedWorld(t).stack(t, envs...)
}

func (w *world) stack(t *testing.T, envs ...string) *stack {
	t.Helper()
	s := &stack{
		world: w, t: t, Name: sandboxtest.Name(t), Namespace: sandbox.Namespace, Project: "default", Envs: envs,
		Version: "1.0.0", Values: "message: first", Destination: "server: " + sandbox.InCluster,
	}
	s.CreateNamespace(t, s.Name)
	s.PublishAppChart(t, s.Name, "1.0.0")
	s.timeline = watchTimeline(t, w, s.Name)
	t.Cleanup(s.remove)
	return s
}

// ownAgent gives the stack an agent that the test may kill.
func (s *stack) ownAgent(flags ...string) *sandbox.Agent {
	s.Labels = ownShardLabel + ": " + s.Name
	return s.startAgent(s.t, append(flags, "--shard="+s.Name, "--selector="+ownShardLabel+"="+s.Name)...)
}

var manifestTemplate = template.Must(template.New("").Delims("<", ">").Funcs(template.FuncMap{"wave": waveOf}).Parse(`
<define "spec">{
  project: <.Project>,
  destination: {<.Destination>, namespace: <or .MovedTo .Name>},
  syncPolicy: {<.SyncPolicy>},
  <if .Sources><.Sources><else>source: {repoURL: "<.ChartURL>", chart: <.Name>, targetRevision: "<.Version>", helm: {valuesObject: {<.Values>}}}<end>
}<end>
<if .Standalone>
{apiVersion: argoproj.io/v1alpha1, kind: Application,
 metadata: {name: <.Name>-<index .Envs 0>, namespace: <.Namespace>, labels: {<.Labels>}, annotations: {<.Annotations>}},
 spec: <template "spec" .>}
<else>
{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: <.Name>, namespace: <.Namespace>, labels: {<.Labels>}},
 spec: {
  goTemplate: true,
  generators: [<with .Generators><.><else>{list: {elements: [<range .Envs>{id: <.>, env: <wave .>}, <end>]}}<end>],
  template: {metadata: {name: "<.Name>-{{.id}}", labels: {env: "{{.env}}", id: "{{.id}}"}, annotations: {<.Annotations>}}, spec: <template "spec" .>}}}
<end>`))

func waveOf(env string) string { return strings.TrimRight(env, "0123456789") }

// apply compiles the manifest with the rules, and writes it.
func (s *stack) apply() {
	s.t.Helper()
	var manifest strings.Builder
	must(s.t, manifestTemplate.Execute(&manifest, s))
	text := "---\n" + strings.Join(append([]string{manifest.String()}, s.Rules...), "\n---\n")
	result, problems := bundle.Compile([]yamlfile.Input{{Name: s.Name, Data: []byte(text)}}, compile.Options{Enforcement: s.Enforcement, Protected: s.Protected})
	if problems.HasError() {
		s.t.Fatalf("%v in\n%s", problems, text)
	}
	s.MustApply(s.t, result.YAML())
}

// deploy applies, and waits until every Application is Healthy.
func (s *stack) deploy() {
	s.t.Helper()
	s.apply()
	s.awaitAll(status.UpToDate)
}

// upgrade publishes a chart version and pins the spec to it.
func (s *stack) upgrade(version string) {
	s.t.Helper()
	s.PublishAppChart(s.t, s.Name, version)
	s.Version = version
	s.apply()
}

// useValuesRepo takes values from a Git repository, and the chart's newest 1.x version.
func (s *stack) useValuesRepo() {
	s.commit("values.yaml", "message: first")
	s.Sources = fmt.Sprintf(`sources: [{repoURL: %q, chart: %s, targetRevision: "1.*", helm: {valueFiles: [$values/values.yaml]}},
		{repoURL: %q, targetRevision: main, ref: values}]`, s.ChartURL(), s.Name, s.RepoURL(s.Name))
}

func (s *stack) commit(path, content string) string {
	s.t.Helper()
	return s.MustCommit(s.t, s.Name, map[string]string{path: content + "\n"}).SHA
}

// notify has Argo CD look at the repositories, as a webhook would. A refresh that is already under way can swallow one request.
func (s *stack) notify(env string) {
	s.t.Helper()
	s.Refresh(s.t, s.app(env))
	s.Refresh(s.t, s.app(env))
}

func (s *stack) remove() {
	if s.t.Failed() {
		s.t.Logf("The timeline:\n%s", s.timeline)
		return
	}
	// Without it, each later test would share the machine with this one's Applications.
	resource, name := sandbox.ApplicationSets, s.Name
	if s.Standalone {
		resource, name = sandbox.Applications, s.Name+"-"+s.Envs[0]
	}
	_ = s.Dynamic().Resource(resource).Namespace(s.Namespace).Delete(background, name, metav1.DeleteOptions{})
}

// app names an Application as the sandbox's helpers and the CLI take it.
func (s *stack) app(env string) string { return s.Namespace + "/" + s.Name + "-" + env }

func (s *stack) application(env string) document.Document {
	if object := s.Application(s.t, s.app(env)); object != nil {
		return object.Object
	}
	return nil
}

func (s *stack) status(env string) status.Status {
	report, _ := status.Of(s.application(env))
	return report
}

// await waits until the agent gives the reason, with the parts anywhere in the status.
func (s *stack) await(env string, reason status.Reason, parts ...string) {
	s.t.Helper()
	sandboxtest.Eventually(s.t, func() error { return s.is(env, reason, parts...) })
}

func (s *stack) is(env string, reason status.Reason, parts ...string) error {
	report := s.status(env)
	if report.Reason != reason {
		return fmt.Errorf("%s is not %s: %+v", env, reason, report)
	}
	text := fmt.Sprintf("%+v", report)
	for _, drifted := range report.Drift {
		text += fmt.Sprint(" ", drifted.Action, drifted.Fields, drifted.Message)
	}
	return containsAll(text, parts...)
}

func (s *stack) awaitAll(reason status.Reason, parts ...string) {
	s.t.Helper()
	for _, env := range s.Envs {
		s.await(env, reason, parts...)
	}
}

var (
	configMaps  = corev1.SchemeGroupVersion.WithResource("configmaps")
	secrets     = corev1.SchemeGroupVersion.WithResource("secrets")
	deployments = schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}
)

func (s *stack) field(resource schema.GroupVersionResource, name string, path ...string) string {
	return sandboxtest.Field(s.Get(s.t, resource, s.Name+"/"+name), path...)
}

// runs checks the chart version and the message that are live.
func (s *stack) runs(env, version, message string) error {
	live := s.Get(s.t, configMaps, s.Name+"/"+s.Name+"-"+env)
	if got := sandboxtest.Field(live, "data", "chartVersion") + " " + sandboxtest.Field(live, "data", "message"); got != version+" "+message {
		return fmt.Errorf("%s runs %q and not %q; its status is %+v", env, got, version+" "+message, s.status(env))
	}
	return nil
}

func (s *stack) awaitRuns(version, message string, envs ...string) {
	s.t.Helper()
	for _, env := range envs {
		sandboxtest.Eventually(s.t, func() error { return s.runs(env, version, message) })
	}
}

// edit changes a live object as a person would.
func (s *stack) edit(resource schema.GroupVersionResource, namespace, name, patch string) {
	s.t.Helper()
	_, err := s.Dynamic().Resource(resource).Namespace(namespace).Patch(s.t.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: "kubectl-edit"})
	must(s.t, err)
}

// events lists the agent's Events on an Application, each as "reason: message", once for each time it happened.
func (s *stack) events(env string) []string {
	s.t.Helper()
	list, err := s.Kube().CoreV1().Events(s.Namespace).List(s.t.Context(), metav1.ListOptions{FieldSelector: "source=argosync,involvedObject.name=" + s.Name + "-" + env})
	must(s.t, err)
	var events []string
	for _, event := range list.Items {
		events = append(events, slices.Repeat([]string{event.Reason + ": " + event.Message}, int(event.Count))...)
	}
	return events
}

func (s *stack) awaitEvent(env string, parts ...string) {
	s.t.Helper()
	sandboxtest.Eventually(s.t, func() error {
		events := s.events(env)
		if !slices.ContainsFunc(events, func(event string) bool { return containsAll(event, parts...) == nil }) {
			return fmt.Errorf("no Event of %s has %q: %q", env, parts, events)
		}
		return nil
	})
}

// hookRuns counts the pods that an Application's hook Job has ever had.
func (s *stack) hookRuns(env string) int {
	s.t.Helper()
	selector := "reason=SuccessfulCreate,involvedObject.name=" + s.Name + "-" + env + "-hook"
	list, err := s.Kube().CoreV1().Events(s.Name).List(s.t.Context(), metav1.ListOptions{FieldSelector: selector})
	must(s.t, err)
	return len(list.Items)
}

func (s *stack) recordName(env string) string {
	return store.RecordName(observed.Name{Namespace: s.Namespace, Name: s.Name + "-" + env})
}

func (s *stack) recordText(env string) string {
	return sandboxtest.Field(s.Get(s.t, configMaps, sandbox.AgentNamespace+"/"+s.recordName(env)), "data", "record")
}

// record is empty until the agent has stored one.
func (s *stack) record(env string) record.Record {
	stored, _ := record.Decode[record.Record](s.recordText(env))
	return stored
}

// snapshotText is the whole of a snapshot, which must exist.
func (s *stack) snapshotText(env string) string {
	s.t.Helper()
	configMaps := store.Store{ConfigMaps: s.Kube().CoreV1().ConfigMaps(sandbox.AgentNamespace)}
	stored, err := configMaps.LoadSnapshot(s.t.Context(), observed.ParseName(s.app(env), ""))
	if must(s.t, err); stored.Snapshot == nil {
		s.t.Fatalf("%s has no snapshot", env)
	}
	text, err := json.Marshal(stored.Snapshot)
	must(s.t, err)
	return string(text)
}
