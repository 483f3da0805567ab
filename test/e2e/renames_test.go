package e2e

import (
	"errors"
	"fmt"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// folderStack has an Application for each folder apps/ID, whose objects are named after its wave and not after the Application.
func folderStack(t *testing.T, rules ...string) *stack {
	t.Helper()
	s := newStack(t, "prod1")
	s.moveFolder("", "prod1", "first")
	s.Generators = fmt.Sprintf(`{matrix: {generators: [{git: {repoURL: %q, revision: main, directories: [{path: "apps/*"}]}}, `+
		`{list: {elements: [{id: "{{.path.basename}}", env: prod}]}}]}}`, s.RepoURL(s.Name))
	s.Sources = fmt.Sprintf(`source: {repoURL: %q, targetRevision: main, path: "{{.path.path}}", helm: {releaseName: shop}}`, s.RepoURL(s.Name))
	s.SyncPolicy, s.Rules = "syncOptions: [FailOnSharedResource=true]", rules
	s.apply()
	return s
}

// moveFolder commits the chart with a message to one folder, and takes it out of another, if that is not empty.
func (s *stack) moveFolder(from, to, message string) {
	s.t.Helper()
	files := map[string]string{}
	var removed []string
	for path, text := range sandboxtest.Chart() {
		if files["apps/"+to+"/"+path] = text; from != "" {
			removed = append(removed, "apps/"+from+"/"+path)
		}
	}
	files["apps/"+to+"/Chart.yaml"] = "{apiVersion: v2, name: shop, version: 1.0.0}\n"
	files["apps/"+to+"/templates/hook.yaml"] = "{apiVersion: v1, kind: ConfigMap, metadata: {generateName: hook-, annotations: {argocd.argoproj.io/hook: PreSync}}}\n"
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
	s.moveFolder("prod1", "prod2", "first")
	s.awaitWhile(intact, func() error { return s.is("prod2", status.Paused, "takeover of "+s.Name+"-prod1") })
	s.settles(intact, "prod1", status.Paused, "no longer generated")
	s.prints("history "+s.Name, "remove", "NoLongerGenerated")

	t.Log("The new Application needs no approval, and the old one has nothing left to delete")
	s.argosync(t, "resume", s.Name)
	s.awaitWhile(intact, func() error { return s.is("prod2", status.UpToDate) })
	s.settles(intact, "prod1", status.RemovalHeld, "deletes no object", "protected")

	t.Log("A revert gives the objects back")
	s.moveFolder("prod2", "prod1", "first")
	s.awaitWhile(intact, func() error { return s.is("prod2", status.RemovalHeld, "deletes no object") })
	s.awaitWhile(intact, func() error { return s.is("prod1", status.UpToDate) })
	s.argosync(t, "release", s.Name)
	s.awaitWhile(intact, func() error { return s.isGone("prod2") })
	s.stays(intact)
}

func TestRenameShipsNoHeldChange(t *testing.T) {
	s := folderStack(t, ruleOf("RolloutClass", "lifecycle", "changes: [create, remove], removalGrace: 0s"))
	s.await("prod1", status.UpToDate)
	intact := s.untouched("shop")
	asBefore := func() error { return errors.Join(intact(), s.shopSays("first")()) }

	s.moveFolder("prod1", "prod2", "second")
	s.awaitWhile(asBefore, func() error { return s.is("prod2", status.ManualChange, "takeover of", "which changes ConfigMap") })
	s.settles(asBefore, "prod1", status.StillNeeded, "waits for the first deployment of "+s.Name+"-prod2")

	s.argosync(t, "release", s.Name)
	s.awaitWhile(intact, s.shopSays("second"))
	s.awaitWhile(intact, func() error { return s.isGone("prod1") })
	s.settles(intact, "prod2", status.UpToDate)
}
