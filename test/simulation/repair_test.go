package simulation_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// expectDrift checks the actions, fields and messages of an Application's drift. An empty text means none.
func (w *world) expectDrift(want string) {
	w.t.Helper()
	var got string
	for _, d := range w.status("dev").Drift {
		got += fmt.Sprint(d.Action, " ", d.Fields, " ", d.Message)
	}
	if !strings.Contains(got, want) || want == "" && got != "" {
		w.t.Errorf("the drift of dev is %q, want %q", got, want)
	}
}

func TestDeletedSecretIsRepairedOnlyIfItsValuesCannotBeNew(t *testing.T) {
	const random = "Reported [] its values may be random"
	renderAgain := func(w *world) { w.hardRefresh(w.app("dev")) }
	for name, c := range map[string]struct {
		before func(*world)
		want   string
	}{
		"one render":     {func(*world) {}, random},
		"a hard refresh": {renderAgain, ""},
		"one before a restart": {func(w *world) {
			renderAgain(w)
			w.settle()
			w.restart()
		}, ""},
		"one before the deployment": {func(w *world) {
			renderAgain(w)
			w.settle()
			w.bump("dev")
		}, random},
		"a held change": {func(w *world) { w.head.message++ }, ""},
		"one that is withdrawn after a hard refresh": {func(w *world) {
			w.head.message++
			w.settle()
			renderAgain(w)
			w.settle()
			w.head.message--
		}, random},
		"a commit that the chart may not read": {func(w *world) { w.push(unrelated) }, random},
		"a day": {func(w *world) {
			w.bump("dev")
			w.settle()
			w.wait(26 * time.Hour)
		}, ""},
		"an Argo CD that renders a pinned ref apart": {func(w *world) {
			renderAgain(w)
			w.separatesPinnedRefs = true
		}, "Reported [] Argo CD before 3.6"},
	} {
		t.Run(name, func(t *testing.T) {
			w := deployedWorld(t, charts("hold", "", "")+corrects, "dev")
			w.settle()
			c.before(w)
			w.settle()
			live := &w.app("dev").live
			live.secretDeleted, live.writes = true, live.writes+1
			w.settle()
			if w.expectDrift(c.want); live.secretDeleted != (c.want != "") {
				t.Errorf("that it is gone is %t", live.secretDeleted)
			}
		})
	}
}

func TestAddedFieldIsReportedThroughAnOutageAndStartsNoRepair(t *testing.T) {
	w := deployedWorld(t, charts("hold", "", "")+corrects, "dev")
	w.onStart = func(_ *application, intent record.Intent) { t.Errorf("it starts %+v", intent) }
	w.settle()
	w.addByHand(w.app("dev"), true)
	w.settle()
	w.expectDrift("Reported [/data/added] a person has added")

	w.alwaysAnswer(aboutLive, noAnswer("503"))
	w.restart()
	w.settle()
	if w.expectDrift("Reported [/data/added]"); !w.status("dev").DriftUnchecked {
		t.Errorf("in an outage, it is %+v", w.status("dev"))
	}

	w.intercept = nil
	w.addByHand(w.app("dev"), false)
	w.settle()
	if w.expectDrift(""); w.status("dev").DriftUnchecked || len(w.last.Queries) > 0 {
		t.Errorf("it is %+v, and asks %v", w.status("dev"), w.last.Queries)
	}
}

func TestFailedPollLeavesDriftUnchecked(t *testing.T) {
	w := deployedWorld(t, charts("hold", "", "")+corrects, "dev")
	w.settle()
	w.failPoll("dev", "503")
	if w.pass(never); !w.status("dev").DriftUnchecked {
		t.Errorf("it is %+v", w.status("dev"))
	}
}

func TestFailedInspectionOfAnEarlierWaveHidesNoChange(t *testing.T) {
	w := deployedWorld(t, anyChange("render"), "dev", "prod")
	w.settle()
	w.intercept = func(q question) reply {
		if q.topic != aboutLive || q.application != "dev" {
			return nil
		}
		return noAnswer("503")
	}
	w.builds[1]++
	w.hardRefresh(w.app("prod"))
	w.settle()
	w.expectStarted("")
	w.intercept = nil
	w.wait(time.Minute)
	w.expectStarted("dev:1 prod:1")
}

func TestReportFromAFailedComparisonIsNotUsedAfterIt(t *testing.T) {
	w := deployedWorld(t, charts("hold", "", "")+", drift: {name: tell, mode: warn}", "dev")
	a := w.app("dev")
	w.editByHand(a)
	w.poll("dev")
	versions := snapshot.VersionsOfRendered(w.versions(a.Name), func(manifest.Object) bool { return true })
	w.alwaysAnswer(aboutLive, inspection(snapshot.Report{RenderedVersions: versions}))
	w.settle()
	w.intercept, a.Error = nil, "the cluster does not answer"
	w.round(true)
	a.Error = ""
	w.settle()
	w.expectDrift("Reported [/data/edited]")
}

func TestNamespaceIsMadeAgainWithOnlyItsDeployedMetadata(t *testing.T) {
	tier := func(name string) document.Document { return document.Document{"labels": map[string]any{"tier": name}} }
	const refused = "plain plain plain plain "
	for name, c := range map[string]struct {
		held        document.Document
		isForgotten bool
		want        string
	}{
		"nothing held":   {tier("one"), false, refused + "plain option"},
		"other metadata": {tier("two"), false, refused + "plain manifest:one plain"},
		"no metadata":    {nil, false, refused + "plain manifest:one plain"},
		"never seen":     {tier("two"), true, refused + "plain plain"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, charts("hold", "", "")+corrects, "dev")
			a := w.app("dev")
			setMetadata := func(metadata document.Document) {
				a.NamespaceMetadata, a.settings = metadata, change.NewSettings([]string{change.CreateNamespace}, metadata, nil)
				w.settle()
			}
			setMetadata(tier("one"))
			setMetadata(c.held)
			if stored := w.records["dev"]; c.isForgotten {
				stored.Drift.NamespaceMetadata = nil
				w.records["dev"] = stored
			}

			var tries []string
			exists := false
			w.onStart = func(_ *application, intent record.Intent) {
				try := "plain"
				if intent.CreatesNamespace {
					try = "option"
				} else if intent.Manifest != nil {
					try = "manifest:" + intent.Manifest.Text("metadata", "labels", "tier")
				}
				tries, exists = append(tries, try), exists || try != "plain"
			}
			w.editByHand(a)
			for range 2 * roundsToSettle {
				if op := a.Operation; op.IsRepairOrPrune() && op.Phase == observed.Running && (!exists || w.records["dev"].Intent.Manifest != nil) {
					w.editOperation(a, func(op *observed.Operation) {
						state := map[bool]record.NamespaceState{true: record.NamespaceTerminating, false: record.NamespaceGone}[len(tries) < 5]
						if op.Phase, op.FinishedAt = observed.Succeeded, w.stamp(); !exists {
							op.Phase, op.Results = observed.Failed, []observed.Result{{Failed: true, NamespaceState: state}}
						}
					})
				}
				w.round(true)
				if drift := w.status("dev").Drift; len(tries) <= 5 && len(drift) > 0 && drift[0].Action == status.DriftContested {
					t.Fatalf("it is contested after %v", tries)
				}
			}
			if got := strings.Join(tries, " "); !strings.HasPrefix(got, c.want) || a.live.edited != c.isForgotten {
				t.Errorf("it has tried %q, want %q, and is %+v", got, c.want, w.status("dev"))
			}
			if c.isForgotten {
				w.expect("dev", status.ManualChange, "create it by hand")
			}
		})
	}
}
