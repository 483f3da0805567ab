package simulation_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/migrate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

const corrects = ", drift: {name: heal, mode: correct}"

func anyChange(changes string) string {
	return "classes: [" + class("all", changes, "split", "", "") + "]"
}

// push commits, and has each Application hear of it.
func (w *world) push(edit func(*values)) {
	w.commitValues(edit)
	for _, a := range w.apps {
		w.poll(a.Name.Name)
	}
}

func unrelated(*values)    {}
func newSetting(v *values) { v.setting++ }

func (w *world) expectLive(name string, want content) {
	w.t.Helper()
	if live := w.app(name).live; live.content != want || live.edited {
		w.t.Errorf("%s runs %+v, want %+v; it is %+v", name, live, want, w.status(name))
	}
}

func TestUnrelatedCommitIsNeverShownAndStartsNoSync(t *testing.T) {
	w := deployedWorld(t, anyChange("any"), "dev")
	w.push(unrelated)
	for range roundsToSettle {
		if w.round(true); w.status("dev").Reason != status.UpToDate || len(w.status("dev").Pending) > 0 {
			t.Fatalf("it is %+v", w.status("dev"))
		}
	}
	w.expectStarted("")
	if pinned, unchanged := releaseOf(*w.records["dev"].Baseline).commit, w.status("dev").Unchanged; pinned != 1 || !slices.Equal(unchanged, []string{"2"}) {
		t.Errorf("the baseline is at commit %d, and %v are unchanged", pinned, unchanged)
	}
}

func TestCommitThatOnlyARenderOrASecretShowsRollsOutInWaves(t *testing.T) {
	for name, edit := range map[string]func(*values){"a hook": func(v *values) { v.hook++ }, "a Secret": func(v *values) { v.password++ }} {
		t.Run(name, func(t *testing.T) {
			w := deployedWorld(t, anyChange("any"), "dev", "prod")
			w.commitValues(edit)
			w.poll("prod")
			w.settle()
			w.expectStarted("dev:1 prod:1")
			w.expectLive("prod", w.renderOf(w.head))
		})
	}
}

func TestCommitsWithoutRenders(t *testing.T) {
	down := func(question) reply { return noAnswer("no answer") }
	onlyGit := func(q question) reply {
		if q.topic == aboutFiles {
			return nil
		}
		return down(q)
	}
	gone := func(q question) reply {
		if q.topic == aboutFiles {
			return noAnswer("no such commit")
		}
		if q.topic == aboutRenders || q.topic == aboutPins {
			return refusal("no such commit")
		}
		return nil
	}
	for name, c := range map[string]struct {
		changes   string
		intercept func(question) reply
		edit      func(*values)
		bumps     bool
		reason    status.Reason
		started   string
	}{
		"no account, Synced":          {"any", nil, unrelated, false, status.UpToDate, ""},
		"no account, OutOfSync":       {"any", nil, newSetting, false, status.UpToDate, "dev:1"},
		"an outage, Synced":           {"any", onlyGit, unrelated, false, status.UpToDate, ""},
		"an outage, OutOfSync":        {"any", onlyGit, newSetting, false, status.UpToDate, "dev:1"},
		"an outage of Git too":        {"any", down, newSetting, false, status.ManualChange, ""},
		"an outage, and a split":      {"chart_version", down, newSetting, true, status.ManualChange, "dev:2"},
		"a pin is gone, and no need":  {"any", gone, unrelated, false, status.ManualChange, ""},
		"a pin is gone, and a split":  {"chart_version", gone, newSetting, true, status.ComparisonFailed, ""},
		"a pin is gone, and it holds": {"chart_version", gone, newSetting, false, status.ManualChange, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := deployedWorld(t, anyChange(c.changes), "dev")
			w.intercept, w.offline = c.intercept, c.intercept == nil
			if w.push(c.edit); c.bumps {
				w.bump("dev")
			}
			w.settle()
			w.settle()
			w.expect("dev", c.reason, "")
			w.expectStarted(c.started)
		})
	}
}

func TestWithoutAnAccountACommitThatWasSyncedHoldsNoChart(t *testing.T) {
	w := deployedWorld(t, charts("hold", "", ""), "dev")
	w.offline = true
	w.push(unrelated)
	w.settle()
	w.bump("dev")
	w.settle()
	w.expectStarted("dev:2")
}

func TestRenderChange(t *testing.T) {
	republished := func(t *testing.T, changes string) *world {
		w := deployedWorld(t, anyChange(changes)+corrects, "dev", "prod")
		w.builds[1]++
		w.hardRefresh(w.app("prod"))
		w.settle()
		return w
	}
	t.Run("is not claimed by any, and holds nothing", func(t *testing.T) {
		w := republished(t, "any")
		w.expect("prod", status.ManualChange, "")
		w.editByHand(w.app("prod"))
		w.settle()
		w.expectLive("prod", content{1, 0, 1, 1, values{setting: 1, password: 1, hook: 1}})
		w.bump("dev")
		w.settle()
		w.expectStarted("dev:2 prod:2")
		w.expect("prod", status.UpToDate, "")
	})
	t.Run("goes in waves, once, and cannot be rolled back", func(t *testing.T) {
		w := republished(t, "render")
		w.expectStarted("dev:1 prod:1")
		w.expectLive("dev", w.renderOf(w.head))
		w.expectLive("prod", w.renderOf(w.head))
		w.expect("prod", status.UpToDate, "")
		if to := w.rollBack("prod"); to != nil {
			t.Errorf("a rollback would go to %v", to)
		}
	})
}

func TestHeldChangeCostsNoQuestionsWhileNothingHappens(t *testing.T) {
	w := deployedWorld(t, charts("hold", "", "")+corrects, "dev")
	w.push(newSetting)
	w.settle()
	w.now = w.now.Add(time.Hour)
	w.poll("dev")
	if w.round(true); len(w.last.Queries) > 0 || !w.last.Wake.IsZero() || len(w.last.Watches) != 1 {
		t.Errorf("it wants %+v", w.last)
	}
}

func TestStatusKeepsItsHeldChangeThroughARepair(t *testing.T) {
	w := deployedWorld(t, charts("hold", "", "")+corrects, "dev")
	w.push(newSetting)
	w.settle()
	w.editByHand(w.app("dev"))
	for range roundsToSettle {
		if w.round(true); w.status("dev").Reason != status.ManualChange || len(w.status("dev").Pending) != 1 {
			t.Fatalf("it is %+v", w.status("dev"))
		}
	}
	w.expectLive("dev", content{1, 0, 1, 1, values{setting: 1, password: 1, hook: 1}})
}

func TestSyncedApplicationWithNoHistoryIsAdoptedOnlyIfThatIsTrue(t *testing.T) {
	for edit, reason := range map[*func(*values)]status.Reason{new(unrelated): status.UpToDate, new(newSetting): status.UnknownBaseline} {
		w := deployedWorld(t, charts("split", "", ""), "dev")
		w.misreports, w.app("dev").History = func() bool { return true }, nil
		w.push(*edit)
		w.forgetAgent()
		w.restart()
		w.settle()
		w.expect("dev", reason, "")
	}
}

// asVersion1 leaves of each record what that version had.
func (w *world) asVersion1(edit func(*record.Record)) {
	for name, r := range w.records {
		r.Version, r.SetUID, r.Deployment, r.Content, r.Inert = 1, "", "", record.Content{}, nil
		edit(&r)
		w.records[name] = r
	}
	clear(w.snapshots)
	w.restart()
}

func TestRecordOfVersion1LosesThePinsThatWereNeverDeployed(t *testing.T) {
	w := deployedWorld(t, charts("split", "", "")+corrects, "dev")
	w.push(newSetting)
	w.editByHand(w.app("dev"))
	w.asVersion1(func(r *record.Record) { r.Baseline = new(w.head.inputs()) })
	w.settle()
	w.expect("dev", status.ManualChange, "")
	w.expectStarted("")
	w.expectLive("dev", content{1, 0, 1, 1, values{setting: 1, password: 1, hook: 1}})
	w.bump("dev")
	w.settle()
	w.expectLive("dev", content{2, 0, 1, 1, values{setting: 1, password: 1, hook: 1}})
}

func TestApprovalOfACreateOutlivesVersion1(t *testing.T) {
	w := newWorld(t, charts("hold", "", "approval: true"), "prod")
	w.commands.Pause = &record.Pause{}
	w.settle()
	w.approve()
	w.asVersion1(func(r *record.Record) {
		r.PendingApprovals = slices.Clone(r.PendingApprovals)
		r.PendingApprovals[0].Change = document.Digest(w.head.inputs().SourceIDs())
	})
	w.commands.Pause = nil
	w.settle()
	w.expectStarted("prod:1")
}

func TestApplicationOfAnotherSetWithTheSameNameIsNew(t *testing.T) {
	for setUID, setting := range map[string]int{"web": 1, "another": 2} {
		w := deployedWorld(t, charts("split", "", ""), "dev")
		w.push(newSetting)
		w.settle()
		if setUID != w.set.UID {
			w.set.UID, w.set.StatusText = setUID, ""
		}
		w.storeSet()
		w.recreate(w.app("dev"))
		w.settle()
		if got := w.app("dev").live; got.applies != 1 || got.setting != setting {
			t.Errorf("in set %s, it runs %+v", setUID, got)
		}
	}
}

func TestSyncOptionsCanBePinnedAndNamespaceMetadataCannot(t *testing.T) {
	for want, settings := range map[string]change.Settings{"[[]]": {Options: []string{"Replace=true"}}, "[]": {Namespace: "new"}} {
		w := deployedWorld(t, charts("split", "", ""), "dev")
		options := [][]string{}
		w.onStart = func(_ *application, intent record.Intent) { options = append(options, intent.Inputs.Settings.Options) }
		w.app("dev").settings = settings
		w.bump("dev")
		w.settle()
		if report := w.status("dev"); fmt.Sprint(options) != want || report.State != status.Held {
			t.Errorf("with %+v, syncs had the options %v, and it is %+v", settings, options, report)
		}
	}
}

func TestSecretIsNotRepairedOnTheWordOfAComparisonThatWasNeverRendered(t *testing.T) {
	w := deployedWorld(t, charts("split", "", "")+corrects, "dev")
	w.settle()
	w.misreports = func() bool { return true }
	w.push(func(v *values) { v.password++ })
	for range 3 { // The agent hears that the commit renders the same, and asks for a refresh.
		w.answer()
		w.passAt(w.now)
	}
	for range 5 {
		w.round(true)
	}
	w.app("dev").live.secretDeleted = true
	w.app("dev").live.writes++
	w.onStart = func(_ *application, intent record.Intent) { t.Errorf("it starts %+v", intent) }
	w.settle()
	if drift := w.status("dev").Drift; len(drift) != 1 || drift[0].Action != status.DriftReported {
		t.Errorf("its drift is %+v", drift)
	}
}

func TestApplicationThatIsMadeAgainIsDeployedAlthoughAnObjectWasSpared(t *testing.T) {
	w := deployedWorld(t, charts("hold", "", ""), "dev")
	a := w.app("dev")
	w.recreate(a)
	a.live.applies, a.live.secretDeleted = 1, true
	w.settle()
	w.expectStarted("dev:1")
}

func TestOptionsThatChangeDuringAPersonsSyncStayHeld(t *testing.T) {
	w := deployedWorld(t, charts("split", "", ""), "dev")
	a := w.app("dev")
	w.syncByHand(a)
	a.SyncOptions = []string{"ServerSideApply=true"}
	a.settings = change.NewSettings(a.SyncOptions, nil, nil)
	w.store(a)
	w.settle()
	w.expect("dev", status.ManualChange, "argosync release")
}

func TestARecordOfVersion1IsMigratedOnceItsPolicyCanBeRead(t *testing.T) {
	w := deployedWorld(t, charts("split", "", ""), "dev")
	w.asVersion1(func(*record.Record) {})
	stored := w.records["dev"]
	if stored = migrate.Record(stored, &w.app("dev").Application, nil); decoded[record.Record](t, stored.Encode()).Version != 1 {
		t.Error("it is stored as migrated")
	}
	if stored = migrate.Record(stored, &w.app("dev").Application, w.policy); stored.Version != record.Version || stored.Deployment == "" {
		t.Errorf("it is migrated to %s", stored.Encode())
	}
}

func TestAutomaticCommitToASecretDeploysAlthoughItsFirstComparisonWasNeverRendered(t *testing.T) {
	w := deployedWorld(t, "classes: ["+class("all", "any", "hold", "", "")+"]", "dev")
	w.settle()
	w.misreports, w.app("dev").unwatched = func() bool { return true }, true
	w.push(func(v *values) { v.password++ })
	w.settle()
	if live, want := w.app("dev").live.password, w.commits[w.head.commit].password; live != want {
		t.Errorf("it runs password %d and not %d:\n%s", live, want, w.statuses())
	}
}

func TestObjectThatAPersonHasSyncedAheadIsNotSaidToBeChecked(t *testing.T) {
	w := deployedWorld(t, charts("hold", "", "")+corrects, "dev")
	w.holdValues()
	w.syncAs(w.app("dev"), "syncs only its ConfigMap", func(op *observed.Operation) { op.By, op.Partial = "bob", true })
	w.settle()
	if !w.status("dev").DriftUnchecked {
		t.Errorf("its status claims to know all drift:\n%s", w.statuses())
	}
}
