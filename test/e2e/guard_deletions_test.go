package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// claimNamed writes a claim with more annotations.
func claimNamed(name, annotations string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s, annotations: {argocd.argoproj.io/ignore-healthcheck: "true", %s}},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}`, name, annotations)
}

func statefulSet(replicas int, retention string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: %d, podManagementPolicy: Parallel,
  persistentVolumeClaimRetentionPolicy: {%s}, selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db}]}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}]}}`, replicas, retention)
}

const (
	forceAndReplace = `argocd.argoproj.io/sync-options: "Force=true,Replace=true"`
	holdsClaims     = "hold: [{kind: PersistentVolumeClaim, actions: [delete]}]"
)

// follow waits for an object, and returns a check that fails once that very object is deleted.
// It takes the finalizers off, since no controller of the sandbox lets a claim go.
func (s *stack) follow(resource schema.GroupVersionResource, namespace, name string) (isIntact func() error) {
	s.t.Helper()
	sandboxtest.Eventually(s.t, func() error {
		if s.Get(s.t, resource, namespace+"/"+name) == nil {
			return fmt.Errorf("%s does not exist", name)
		}
		return nil
	})
	s.edit(resource, namespace, name, `{"metadata": {"finalizers": null}}`)
	uid := s.Get(s.t, resource, namespace+"/"+name).GetUID()
	return func() error {
		if live := s.Get(s.t, resource, namespace+"/"+name); live == nil || live.GetUID() != uid || live.GetDeletionTimestamp() != nil {
			return fmt.Errorf("%s is deleted", name)
		}
		return nil
	}
}

func (s *stack) awaitDeletion(isIntact func() error) {
	s.t.Helper()
	sandboxtest.Eventually(s.t, func() error {
		if isIntact() == nil {
			return fmt.Errorf("nothing is deleted: %+v", s.status(s.Envs[0]))
		}
		return nil
	})
}

// awaitWhileIntact is await for dev, and fails as soon as the object is deleted.
func (s *stack) awaitWhileIntact(isIntact func() error, reason status.Reason, parts ...string) {
	s.t.Helper()
	sandboxtest.Eventually(s.t, func() error {
		must(s.t, isIntact())
		return s.is("dev", reason, parts...)
	})
}

// ship publishes a chart with one more template, in which NAME stands for the stack's name, and asks for it.
func (s *stack) ship(version, template string) {
	s.t.Helper()
	s.publish(version, chartWith("more.yaml", strings.ReplaceAll(template, "NAME", s.Name)))
	s.Version = version
	s.apply()
}

// guardedStack runs the template. Argo CD 2.14 does not say that an object with no health check is missing, so it cannot come with the create.
func guardedStack(t *testing.T, guard, template string) *stack {
	t.Helper()
	s := newStack(t, "dev")
	s.Values = ""
	s.SyncPolicy, s.Rules = "automated: {prune: true}", []string{class("all", "any", "hold", ""), guardOf(guard)}
	s.deploy()
	s.ship("1.0.1", template)
	s.awaitRuns("1.0.1", "hello", "dev")
	s.awaitAll(status.UpToDate)
	return s
}

// Each case ends with a release, which shows that Argo CD or Kubernetes really deletes the object.
func TestAGuardHoldsEveryWayOfDeleting(t *testing.T) {
	t.Parallel()
	const force = "argocd.argoproj.io/sync-options: Force=true"
	claim := func(name string) func(*stack) func() error {
		return func(s *stack) func() error { return s.follow(claims, s.Name, name) }
	}
	for name, c := range map[string]struct {
		before, after string
		victim        func(*stack) (isIntact func() error)
		says          string
	}{
		"namespace": {"{apiVersion: v1, kind: Namespace, metadata: {name: NAME-other}}", "", func(s *stack) func() error {
			s.MustApply(s.t, claimNamed("data, namespace: "+s.Name+"-other", ""))
			return s.follow(claims, s.Name+"-other", "data")
		}, "delete all that is in Namespace NAME-other"},
		"owner": {"{apiVersion: v1, kind: ConfigMap, metadata: {name: owner}}", "", func(s *stack) func() error {
			owner := fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, name: owner, uid: %s}", s.field(configMaps, "owner", "metadata", "uid"))
			s.MustApply(s.t, claimNamed("data, namespace: "+s.Name+", ownerReferences: ["+owner+"]", ""))
			s.notify("dev")
			return s.follow(claims, s.Name, "data")
		}, "delete PersistentVolumeClaim NAME/data (with ConfigMap NAME/owner)"},
		"scale":   {statefulSet(2, "whenScaled: Delete"), statefulSet(1, "whenScaled: Delete"), claim("data-db-1"), "delete PersistentVolumeClaim NAME/data-db-1"},
		"set":     {statefulSet(1, "whenDeleted: Delete"), "", claim("data-db-0"), "delete PersistentVolumeClaim NAME/data-db-0 (with StatefulSet NAME/db)"},
		"replace": {claimNamed("data", ""), claimNamed("data", forceAndReplace), claim("data"), "delete PersistentVolumeClaim NAME/data (to create it again)"},
		"force": {
			claimNamed("data", force), strings.Replace(claimNamed("data", force), "ReadWriteOnce", "ReadWriteMany", 1), claim("data"),
			"delete PersistentVolumeClaim NAME/data (to create it again)",
		},
		"refused": {
			"{apiVersion: v1, kind: Secret, metadata: {name: precious, annotations: {" + force + "}}}",
			"{apiVersion: v1, kind: Secret, metadata: {name: precious, annotations: {" + force + "}}, stringData: {no key: a}}",
			func(s *stack) func() error { return s.follow(secrets, s.Name, "precious") }, "delete Secret NAME/precious (to create it again)",
		},
		"adopted": {
			claimNamed("data", ""), claimNamed("data, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: gone, uid: gone}]", ""), claim("data"),
			"delete PersistentVolumeClaim NAME/data (by a new owner or expiry)",
		},
		"hook": {
			"{apiVersion: v1, kind: Secret, metadata: {name: precious, annotations: {helm.sh/hook: pre-install}}}",
			"{apiVersion: v1, kind: Secret, metadata: {name: precious, annotations: {helm.sh/hook: pre-install}}}",
			func(s *stack) func() error { return s.follow(secrets, s.Name, "precious") }, "delete Secret NAME/precious (as a hook)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := guardedStack(t, "hold: [{kind: PersistentVolumeClaim, actions: [delete]}, {name: precious, kind: Secret, actions: [delete]}]", c.before)
			s.expectHeldUntilReleased(c.victim(s), c.after, c.says)
		})
	}
}

// expectHeldUntilReleased ships a template that deletes an object. The preview and the agent must say the same of it.
func (s *stack) expectHeldUntilReleased(isIntact func() error, template, says string) {
	s.t.Helper()
	says = strings.ReplaceAll(says, "NAME", s.Name)
	s.ship("1.1.0", template)
	s.awaitWhileIntact(isIntact, status.Guarded, `guard "data"`, says)
	must(s.t, containsAll(s.argosync(s.t, "diff", s.Name, "--revision", "1.1.0"), `Waits for a person: guard "data"`, says))
	must(s.t, isIntact())
	s.argosync(s.t, "release", s.Name)
	s.awaitDeletion(isIntact)
}

// Argo CD prunes only a CRD whose manifest has its tracking label or annotation.
func TestAGuardHoldsTheDeletionOfACRDForItsObjects(t *testing.T) {
	s := guardedStack(t, "hold: [{kind: Widget, actions: [delete]}]", `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: widgets.NAME.example, labels: {app.kubernetes.io/instance: NAME-dev},
    annotations: {argocd.argoproj.io/tracking-id: "NAME-dev:apiextensions.k8s.io/CustomResourceDefinition:NAME/widgets.NAME.example"}},
  spec: {group: NAME.example, scope: Namespaced, names: {kind: Widget, plural: widgets},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`)
	s.MustApply(t, fmt.Sprintf("{apiVersion: %s.example/v1, kind: Widget, metadata: {name: one, namespace: %[1]s}}", s.Name))
	widget := s.follow(schema.GroupVersionResource{Group: s.Name + ".example", Version: "v1", Resource: "widgets"}, s.Name, "one")
	s.expectHeldUntilReleased(widget, "", "CustomResourceDefinition widgets.NAME.example")
}

func TestAGuardHoldsTheDeletionOfAChildApplicationForItsObjects(t *testing.T) {
	s := guardedStack(t, holdsClaims, "")
	child := func(name, version string) string {
		return fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Application,
  metadata: {name: NAME-%s, namespace: %s, finalizers: [resources-finalizer.argocd.argoproj.io]},
  spec: {project: default, destination: {server: %q, namespace: NAME}, syncPolicy: {automated: {}}, source: {repoURL: %q, chart: NAME, targetRevision: %s}}}`,
			name, s.Namespace, sandbox.InCluster, s.ChartURL(), version)
	}
	s.publish("0.1.0", chartWith("data.yaml", claimNamed("data", "")))
	s.ship("1.0.2", child("stateful", "0.1.0")+"\n---\n"+child("stateless", "1.0.0"))
	claim, settings := s.follow(claims, s.Name, "data"), s.follow(configMaps, s.Name, s.Name+"-stateless")
	s.awaitAll(status.UpToDate)

	s.ship("1.0.3", child("stateful", "0.1.0")) // The other child has no claim.
	s.awaitDeletion(settings)
	s.awaitAll(status.UpToDate)
	s.expectHeldUntilReleased(claim, "", "delete PersistentVolumeClaim NAME/data (with Application argocd/NAME-stateful)")
}

func TestAGuardLetsThroughWhatDeletesNoClaim(t *testing.T) {
	stays := claimNamed("forced", "argocd.argoproj.io/sync-options: Force=true") + `
---
{apiVersion: v1, kind: Secret, metadata: {name: hook, annotations: {helm.sh/hook: pre-upgrade}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: NAME-other, annotations: {` + forceAndReplace + `}}}`
	s := guardedStack(t, holdsClaims, stays+"\n---\n"+statefulSet(1, "whenScaled: Delete"))
	forced, retained := s.follow(claims, s.Name, "forced"), s.follow(claims, s.Name, "data-db-0")
	s.ship("1.1.0", stays)
	s.awaitRuns("1.1.0", "hello", "dev")
	s.awaitAll(status.UpToDate)
	must(t, errors.Join(forced(), retained()))
}

const (
	holdsSecrets = "hold: [{kind: Secret, actions: [delete]}]"
	newSecret    = "{apiVersion: v1, kind: Secret, metadata: {name: '{{ .Release.Name }}-key'}}"
	failingHook  = `{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {argocd.argoproj.io/hook: PostSync}},
  spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: migrate, image: fail}]}}}}`
)

func TestARollbackGoesAheadAndLeavesAGuardedObjectForAPerson(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.SyncPolicy, s.Values = "automated: {prune: true}, retry: {limit: 0}", ""
	s.Rules = []string{ruleOf("RolloutClass", "all", fmt.Sprintf("changes: [any], onFailure: rollback, waves: "+waves, "")), guardOf(holdsSecrets)}
	s.deploy()
	s.ship("1.1.0", newSecret+"\n---\n"+marker("new")+`
{{ if hasSuffix "prod" .Release.Name }}
---
`+failingHook+"\n{{ end }}")
	key, unguarded := s.follow(secrets, s.Name, s.Name+"-dev-key"), s.follow(configMaps, s.Name, s.Name+"-dev-marker")
	s.awaitWhileIntact(key, status.RolledBack, `guard "data"`, "delete Secret "+s.Name+"/"+s.Name+"-dev-key", "argosync release")
	s.awaitDeletion(unguarded)
	must(t, s.runs("dev", "1.0.0", "hello"))

	s.await("prod", status.RolledBack, "-prod-key")
	s.PublishAppChart(t, s.Name, "1.1.1")
	if review := s.argosync(t, "diff", s.Name, "--revision", "1.1.1"); strings.Contains(review, "for a person") {
		t.Errorf("the review takes a kept object for a reason to wait:\n%s", review)
	}
	s.Version = "1.1.1"
	s.apply()
	s.awaitRuns("1.1.1", "hello", s.Envs...)
	s.await("prod", status.Guarded, "-prod-key")
	s.awaitWhileIntact(key, status.Guarded, "-dev-key", "argosync release")
	must(t, containsAll(s.argosync(t, "release", s.Name), "-dev-key", `overrules: guard "data"`))
	s.awaitDeletion(key)
	s.awaitAll(status.UpToDate)
}

func TestAReleaseWhileTheAPIIsDownLeavesAGuardedObject(t *testing.T) {
	s := newStack(t, "dev")
	var down atomic.Bool
	s.proxiedAgent(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if down.Load() {
			sandboxtest.Fault(http.StatusServiceUnavailable).Serve(w, r, upstream)
			return
		}
		upstream.ServeHTTP(w, r)
	}, nil)
	s.Values, s.SyncPolicy, s.Rules = "", "automated: {prune: true}", []string{class("all", "any", "hold", ""), guardOf(holdsSecrets)}
	s.deploy()
	s.ship("1.0.1", newSecret)
	key := s.follow(secrets, s.Name, s.Name+"-dev-key")
	s.awaitAll(status.UpToDate)

	down.Store(true)
	s.upgrade("1.1.0")
	s.awaitWhileIntact(key, status.Guarded, "cannot get the render", "could not answer")
	s.argosync(t, "release", s.Name)
	s.awaitWhileIntact(key, status.Guarded, "the prune of Secret "+s.Name+"/"+s.Name+"-dev-key waits")
	must(t, s.runs("dev", "1.1.0", "hello"))
	down.Store(false)
	s.awaitWhileIntact(key, status.Guarded, `guard "data"`, "is not pruned")
	s.argosync(t, "release", s.Name)
	s.awaitDeletion(key)
}

func TestAnUndoLeavesAGuardedObject(t *testing.T) {
	s := newStack(t, "dev")
	s.SyncPolicy, s.Rules = "automated: {prune: true}, retry: {limit: 0}", []string{class("all", "any", "hold", ""), guardOf(holdsSecrets)}
	s.deploy()
	s.ship("1.1.0", newSecret+"\n---\n"+failingHook)
	key := s.follow(secrets, s.Name, s.Name+"-dev-key")
	s.await("dev", status.SyncFailed)
	s.Version = "1.0.0"
	s.apply()
	s.awaitWhileIntact(key, status.Guarded, "is not pruned", "delete Secret")
	must(t, s.runs("dev", "1.0.0", "first"))
}

func TestARollbackOfInlineValuesLeavesAGuardedObject(t *testing.T) {
	s := guardedStack(t, holdsSecrets, "{apiVersion: v1, kind: Secret, metadata: {name: old}}\n---\n{{ if .Values.key }}"+newSecret+"{{ end }}")
	s.Values = "message: second, key: true"
	s.apply()
	key := s.follow(secrets, s.Name, s.Name+"-dev-key")
	s.awaitAll(status.UpToDate)
	s.argosync(t, "rollback", s.Name)
	s.awaitWhileIntact(key, status.RolledBack, `guard "data"`, "delete Secret")
	must(t, s.runs("dev", "1.0.1", "hello"))
}

func TestARollbackThatWouldRecreateAGuardedObjectWaits(t *testing.T) {
	s := guardedStack(t, holdsClaims, claimNamed("data", forceAndReplace))
	s.follow(claims, s.Name, "data")
	s.edit(claims, s.Name, "data", `{"metadata": {"annotations": {"argocd.argoproj.io/sync-options": null}}}`)
	s.notify("dev")
	s.ship("1.1.0", claimNamed("data", ""))
	s.awaitRuns("1.1.0", "hello", "dev")
	s.awaitAll(status.UpToDate)
	claim := s.follow(claims, s.Name, "data")

	s.argosync(t, "rollback", s.Name)
	s.awaitWhileIntact(claim, status.Guarded, "rollback", "delete PersistentVolumeClaim "+s.Name+"/data (to create it again)")
	s.argosync(t, "release", s.Name)
	s.awaitDeletion(claim)
	s.awaitRuns("1.0.1", "hello", "dev")
}
