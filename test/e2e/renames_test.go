package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// folderStack has an Application for each folder apps/ID, whose objects are named after its wave and not after the Application.
func folderStack(t *testing.T, rules ...string) *stack {
	t.Helper()
	s := newStack(t, "prod1")
	s.moveFolder("", "prod1", "first", "one")
	s.Generators = fmt.Sprintf(`{matrix: {generators: [{git: {repoURL: %q, revision: main, directories: [{path: "apps/*"}]}}, `+
		`{list: {elements: [{id: "{{.path.basename}}", env: prod}]}}]}}`, s.RepoURL(s.Name))
	s.Sources = fmt.Sprintf(`source: {repoURL: %q, targetRevision: main, path: "{{.path.path}}", helm: {releaseName: shop}}`, s.RepoURL(s.Name))
	s.SyncPolicy, s.Rules = "syncOptions: [FailOnSharedResource=true]", rules
	s.apply()
	return s
}

// moveFolder commits the chart to one folder, with a message and a step for its hook, and takes it out of another, if that is not empty.
func (s *stack) moveFolder(from, to, message, step string) {
	s.t.Helper()
	files := map[string]string{}
	var removed []string
	for path, text := range sandboxtest.Chart() {
		if files["apps/"+to+"/"+path] = text; from != "" {
			removed = append(removed, "apps/"+from+"/"+path)
		}
	}
	files["apps/"+to+"/Chart.yaml"] = "{apiVersion: v2, name: shop, version: 1.0.0}\n"
	files["apps/"+to+"/templates/hook.yaml"] = "{apiVersion: v1, kind: ConfigMap, metadata: {generateName: hook-, annotations: {argocd.argoproj.io/hook: PreSync}}, data: {step: " + step + "}}\n"
	files["apps/"+to+"/values.yaml"] = fmt.Sprintf("{message: %s, image: 'app:1', replicas: 1, progressDeadlineSeconds: 600, hook: {}}\n", message)
	if from != "" {
		removed = append(removed, "apps/"+from+"/Chart.yaml", "apps/"+from+"/templates/hook.yaml")
	}
	s.MustCommit(s.t, s.Name, files, removed...)
	if from != "" {
		s.announceLoss(from)
	}
}

func (s *stack) shopSays(message string) func() error {
	return func() error {
		if got := s.field(configMaps, "shop", "data", "message"); got != message {
			return fmt.Errorf("the shop says %q, and not %q", got, message)
		}
		return nil
	}
}

func TestRenamedFolderDeletesNoObject(t *testing.T) {
	s := folderStack(t, class("all", "any", "hold", "approval: true"), ruleOf("ChangeGuard", "data", "maxDeletions: 0"))
	s.Protected = true
	s.apply()
	s.await("prod1", status.AwaitingApproval)
	s.argosync(t, "approve", s.Name, "--wave", "prod")
	s.await("prod1", status.UpToDate)
	intact := s.untouched("shop")

	s.argosync(t, "pause", s.Name)
	s.moveFolder("prod1", "prod2", "first", "one")
	s.awaitWhile(intact, func() error { return s.is("prod2", status.Paused, "takeover of "+s.Name+"-prod1") })
	s.settles(intact, "prod1", status.Paused, "no longer generated")
	s.prints("history "+s.Name, "remove", "NoLongerGenerated")

	t.Log("The new Application needs no approval, and the old one has nothing left to delete")
	s.argosync(t, "resume", s.Name)
	s.awaitWhile(intact, func() error { return s.is("prod2", status.UpToDate) })
	s.settles(intact, "prod1", status.RemovalHeld, "deletes no object", "protected")

	t.Log("A revert gives the objects back")
	s.moveFolder("prod2", "prod1", "first", "one")
	s.awaitWhile(intact, func() error { return s.is("prod2", status.RemovalHeld, "deletes no object") })
	s.awaitWhile(intact, func() error { return s.is("prod1", status.UpToDate) })
	s.argosync(t, "release", s.Name)
	s.awaitWhile(intact, func() error { return s.isGone("prod2") })
	s.stays(intact)
}

func TestApplicationThatMovesToAnotherSetKeepsItsObjects(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.Rules = []string{chartClass(), removalClass("removalGrace: 0s")}
	s.deploy()
	intact := s.untouched(s.objectsOf("prod")...)
	s.Values = "message: held"
	s.apply()
	s.await("prod", status.ManualChange)
	other := document.Document(s.Get(t, sandbox.ApplicationSets, s.Name).Object)
	other.Set(map[string]any{"name": s.Name + "-other", "namespace": s.Namespace, "annotations": other.Get("metadata", "annotations")}, "metadata")
	other.Set([]any{map[string]any{"list": map[string]any{"elements": []any{map[string]any{"id": "prod", "env": "prod"}}}}}, "spec", "generators")
	delete(other, "status")
	delete(other.Object("metadata", "annotations"), policy.StatusAnnotation)
	s.MustApply(t, string(other.JSON()))
	t.Cleanup(func() {
		must(t, s.Dynamic().Resource(sandbox.ApplicationSets).Namespace(s.Namespace).Delete(background, other.Name(), metav1.DeleteOptions{}))
	})
	s.prints("status "+other.Name(), "already owned")

	s.drop("prod")
	s.settles(intact, "prod", status.StillNeeded, "the set "+other.Name()+" generates it now", "--keep-objects")
	s.argosync(t, "release", s.app("prod"), "--keep-objects")
	s.awaitWhile(intact, func() error {
		if owner := observed.ApplicationOf(s.application("prod")).Set; owner != other.Name() {
			return fmt.Errorf("it belongs to %q", owner)
		}
		return s.is("prod", status.UnknownBaseline)
	})
	s.prints("diff "+s.app("prod"), "It is not known what", "ConfigMap", "/data/message")
	s.stays(func() error { return s.runs("prod", "1.0.0", "first") })
}

func TestRenameShipsNoHeldChange(t *testing.T) {
	t.Parallel()
	for changed, c := range map[string]struct{ message, step string }{"shop": {"second", "one"}, "hook-": {"first", "two"}} {
		t.Run(strings.Trim(changed, "-"), func(t *testing.T) {
			s := folderStack(t, ruleOf("RolloutClass", "lifecycle", "changes: [create, remove], removalGrace: 0s"))
			s.await("prod1", status.UpToDate)
			intact := s.untouched("shop")
			asBefore := func() error { return errors.Join(intact(), s.shopSays("first")()) }

			s.moveFolder("prod1", "prod2", c.message, c.step)
			s.awaitWhile(asBefore, func() error {
				return s.is("prod2", status.ManualChange, "takeover of", "which changes ConfigMap", changed)
			})
			s.settles(asBefore, "prod1", status.StillNeeded, "waits for the first deployment of "+s.Name+"-prod2")

			s.argosync(t, "release", s.Name)
			s.awaitWhile(intact, s.shopSays(c.message))
			s.awaitWhile(intact, func() error { return s.isGone("prod1") })
			s.settles(intact, "prod2", status.UpToDate)
		})
	}
}

func TestRenameShipsNoHeldValuesThatChangeNoObject(t *testing.T) {
	t.Parallel()
	const (
		object = `{{ if .Values.first }}{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}{{ end }}`
		hook   = `{apiVersion: v1, kind: ConfigMap, metadata: {name: extra, annotations: {argocd.argoproj.io/hook: %s}}, data: {first: "{{ .Values.first }}"}}`
		source = `source: {repoURL: %q, chart: %s, targetRevision: 2.0.0, helm: {releaseName: shop, valuesObject: {first: %t}}}`
	)
	for name, c := range map[string]struct{ template, says string }{
		"deletion":    {object, "which leaves out ConfigMap"},
		"sync hook":   {fmt.Sprintf(hook, "PreSync"), "which may change ConfigMap"},
		"delete hook": {fmt.Sprintf(hook, "PostDelete"), "which may change ConfigMap"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t, "prod1")
			s.publish("2.0.0", chartWith("extra.yaml", c.template))
			s.Sources, s.Rules = fmt.Sprintf(source, s.ChartURL(), s.Name, true), []string{ruleOf("RolloutClass", "lifecycle", "changes: [create, remove], removalGrace: 0s")}
			s.deploy()
			s.Sources = fmt.Sprintf(source, s.ChartURL(), s.Name, false)
			s.apply()
			s.await("prod1", status.ManualChange)

			intact := s.untouched("shop")
			s.Envs = []string{"prod2"}
			s.apply()
			waits := func() error {
				if s.status("prod2").Reason == status.UpToDate {
					return errors.New("it has taken over")
				}
				return intact()
			}
			s.awaitWhile(waits, func() error { return s.is("prod2", status.ManualChange, c.says, "extra") })
			s.settles(waits, "prod1", status.StillNeeded)

			s.argosync(t, "release", s.Name)
			s.awaitWhile(intact, func() error { return s.isGone("prod1") })
			if c.template == object && s.Get(t, configMaps, s.Name+"/extra") != nil {
				t.Error("the release has left the ConfigMap")
			}
		})
	}
}

func TestMoveOntoTheObjectsOfARemovalIsNoTakeover(t *testing.T) {
	s := newStack(t, "prod1", "prod2")
	here, there := s.Name, s.Name+"-there"
	s.CreateNamespace(t, there)
	place := func(elements string, namespaces ...any) {
		s.Generators = fmt.Sprintf("{list: {elements: ["+elements+"]}}", namespaces...)
		s.apply()
	}
	const first, second = "{id: prod1, env: prod, in: %s}, ", "{id: prod2, env: prod, in: %s}"
	s.Sources = fmt.Sprintf(`source: {repoURL: %q, chart: %s, targetRevision: 1.0.0, helm: {releaseName: shop}}`, s.ChartURL(), s.Name)
	s.MovedTo, s.SyncPolicy, s.Rules = `"{{.in}}"`, "automated: {prune: true}", []string{ruleOf("RolloutClass", "lifecycle", "changes: [create, remove], removalGrace: 0s")}
	place(first+second, here, there)
	s.awaitAll(status.UpToDate)
	intact := s.untouched("shop")

	place(first+second, there, here)
	s.awaitAll(status.ManualChange, "destination")
	place(second, here)
	s.settles(intact, "prod1", status.StillNeeded, "renders", "and has yet to take it over")
	s.settles(intact, "prod2", status.ManualChange, "destination")

	s.argosync(t, "release", s.app("prod2"))
	s.awaitWhile(intact, func() error { return s.isGone("prod1") })
	s.settles(intact, "prod2", status.UpToDate)
}

func TestTakeoverSaysWhatItPrunes(t *testing.T) {
	s := newStack(t, "prod1")
	const source = `source: {repoURL: %q, chart: %s, targetRevision: 2.0.0, helm: {releaseName: shop, valuesObject: {first: %t}}}`
	s.publish("2.0.0", chartWith("extra.yaml", `{{ if .Values.first }}{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}{{ end }}`))
	s.Sources, s.SyncPolicy, s.Rules = fmt.Sprintf(source, s.ChartURL(), s.Name, true), "automated: {prune: true}", []string{chartClass()}
	s.deploy()
	intact := s.follow(configMaps, s.Name, "extra")

	s.Envs, s.Sources = []string{"prod2"}, fmt.Sprintf(source, s.ChartURL(), s.Name, false)
	s.apply()
	s.await("prod2", status.ManualChange, "leaves out")
	s.argosync(t, "release", s.app("prod2"))
	s.await("prod2", status.UpToDate)

	s.Envs = []string{"prod1"}
	s.apply()
	s.settles(intact, "prod1", status.ManualChange, "takeover of "+s.Name+"-prod2, which prunes ConfigMap "+s.Name+"/extra")
}
