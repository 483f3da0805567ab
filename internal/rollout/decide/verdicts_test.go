package decide_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// inspectingWorld has Git say that each commit changes an image, to the content that *files names.
func inspectingWorld(t *testing.T, prod string, files *string) *world {
	t.Helper()
	w := deployedWorld(t, "classes: ["+class("images", "image", "split, inspectCommits: true", "", prod)+"]", "dev", "prod")
	claim := rule.FileChange{Path: "values.yaml", Kinds: []rule.Change{rule.ChangeImage, rule.ChangeValues}, Uninspected: rule.ChangeValues}.Claim()
	w.refuses = func(q decide.Query) *decide.Response {
		switch {
		case q.Topic != decide.Commits:
			return nil
		case *files == "":
			return &decide.Response{Verdicts: []change.Verdict{{Position: 1}}}
		}
		automatic := change.Portion{Claims: []change.Claim{claim}, Files: []string{"values.yaml"}, Count: 1}
		return &decide.Response{Verdicts: []change.Verdict{{Position: 1, Automatic: automatic, ID: *files}}}
	}
	return w
}

func (w *world) pushAndSettle(matters bool) {
	w.commit(matters)
	w.poll("dev")
	w.poll("prod")
	w.settle()
}

func TestACommitThatCannotBeReadHoldsLaterWavesToo(t *testing.T) {
	w := inspectingWorld(t, "", new("v2"))
	readable := w.refuses
	w.refuses = func(q decide.Query) *decide.Response {
		if q.Topic == decide.Commits && q.Application.Name == "dev" {
			return &decide.Response{Err: errors.New("no route")}
		}
		return readable(q)
	}
	w.pushAndSettle(true)
	w.expect("dev", status.UnreadableCommit, "no route")
	w.expect("prod", status.EarlierWave, "dev")
	w.expectStarted("")
	w.refuses = readable
	w.settle()
	w.expectStarted("dev:1 prod:1")
}

func TestACommitOfUnreadFilesNeedsNoRender(t *testing.T) {
	w := inspectingWorld(t, "", new(""))
	inspect := w.refuses
	w.refuses = func(q decide.Query) *decide.Response {
		if q.Topic == decide.Renders {
			t.Error("Argo CD is asked for a render")
		}
		return inspect(q)
	}
	w.pushAndSettle(false)
	w.expect("dev", status.UpToDate, "")
	w.expectStarted("")
}

func TestOnlyOtherFilesCountAsANewChange(t *testing.T) {
	files := "v2"
	w := inspectingWorld(t, "approval: true", &files)
	w.broken[1] = true
	w.pushAndSettle(true)
	w.expectStarted("dev:1")
	w.pushAndSettle(false)
	w.expect("dev", status.SyncFailed, "image 1 -> 2 in values.yaml")
	w.expectStarted("")

	files, w.broken[1] = "v3", false
	w.pushAndSettle(true)
	w.expectStarted("dev:1")
	offered := w.records["prod"].PendingApprovals[0].ID
	w.pushAndSettle(false)
	if w.records["prod"].PendingApprovals[0].ID != offered {
		t.Error("a commit of other files has voided the approval")
	}
	files = "v4"
	w.pushAndSettle(true)
	if w.records["prod"].PendingApprovals[0].ID == offered {
		t.Error("the approval covers another image")
	}
}

func TestAVerdictOutlastsARestart(t *testing.T) {
	w := inspectingWorld(t, "approval: true", new("v2"))
	w.pushAndSettle(true)
	w.refuses = func(q decide.Query) *decide.Response {
		if q.Topic == decide.Commits {
			t.Error("Git is read again")
		}
		return nil
	}
	w.restart()
	w.settle()
	w.expect("prod", status.AwaitingApproval, "")
}

func TestATargetThatDoesNotOptInReadsNoGit(t *testing.T) {
	w := deployedWorld(t, "classes: ["+class("all", "values", "split", "", "")+"]", "dev", "prod")
	w.refuses = func(q decide.Query) *decide.Response {
		if q.Topic == decide.Commits || q.Topic == decide.Effects {
			t.Errorf("it asks about %s", q.Topic)
		}
		return nil
	}
	w.pushAndSettle(true)
	w.expectStarted("dev:1 prod:1")
}

func TestAGuardHoldsUntilItHasTheRender(t *testing.T) {
	w := deployedWorld(t, "guards: [{name: data, maxDeletions: 0}], classes: ["+class("all", "values", "hold", "", "")+"]", "dev", "prod")
	w.offline = true
	w.pushAndSettle(true)
	w.expect("dev", status.Guarded, "no Argo CD account")
	w.offline, w.refuses = false, func(q decide.Query) *decide.Response {
		if q.Topic == decide.Effects {
			return &decide.Response{Err: errors.New("no route")}
		}
		return nil
	}
	w.settle()
	w.expect("dev", status.Guarded, "no route")
	if w.expectStarted(""); !w.status("dev").Pending[0].Held {
		t.Error("the change is not shown as held")
	}
	w.refuses = nil
	w.settle()
	w.expectStarted("dev:1 prod:1")
}

func TestAnUnreadCommitHoldsAClassThatDoesNotInspect(t *testing.T) {
	w := inspectingWorld(t, "", new("v2"))
	w.setPolicy("classes: [" + class("all", "any", "hold", "", "") + ", {name: dashboards, paths: ['*.json']}]")
	readable := w.refuses
	w.refuses = func(q decide.Query) *decide.Response {
		if q.Topic == decide.Commits && q.Application.Name == "dev" {
			return &decide.Response{Err: errors.New("no route")}
		}
		return readable(q)
	}
	w.pushAndSettle(true)
	w.expectStarted("")
}

func TestNothingShipsOfACommitThatIsNotSplit(t *testing.T) {
	w := inspectingWorld(t, "", new("v2"))
	automatic := w.refuses
	w.refuses = func(q decide.Query) *decide.Response {
		response := automatic(q)
		if response != nil {
			response.Verdicts[0].Held = change.Portion{Claims: []change.Claim{{rule.ChangeValues}}, Files: []string{"held.yaml"}, Count: 1}
		}
		return response
	}
	w.pushAndSettle(true)
	w.expect("dev", status.MixedChange, "held.yaml")
	w.expectStarted("")
}

func TestARollbackOfAPersonsSyncOutlastsOtherCommits(t *testing.T) {
	w := inspectingWorld(t, "approval: true", new("v2"))
	w.pushAndSettle(true)
	w.syncByHand(w.app("prod"))
	w.settle()
	w.tell("prod", record.RollBack)
	w.settle()
	w.pushAndSettle(true)
	w.expect("prod", status.RolledBack, "")
}

func TestAGuardRendersPastACommentInTheInlineValues(t *testing.T) {
	w := deployedWorld(t, "guards: [{name: data, maxDeletions: 0}], classes: ["+class("all", "chart_version", "hold", "", "")+"]", "dev")
	r := w.records["dev"]
	baseline := r.Baseline.WithSources(slices.Clone(r.Baseline.Sources))
	baseline.Sources[0].Inline += " "
	r.Baseline = &baseline
	w.records["dev"] = r
	w.refuses = func(q decide.Query) *decide.Response {
		if q.Topic == decide.Effects && !q.Sync.Next.SameInline(q.Sync.Desired) {
			return &decide.Response{Err: errors.New("they are pinned")}
		}
		return nil
	}
	w.onStart = func(*application, record.Intent) { w.refuses = nil }
	w.bump("dev")
	if w.hang(); w.refuses != nil {
		t.Errorf("no sync starts: %+v", w.status("dev"))
	}
}
