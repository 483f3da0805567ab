package simulation_test

import (
	"slices"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

var imagePortion = change.Portion{Files: []string{"values.yaml"}, Count: 1, Claims: []change.Claim{
	rule.FileChange{Path: "values.yaml", Kinds: []rule.Change{rule.ChangeImage, rule.ChangeValues}, Uninspected: rule.ChangeValues}.Claim(),
}}

// inspectingWorld has Git say that each commit changes an image, to the content that *files names.
func inspectingWorld(t *testing.T, prod string, files *string) *world {
	t.Helper()
	w := deployedWorld(t, "classes: ["+class("images", "image", "split, inspectCommits: true", "", prod)+"]", "dev", "prod")
	w.intercept = func(q question) reply {
		switch {
		case q.topic != aboutCommits:
			return nil
		case *files == "":
			return commitVerdict(change.Verdict{Position: 1})
		}
		return commitVerdict(change.Verdict{Position: 1, Automatic: imagePortion, ID: *files})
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
	readable := w.intercept
	w.intercept = func(q question) reply {
		if q.topic == aboutCommits && q.application == "dev" {
			return noAnswer("no route")
		}
		return readable(q)
	}
	w.pushAndSettle(true)
	w.expect("dev", status.UnreadableCommit, "no route")
	w.expect("prod", status.EarlierWave, "dev")
	w.expectStarted("")
	w.intercept = readable
	w.settle()
	w.expectStarted("dev:1 prod:1")
}

func TestACommitOfUnreadFilesNeedsNoRender(t *testing.T) {
	w := inspectingWorld(t, "", new(""))
	inspect := w.intercept
	w.intercept = func(q question) reply {
		if q.topic == aboutRenders {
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
	w.intercept = func(q question) reply {
		if q.topic == aboutCommits {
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
	w.intercept = func(q question) reply {
		if q.topic == aboutCommits || q.topic == aboutEffects {
			t.Errorf("it asks about %s", q.topic)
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
	w.offline, w.intercept = false, func(q question) reply {
		if q.topic == aboutEffects {
			return noAnswer("no route")
		}
		return nil
	}
	w.settle()
	w.expect("dev", status.Guarded, "no route")
	if w.expectStarted(""); !w.status("dev").Pending[0].Held {
		t.Error("the change is not shown as held")
	}
	w.intercept = nil
	w.settle()
	w.expectStarted("dev:1 prod:1")
}

func TestAnUnreadCommitHoldsAClassThatDoesNotInspect(t *testing.T) {
	w := inspectingWorld(t, "", new("v2"))
	w.setPolicy("classes: [" + class("all", "any", "hold", "", "") + ", {name: dashboards, paths: ['*.json']}]")
	readable := w.intercept
	w.intercept = func(q question) reply {
		if q.topic == aboutCommits && q.application == "dev" {
			return noAnswer("no route")
		}
		return readable(q)
	}
	w.pushAndSettle(true)
	w.expectStarted("")
}

func TestNothingShipsOfACommitThatIsNotSplit(t *testing.T) {
	w := inspectingWorld(t, "", new("v2"))
	held := change.Portion{Claims: []change.Claim{{rule.ChangeValues}}, Files: []string{"held.yaml"}, Count: 1}
	w.alwaysAnswer(aboutCommits, commitVerdict(change.Verdict{Position: 1, Automatic: imagePortion, Held: held, ID: "v2"}))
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
	w.intercept = func(q question) reply {
		if q.topic == aboutEffects && !q.sync.Next.SameInline(q.sync.Desired) {
			return noAnswer("they are pinned")
		}
		return nil
	}
	w.onStart = func(*application, record.Intent) { w.intercept = nil }
	w.bump("dev")
	if w.hang(); w.intercept != nil {
		t.Errorf("no sync starts: %+v", w.status("dev"))
	}
}

func TestAReleaseOfAMixedCommitNamesThatCommit(t *testing.T) {
	for _, onMixed := range []string{"hold", "split"} {
		w := newWorld(t, "classes: ["+class("images", "image", onMixed+", inspectCommits: true", "", "")+"]", "dev")
		w.layout = chartInGit
		w.deployAll()
		w.pause("dev", 0)
		w.pushAndWait(func(v *values) { newTag(v); newSetting(v) })
		if got := w.records["dev"].Releasable.Revisions; got[1] != "2" {
			t.Errorf("under %s, a release is said to ship %v", onMixed, got)
		}
	}
}
