package apply

import (
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

const policyText = `{"version":1,"agentStarts":true}`

// application is Synced and Healthy. Its status lacks the null in its Helm values, as Argo CD writes it.
func application(t *testing.T, name string, reason status.Reason) document.Document {
	t.Helper()
	var parsed document.Document
	err := yaml.Unmarshal([]byte(`
kind: Application
metadata: {namespace: argocd, name: `+name+`}
spec:
  source: {repoURL: "https://charts.example.com", chart: web, helm: {valuesObject: {replicas: 2, probe: null}}}
  destination: {name: in-cluster}
  syncPolicy: {automated: {}}
status:
  sourceType: Helm
  health: {status: Healthy}
  sync:
    status: Synced
    revision: 1.0.0
    comparedTo:
      source: {repoURL: "https://charts.example.com", chart: web, helm: {valuesObject: {replicas: 2}}}
      destination: {name: in-cluster}
`), &parsed)
	if err != nil {
		t.Fatal(err)
	}
	report := status.Status{Version: status.Version, Policy: policy.Digest(policyText), State: reason.State(), Reason: reason}
	parsed.Set(report.Encode(), "metadata", "annotations", policy.StatusAnnotation)
	return parsed
}

func governedSet() document.Document {
	set := document.Document{"kind": document.KindApplicationSet}
	set.Set(policyText, "spec", "template", "metadata", "annotations", policy.Annotation)
	return set
}

func TestANullInHelmValuesIsNoNewSpec(t *testing.T) {
	applications := []document.Document{application(t, "web", status.UpToDate)}
	byArgoCD := argoCDProgress(document.Document{}, applications, time.Time{})["web"]
	byAgent := agentProgress(governedSet(), applications, map[string]bool{}, nil)["web"]
	if byArgoCD.stage != healthy || byAgent.stage != healthy {
		t.Errorf("by Argo CD it %s, and by the agent it %s", byArgoCD.reason, byAgent.reason)
	}
}

func TestAReportFromBeforeTheSpecEndsNoWait(t *testing.T) {
	for _, reason := range []status.Reason{status.UpToDate, status.ManualChange, status.SyncFailed} {
		edited := application(t, "web", reason)
		edited.Set("2.0.0", "spec", "source", "targetRevision")
		if got := agentProgress(governedSet(), []document.Document{edited}, map[string]bool{}, nil)["web"]; got.stage != underWay {
			t.Errorf("with the reason %s it %s", reason, got.reason)
		}
	}
}

func TestApplyDoesNotWaitForARolloutThatARollbackHalts(t *testing.T) {
	for first, want := range map[status.Reason]stage{status.RolledBack: needsPerson, status.Syncing: underWay} {
		applications := []document.Document{application(t, "dev", first), application(t, "prod", status.RolloutHalted)}
		halted, _ := status.Of(applications[1])
		halted.Blocker = &status.Blocker{Application: "argocd/dev", Needs: status.NeedsSync}
		applications[1].Set(halted.Encode(), "metadata", "annotations", policy.StatusAnnotation)
		if got := agentProgress(governedSet(), applications, map[string]bool{}, nil)["prod"]; got.stage != want {
			t.Errorf("behind %s it has the stage %d, want %d", first, got.stage, want)
		}
	}
}

func TestFailureKeepsItsCauseOnceTheNextSyncIsRequested(t *testing.T) {
	failing := application(t, "dev", status.UpToDate)
	failing.Set(map[string]any{"phase": "Failed", "message": "the hook failed", "finishedAt": "2026-01-05T10:00:00Z"}, "status", "operationState")
	failing.Set(map[string]any{"sync": map[string]any{}}, "operation")
	if got, want := progressByStatus(failing, time.Time{}, true), (progress{failed, "failed to sync: the hook failed"}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWaitFailsForARollbackAndNotForWhatIsLeftBehindOrFrozen(t *testing.T) {
	saying := func(detail string) status.Explanation { return status.Explanation{Detail: detail}.Rendered() }
	for want, report := range map[progress]status.Status{
		{failed, "is Held: rolled back"}:           {Reason: status.RolledBack, Explanation: saying("rolled back"), Failure: "the check failed"},
		{needsPerson, "is Held: by a person"}:      {Reason: status.RolledBack, Explanation: saying("by a person")},
		{needsPerson, "is left behind: tolerated"}: {Reason: status.SyncFailed, Explanation: saying("tolerated"), LeftBehind: true},
		{needsPerson, "is Waiting: until January"}: {Reason: status.Frozen, Explanation: saying("until January")},
	} {
		report.Version, report.Policy, report.State = status.Version, policy.Digest(policyText), report.Reason.State()
		reported := application(t, "dev", report.Reason)
		reported.Set(report.Encode(), "metadata", "annotations", policy.StatusAnnotation)
		if got := agentProgress(governedSet(), []document.Document{reported}, map[string]bool{"dev": false}, nil)["dev"]; got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
