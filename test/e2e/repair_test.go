package e2e

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

var (
	jobs        = schema.GroupVersionResource{Group: "batch", Version: "v1", Resource: "jobs"}
	definitions = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
)

const jobTemplate = `{apiVersion: batch/v1, kind: Job, metadata: {name: seed, labels: {run: "1"}, annotations: {%s}},
  spec: {%s template: {spec: {restartPolicy: Never, containers: [{name: seed, image: seed}]}}}}`

func (s *stack) jobRuns() int {
	s.t.Helper()
	list, err := s.Kube().CoreV1().Events(s.Name).List(s.t.Context(), metav1.ListOptions{FieldSelector: "reason=SuccessfulCreate,involvedObject.name=seed"})
	must(s.t, err)
	return len(list.Items)
}

func (s *stack) holdCommit() {
	s.t.Helper()
	held := s.commit("values.yaml", "message: held")
	s.notify("prod")
	s.await("prod", status.ManualChange, held[:7])
}

func TestLookingChangesNothing(t *testing.T) {
	s := usualStack(t, "prod")
	s.SyncPolicy, s.Rules[1] = "automated: {prune: true}", driftPolicy("mode: warn")
	chart := chartWith("job.yaml", fmt.Sprintf(jobTemplate, `argocd.argoproj.io/sync-options: "Force=true,Replace=true"`, ""))
	s.publish("1.0.0", chart)
	s.deploy()
	s.holdCommit()
	s.edit(jobs, s.Name, "seed", `{"metadata":{"labels":{"run":"by-hand"}}}`)
	s.await("prod", status.ManualChange, "Job", "/metadata/labels/run", "Reported")
	s.stays(func() error { return containsAll(s.field(jobs, "seed", "metadata", "labels", "run"), "by-hand") })
	s.expectOrder("prod")

	s.publish("1.1.0", chart)
	s.notify("prod")
	s.awaitRuns("1.1.0", "first", "prod")
	s.await("prod", status.ManualChange)
	s.expectOrder("prod prod")
	// On Argo CD 2.14, every sync's own trial of its objects replaces the Job once more.
	if runs := s.jobRuns(); runs != 2 && (runs != 3 || s.Release() != "2.14") {
		t.Errorf("the Job ran %d times in two syncs", runs)
	}
}

func TestJobThatExpiresIsNotDrift(t *testing.T) {
	s := usualStack(t, "prod")
	s.publish("1.0.0", chartWith("job.yaml", fmt.Sprintf(jobTemplate, "", "ttlSecondsAfterFinished: 600,")))
	s.deploy()
	// The sandbox runs no controller that does this.
	propagation := metav1.DeletePropagationBackground
	must(t, s.Kube().BatchV1().Jobs(s.Name).Delete(t.Context(), "seed", metav1.DeleteOptions{PropagationPolicy: &propagation}))
	sandboxtest.Eventually(t, func() error { return containsAll(s.application("prod").Text("status", "sync", "status"), "OutOfSync") })
	s.awaitRepair("prod", "1.0.0", "first")
	s.await("prod", status.UpToDate)
	s.holdCommit()
	s.awaitRepair("prod", "1.0.0", "first")
	if runs := s.jobRuns(); runs != 1 || len(s.timeline.matching(`"kind":"Job"`)) > 0 {
		t.Errorf("the Job ran %d times", runs)
	}
}

func TestSharedObjectIsNotTraded(t *testing.T) {
	s := usualStack(t, "dev", "prod")
	s.publish("1.0.0", chartWith("role.yaml", fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole,
		metadata: {name: %s, labels: {for: "{{ .Release.Name }}"}}, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}`, s.Name)))
	s.deploy()
	s.await("dev", status.UpToDate, "another Application has deployed ClusterRole "+s.Name, s.Name+"-prod")
	s.stays(func() error { return s.is("prod", status.UpToDate) })
	s.expectOrder("", "drift-repair")

	// Its owner still repairs it.
	s.edit(schema.GroupVersionResource{Group: "rbac.authorization.k8s.io", Version: "v1", Resource: "clusterroles"}, "", s.Name, `{"rules":[]}`)
	sandboxtest.Eventually(t, func() error {
		role, err := s.Kube().RbacV1().ClusterRoles().Get(t.Context(), s.Name, metav1.GetOptions{})
		must(t, err)
		return containsAll(fmt.Sprint(role.Rules), "pods")
	})
	s.awaitQuiet("prod")
	s.expectOrder("prod", "drift-repair")
}

const widgetDefinition = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.%[1]s}, spec: {
  group: %[1]s, scope: Namespaced, names: {plural: widgets, kind: Widget},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, %[2]s}}}]}}`

func TestIgnoredFieldOfACustomListLandsOrIsNamed(t *testing.T) {
	t.Parallel()
	for name, fields := range map[string]string{
		"typed":   "properties: {spec: {type: object, properties: {parts: {type: array, items: {type: object, properties: {size: {type: integer}, colour: {type: string}}}}}}}",
		"untyped": "x-kubernetes-preserve-unknown-fields: true",
	} {
		t.Run(name, func(t *testing.T) {
			s := usualStack(t, "prod")
			group := s.Name + ".example.com"
			widgets := schema.GroupVersionResource{Group: group, Version: "v1", Resource: "widgets"}
			s.MustApply(t, "---\n"+fmt.Sprintf(widgetDefinition, group, fields))
			// Argo CD reads the cluster's schemas when a definition changes, which can be before Kubernetes has published this one.
			sandboxtest.Eventually(t, func() error {
				schemas, _ := s.Kube().RESTClient().Get().AbsPath("/openapi/v2").DoRaw(t.Context())
				if !bytes.Contains(schemas, []byte(group)) {
					return errors.New("the schema is not published")
				}
				return nil
			})
			s.edit(definitions, "", "widgets."+group, `{"metadata":{"labels":{"published":"yes"}}}`)
			widget := func(parts string) map[string]string {
				return chartWith("widget.yaml", fmt.Sprintf("{apiVersion: %s/v1, kind: Widget, metadata: {name: it}, spec: {parts: [%s]}}", group, parts))
			}
			s.Rules[1] = driftPolicy(fmt.Sprintf(`mode: correct, ignore: [{group: %s, kind: Widget, jqPathExpressions: [".spec.parts[].size"]}]`, group))
			s.publish("1.0.0", widget("{size: 1, colour: red}"))
			s.deploy()

			s.publish("1.1.0", widget("{size: 1, colour: blue}, {size: 2, colour: green}"))
			s.notify("prod")
			sandboxtest.Eventually(t, func() error {
				if containsAll(s.field(widgets, "it", "spec"), "blue", "green") == nil {
					return s.is("prod", status.UpToDate)
				}
				return containsAll(s.status("prod").Message, "Widget "+s.Name+"/it", "ignored")
			})
			t.Logf("It has %s, and is %+v.", s.field(widgets, "it", "spec"), s.status("prod"))
			s.stays(func() error { return containsAll("["+s.timeline.order("drift-repair")+"]", "[]") })
		})
	}
}

func TestOnlyARealSyncAsksToConfirmPruning(t *testing.T) {
	t.Parallel()
	for name, inline := range map[string]bool{"commit": false, "inline": true} {
		t.Run(name, func(t *testing.T) {
			s := usualStack(t, "prod")
			if s.SyncPolicy = "automated: {prune: true}"; inline {
				s.Sources = ""
			}
			s.publish("1.0.0", chartWith("old.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: old, annotations: {argocd.argoproj.io/sync-options: Prune=confirm}}}"))
			s.deploy()
			s.commit("values.yaml", "message: held")
			s.Values = "message: held"
			s.upgrade("1.1.0")
			s.notify("prod")
			s.awaitResult("confirmation", "message")
			must(t, containsAll(s.field(configMaps, "old", "metadata", "name"), "old"))

			sandboxtest.Eventually(t, func() error {
				if s.Get(t, configMaps, s.Name+"/old") == nil {
					return nil
				}
				// The set controller takes the annotation off again, and Argo CD wants it dated after the sync's start.
				s.edit(sandbox.Applications, s.Namespace, s.Name+"-prod", fmt.Sprintf(`{"metadata":{"annotations":{"argocd.argoproj.io/deletion-approved":%q}}}`, "2999-01-01T00:00:00Z"))
				return fmt.Errorf("it is not pruned: %+v", s.status("prod"))
			})
			s.awaitRuns("1.1.0", "first", "prod")
			s.await("prod", status.ManualChange)
			s.expectOrder("prod", "rollout", "1.1.0")
			s.expectOrder("", "dryRun")
		})
	}
}

func TestSplitThatRendersNothingPrunesNothing(t *testing.T) {
	t.Parallel()
	for name, inline := range map[string]bool{"commit": false, "inline": true} {
		t.Run(name, func(t *testing.T) {
			s := usualStack(t, "prod")
			if s.SyncPolicy = "automated: {prune: true}"; inline {
				s.Sources = ""
			}
			s.deploy()
			s.commit("values.yaml", "{message: first, enabled: true}")
			s.Values, s.Version = "message: first, enabled: true", "1.1.0"
			chart := sandboxtest.Chart()
			chart["templates/app.yaml"] = "{{ if .Values.enabled }}\n" + chart["templates/app.yaml"] + "\n{{ end }}"
			s.publish("1.1.0", chart)
			s.apply()
			s.notify("prod")
			s.await("prod", status.WouldPruneEverything)
			s.stays(func() error { return s.runs("prod", "1.0.0", "first") })
			s.awaitRepair("prod", "1.0.0", "first")
		})
	}
}

func TestCommitToAnotherFolderLeavesAHotfix(t *testing.T) {
	s := usualStack(t, "prod")
	s.Rules = []string{class("all", "any", "hold", ""), driftPolicy("mode: warn")}
	s.deploy()
	s.editMessage("prod")
	s.await("prod", status.UpToDate, "Reported")
	unrelated := s.commit("another-team/values.yaml", "replicas: 3")
	s.notify("prod")
	s.awaitInert("prod", unrelated)
	s.await("prod", status.UpToDate, "Reported")
	s.stays(func() error { return s.runs("prod", "1.0.0", "by hand") })
	s.expectOrder("prod")
}

func TestNamespaceMetadataAndSyncOptionsAreChanges(t *testing.T) {
	s := usualStack(t, "dev", "prod")
	const format = "syncOptions: [CreateNamespace=true%s], managedNamespaceMetadata: {labels: {tier: %s}}"
	hasTier := func(want string) error {
		namespace, err := s.Kube().CoreV1().Namespaces().Get(t.Context(), s.Name, metav1.GetOptions{})
		must(t, err)
		return containsAll(namespace.Labels["tier"], want)
	}
	s.SyncPolicy = fmt.Sprintf(format, "", "one")
	s.deploy()

	s.SyncPolicy = fmt.Sprintf(format, ", Replace=true", "one")
	s.upgrade("1.1.0")
	s.notify("dev")
	s.awaitRuns("1.1.0", "first", s.Envs...)
	s.awaitAll(status.ManualChange, "syncOptions (Replace=true)")
	s.expectOrder("", `"Replace=true"`)

	s.SyncPolicy = fmt.Sprintf(format, "", "two")
	s.apply()
	s.awaitAll(status.ManualChange, "[source]", "managedNamespaceMetadata")
	s.awaitRepair("prod", "1.1.0", "first")
	s.argosync(t, "rollback", s.app("prod"))
	s.awaitRuns("1.0.0", "first", "prod")
	s.await("prod", status.RolledBack, "managedNamespaceMetadata")
	must(t, hasTier("one"))

	s.argosync(t, "resume", s.app("prod"))
	s.Rules[0] = class("infra", "any", "split", "")
	s.apply()
	s.awaitAll(status.UpToDate)
	must(t, hasTier("two"))
	s.expectOrder("dev prod dev prod dev prod", "rollout")
}

func TestStatusAndDiffNameTheFieldsBehindAHeldChange(t *testing.T) {
	t.Parallel()
	for name, syncPolicy := range map[string]string{"client": "", "server": "syncOptions: [ServerSideApply=true]"} {
		t.Run(name, func(t *testing.T) {
			s := usualStack(t, "prod")
			s.SyncPolicy, s.Rules[1] = syncPolicy, driftPolicy("mode: warn")
			s.deploy()
			s.holdCommit()
			// The snapshot is of a split, which Argo CD has never compared with.
			s.PublishAppChart(t, s.Name, "1.1.0")
			s.notify("prod")
			s.awaitRuns("1.1.0", "first", "prod")
			s.await("prod", status.ManualChange)
			s.argosync(t, "status", s.Name, "--fail-on-drift")

			s.editMessage("prod")
			_, err := s.Kube().AppsV1().Deployments(s.Name).Patch(t.Context(), s.Name+"-prod", "application/strategic-merge-patch+json",
				[]byte(`{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"app:2"}]}}}}`), metav1.PatchOptions{FieldManager: "kubectl-set"})
			must(t, err)
			const image = "/spec/template/spec/containers/0/image"
			s.await("prod", status.ManualChange, "/data/message", image)
			must(t, containsAll(s.argosync(t, "status", s.Name), "differs in /data/message", "differs in "+image))
			must(t, containsAll(s.as("viewer")("diff", s.app("prod"), "--drift").stdout, `/data/message: "first" -> "by hand"`, image+`: "app:1" -> "app:2"`))

			s.Rules[1] = driftPolicy("mode: correct")
			s.apply()
			s.awaitRuns("1.1.0", "first", "prod")
			s.awaitQuiet("prod")
			must(t, containsAll(s.field(deployments, s.Name+"-prod", "spec", "template"), "app:1", "message:first"))
		})
	}
}

func TestApplicationsWithoutAStreamArePolled(t *testing.T) {
	s := usualStack(t, "prod1", "prod2")
	agent := s.ownAgent("--argocd-streams=1")
	s.deploy()
	s.commit("values.yaml", "message: held")
	for _, env := range s.Envs {
		s.notify(env)
		s.await(env, status.ManualChange)
	}
	for _, env := range s.Envs {
		s.awaitRepair(env, "1.0.0", "first")
	}
	awaitMetric(t, agent, "argosync_argocd_streams 1")
}

func TestApplicationTooLargeForASnapshotIsNotRepaired(t *testing.T) {
	s := usualStack(t, "prod")
	var templates []string
	for i := range 8 {
		noise := make([]byte, snapshot.MaxBytes/7)
		_, _ = rand.Read(noise)
		templates = append(templates, fmt.Sprintf("noise%d.yaml", i),
			fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: noise%d}, data: {noise: %q}}", i, base64.StdEncoding.EncodeToString(noise)))
	}
	s.publish("1.0.0", chartWith(templates...))
	s.deploy()
	s.await("prod", status.UpToDate, "more than a snapshot holds (900 KiB", "DriftUnchecked:true")
	s.editMessage("prod")
	s.await("prod", status.UpToDate, "Reported", "too large for a snapshot")
	s.stays(func() error { return s.runs("prod", "1.0.0", "by hand") })

	s.publish("1.1.0", chartWith())
	s.notify("prod")
	s.awaitRuns("1.1.0", "first", "prod")
	s.await("prod", status.UpToDate, "DriftUnchecked:false")
	s.awaitRepair("prod", "1.1.0", "first")
}

// Argo CD's result of a repair from the snapshot marks every other object for pruning, until it is replaced.
func TestCrashDuringARepairLeavesNothingToActOn(t *testing.T) {
	s := usualStack(t, "prod")
	s.SyncPolicy = "automated: {prune: true}"
	agent := s.ownAgent()
	s.deploy()
	s.holdCommit()
	deployment := s.field(deployments, s.Name+"-prod", "metadata", "uid")
	s.killDuringRepair(agent)
	s.restart(agent)
	s.awaitNoRepairResult()
	s.await("prod", status.ManualChange, "values")
	s.awaitQuiet("prod")
	must(t, s.runs("prod", "1.0.0", "first"))

	s.killDuringRepair(agent)
	s.Sync(t, s.app("prod"))
	s.awaitRuns("1.0.0", "held", "prod")
	s.WaitHealthy(t, s.app("prod"))
	s.restart(agent)
	s.awaitNoRepairResult()
	s.await("prod", status.UpToDate)
	s.awaitRepair("prod", "1.0.0", "held")
	if now := s.field(deployments, s.Name+"-prod", "metadata", "uid"); now != deployment || strings.Count(s.timeline.order("rollout"), "prod") != 1 {
		t.Errorf("the Deployment was replaced, or the agent synced again: %s", s.timeline.order("rollout"))
	}
}

const refuseAgentsWrites = `---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: %[1]s}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [argoproj.io], apiVersions: ["*"], operations: [UPDATE], resources: [applications], resourceNames: [%[1]s-prod]}]},
  validations: [{expression: %[2]q, message: not now}, {expression: "!has(object.spec.info)", message: in force}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: %[1]s}, spec: {policyName: %[1]s, validationActions: [Deny]}}`

// refuseWrites has Kubernetes refuse the agent's writes of prod that meet a condition, which stops it at that step.
func (s *stack) refuseWrites(condition string, meanwhile func()) {
	s.t.Helper()
	awaitRule := func(inForce bool) {
		sandboxtest.Eventually(s.t, func() error {
			_, err := s.Dynamic().Resource(sandbox.Applications).Namespace(s.Namespace).Patch(s.t.Context(), s.Name+"-prod", "application/merge-patch+json",
				[]byte(`{"spec":{"info":[{"name":"a","value":"b"}]}}`), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
			if (err != nil) != inForce {
				return fmt.Errorf("a trial write gives %v", err) //nolint:errorlint // It may be nil.
			}
			return nil
		})
	}
	s.MustApply(s.t, fmt.Sprintf(refuseAgentsWrites, s.Name, "!(request.userInfo.username.endsWith('argosync-agent') && "+condition+")"))
	awaitRule(true)
	meanwhile()
	must(s.t, s.Kube().AdmissionregistrationV1().ValidatingAdmissionPolicyBindings().Delete(s.t.Context(), s.Name, metav1.DeleteOptions{}))
	awaitRule(false)
}

func TestRepairLeavesAFieldThatTheManifestIgnores(t *testing.T) {
	s := usualStack(t, "prod")
	s.Sources += ", ignoreDifferences: [{kind: ConfigMap, jsonPointers: [/data/image]}]"
	s.deploy()
	s.holdCommit()
	s.edit(configMaps, s.Name, s.Name+"-prod", `{"data":{"image":"the cluster's"}}`)
	s.awaitRepair("prod", "1.0.0", "first")
	must(t, containsAll(s.field(configMaps, s.Name+"-prod", "data", "image"), "the cluster's"))
}

func TestOrdinaryObjectsHaveNoDriftAndCanBePutBack(t *testing.T) {
	t.Parallel()
	for name, syncPolicy := range map[string]string{"client": "", "server": "syncOptions: [ServerSideApply=true]"} {
		t.Run(name, func(t *testing.T) {
			s := usualStack(t, "prod")
			workload, err := os.ReadFile("testdata/workload.yaml")
			must(t, err)
			s.SyncPolicy = syncPolicy
			s.publish("1.0.0", chartWith("workload.yaml", string(workload)))
			s.deploy()
			s.holdCommit()
			// After a split, Argo CD calls none of them Synced, so only the snapshot can tell.
			s.publish("1.1.0", chartWith("workload.yaml", string(workload)))
			s.notify("prod")
			s.awaitRuns("1.1.0", "first", "prod")
			s.await("prod", status.ManualChange, "Drift:[] DriftUnchecked:false")
			s.expectOrder("", "drift-repair")

			resources := []schema.GroupVersionResource{
				{Group: "apps", Version: "v1", Resource: "statefulsets"},
				{Version: "v1", Resource: "services"},
				{Version: "v1", Resource: "serviceaccounts"},
				{Group: "rbac.authorization.k8s.io", Version: "v1", Resource: "roles"},
				{Group: "rbac.authorization.k8s.io", Version: "v1", Resource: "rolebindings"},
				{Group: "networking.k8s.io", Version: "v1", Resource: "networkpolicies"},
				{Group: "batch", Version: "v1", Resource: "cronjobs"},
			}
			content := func(resource schema.GroupVersionResource) string {
				object := s.Get(t, resource, s.Name+"/store")
				if object == nil {
					return ""
				}
				live := document.Document(object.Object)
				live["metadata"] = live.Get("metadata", "labels")
				delete(live, "status")
				return assignedValues.ReplaceAllString(string(live.JSON()), "")
			}
			deployed := map[string]string{}
			for _, resource := range resources {
				deployed[resource.Resource] = content(resource)
				must(t, s.Dynamic().Resource(resource).Namespace(s.Name).Delete(t.Context(), "store", metav1.DeleteOptions{}))
			}
			for _, resource := range resources {
				sandboxtest.Eventually(t, func() error { return containsAll(content(resource), deployed[resource.Resource]) })
			}
			s.awaitQuiet("prod")
			repairs := len(s.timeline.matching("drift-repair"))
			s.stays(func() error { return s.is("prod", status.ManualChange) })
			if now := len(s.timeline.matching("drift-repair")); now != repairs {
				t.Errorf("repairs go on: %+v", s.status("prod"))
			}
		})
	}
}

// assignedValues matches what Kubernetes picks for a new Service.
var assignedValues = regexp.MustCompile(`10\.96\.\d+\.\d+|"nodePort":\d+`)
