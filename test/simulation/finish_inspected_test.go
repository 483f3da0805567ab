package simulation_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/seeded"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func newTag(v *values) { v.tag++ }

// finishingImages has image bumps in Git go through three waves, of which the first two soak. Other files are held.
func finishingImages(t *testing.T, in layout, settings string, more ...string) *world {
	soaking := func(name, claims string) string {
		return strings.Replace(class(name, "", "split, "+finish+", "+claims+settings, "soak: 10m", ""), "env: staging}", "env: staging}, soak: 10m", 1)
	}
	classes := []string{strings.Replace(soaking("images", "inspectCommits: true"), "changes: []", "changes: [image]", 1)}
	for _, paths := range more {
		classes = append(classes, strings.Replace(soaking("files", paths), "soak: 10m", "soak: 30m", 1))
	}
	w := newWorld(t, "classes: ["+strings.Join(classes, ", ")+"]", "dev", "staging", "prod")
	w.layout = in
	w.deployAll()
	w.settle()
	return w
}

func (w *world) expectTags(want ...int) {
	w.t.Helper()
	var got []int
	for _, a := range w.apps {
		got = append(got, a.live.tag)
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("the tags are %v, want %v:\n%s", got, want, w.statuses())
	}
}

func (w *world) pushAndWait(edit func(*values)) {
	w.push(edit)
	w.settle()
}

func TestWavesFinishAnInspectedCommitAndHoldItsOtherFiles(t *testing.T) {
	for name, test := range map[string]struct {
		in     layout
		pushes []func(*values)
	}{
		"only images":                  {valueFiles, []func(*values){newTag, unrelated, newTag, newTag}},
		"a split by an overlay":        {chartInGit, []func(*values){newSetting, newTag, newSetting, newTag, unrelated, newTag}},
		"held files after the images":  {chartInGit, []func(*values){newTag, newTag, newTag, newSetting}},
		"held files in the first wave": {chartInGit, []func(*values){func(v *values) { newTag(v); newSetting(v) }, newTag, newTag}},
	} {
		t.Run(name, func(t *testing.T) {
			w := finishingImages(t, test.in, "")
			for _, edit := range test.pushes {
				w.pushAndWait(edit)
			}
			w.expectTags(1, 0, 0)
			w.expect("dev", status.Finishing, "wave dev finishes")
			w.restart()
			w.wait(10 * time.Minute)
			w.expectTags(3, 1, 0)
			w.wait(10 * time.Minute)
			w.expectTags(3, 3, 1)
			w.wait(10 * time.Minute)
			w.expectTags(3, 3, 3)
			w.expectSettings(1, 1, 1)
			if w.settle(); len(w.last.Refreshes)+len(w.last.Queries) > 0 || len(w.started) != 6 {
				t.Errorf("after the syncs %v, it asks for %+v %+v", w.started, w.last.Refreshes, w.last.Queries)
			}
		})
	}
}

func TestHeldFilesAreReleasedThroughWavesThatFinish(t *testing.T) {
	w := finishingImages(t, chartInGit, "")
	w.pushAndWait(newTag)
	w.pushAndWait(func(v *values) { newTag(v); newSetting(v) })
	w.release(record.ReleaseOptions{Class: "images"})
	w.settle()
	w.expectSettings(2, 1, 1)
	for range 3 {
		w.wait(10 * time.Minute)
	}
	w.expectSettings(2, 2, 2)
	w.expectTags(2, 2, 2)
}

func TestAnInspectedCommitThatFailsGoesNoFurther(t *testing.T) {
	for _, onFailure := range []string{"halt", "rollback"} {
		w := finishingImages(t, chartInGit, ", degradedGrace: 0s, onFailure: "+onFailure)
		w.pushAndWait(newTag)
		w.wait(10 * time.Minute)
		w.pushAndWait(unrelated)
		w.turn("staging", rule.Degraded)
		for range 3 {
			w.pushAndWait(unrelated)
			w.wait(10 * time.Minute)
		}
		if w.app("prod").live.tag != 0 || w.status("prod").Reason != status.RolloutHalted {
			t.Errorf("under %s, the failure in staging does not stop prod:\n%s", onFailure, w.statuses())
		}
		w.pushAndWait(newTag)
		for range 3 {
			w.wait(10 * time.Minute)
		}
		w.expectTags(2, 2, 2)
	}
}

func TestACommitOfTwoClassesWaitsForTheSoakOfBoth(t *testing.T) {
	w := finishingImages(t, valueFiles, "", "paths: [web/settings.yaml]")
	w.pushAndWait(func(v *values) { newTag(v); newSetting(v) })
	w.pushAndWait(newTag)
	w.wait(15 * time.Minute)
	w.expectTags(1, 0, 0)
	w.wait(15 * time.Minute)
	w.expectTags(2, 1, 0)
	w.expectSettings(2, 2, 1)
}

func TestAWaveLeavesACommitThatCannotBeSplit(t *testing.T) {
	w := finishingImages(t, valueFiles, "")
	w.pause("dev", 0)
	w.pushAndWait(func(v *values) { newTag(v); newSetting(v) })
	w.tell("dev", record.Resume)
	w.settle()
	w.expect("dev", status.MixedChange, "which is held")
	w.pushAndWait(func(v *values) { v.setting-- })
	w.expectTags(1, 0, 0)
	w.expectSettings(1, 1, 1)
}

func TestProdAdvancesUnderASteadyStreamOfInspectedCommits(t *testing.T) {
	t.Parallel()
	seeded.Run(t, 20, func(r *rand.Rand) {
		w := finishingImages(t, chartInGit, "")
		soaked := map[int]time.Time{}
		w.onApply = func(a *application, _ observed.Operation, next content) {
			if a.Name.Name == "staging" {
				soaked[next.tag] = w.now.Add(10 * time.Minute)
			} else if until, ran := soaked[next.tag]; a.Name.Name == "prod" && (!ran || w.now.Before(until)) {
				t.Errorf("prod takes the tag %d, which staging has not passed", next.tag)
			}
		}
		for range 40 {
			if w.push(seeded.Pick(r, newTag, newTag, newSetting, unrelated)); r.IntN(10) == 0 {
				w.restart()
			}
			for w.now = w.now.Add(2 * time.Minute); r.IntN(20) > 0; {
				w.round(true)
			}
		}
		if w.expectSettings(1, 1, 1); w.app("prod").live.tag == 0 {
			t.Errorf("prod has never advanced:\n%s", w.statuses())
		}
	})
}

func TestHistoryHasWhatShipsBesideACommitThatCannotBeSplit(t *testing.T) {
	w := finishingImages(t, valueFiles, "")
	c := keepHistory(w)
	w.pushAndWait(newTag)
	w.pushAndWait(func(v *values) { newTag(v); newSetting(v) })
	w.wait(10 * time.Minute)
	w.wait(10 * time.Minute)
	w.expectTags(1, 1, 1)
	if want := "image 1 -> 2 in web/image.yaml: Finished dev staging prod\n"; !strings.HasPrefix(c.String(), want) {
		t.Errorf("the history is:\n%s", c)
	}

	w.release(record.ReleaseOptions{Class: "images"})
	for range 3 {
		w.wait(10 * time.Minute)
	}
	w.expectSettings(2, 2, 2)
	if strings.Contains(c.String(), "Superseded") {
		t.Errorf("every commit has shipped, and the history is:\n%s", c)
	}
}

func TestCommitThatEveryWaveHasLeftBehindDoesNotComeBackWithTheNext(t *testing.T) {
	for name, w := range map[string]*world{
		"inspected": finishingImages(t, chartInGit, ""),
		"whole":     deployedWorld(t, "classes: ["+class("all", "any", "split, "+finish, "soak: 10m", "")+"]", "dev", "staging", "prod"),
	} {
		t.Run(name, func(t *testing.T) {
			w.t = t
			w.wait(10 * time.Minute)
			w.pushAndWait(newTag)
			w.pushAndWait(func(v *values) { v.tag-- })
			for range 3 {
				w.wait(10 * time.Minute)
			}
			w.expectTags(0, 0, 0)
			w.pushAndWait(func(v *values) { v.tag = 5 })
			w.expectTags(5, 0, 0)
		})
	}
}

func TestReleaseOfHeldFilesShipsNoFilesThatWereRolledBack(t *testing.T) {
	for name, isReleasedFirst := range map[string]bool{"released after the rollback": false, "released before it": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "classes: ["+class("images", "image", "split, inspectCommits: true", "", "")+"]", "dev")
			w.layout = chartInGit
			w.deployAll()
			w.pushAndWait(newTag)
			w.pushAndWait(newSetting)
			w.pause("dev", 0)
			if isReleasedFirst {
				w.release(record.ReleaseOptions{Class: "images"})
				w.settle()
			}
			w.tell("dev", record.RollBack)
			w.settle()
			w.commands.Pauses = nil
			w.settle()
			if released := w.release(record.ReleaseOptions{Class: "images"}); len(released) > 0 {
				t.Errorf("it releases %v", released)
			}
			w.settle()
			w.expectTags(0)
			w.expect("dev", status.RolledBack, "argosync retry")
		})
	}
}

func TestReleaseNamesTheAutomaticFilesThatGoWithIt(t *testing.T) {
	w := finishingImages(t, chartInGit, "")
	w.pushAndWait(func(v *values) { newTag(v); newSetting(v) })
	if listed := w.records["prod"].Releasable.Covered(false).Summary; !strings.Contains(listed, "image.yaml") || !strings.Contains(listed, "settings.yaml") {
		t.Errorf("a release lists %q", listed)
	}
}

func TestApplicationThatHasSeenARevertNeverTakesWhatItReverts(t *testing.T) {
	for _, inspects := range []string{"image], inspectCommits: true, onMixed: split", "any], onMixed: split"} {
		for _, minutes := range []int{0, 6, 12} { // The next commit comes before staging has passed the first, and after.
			fields := strings.Replace(chartsWith(finish, "soak: 10m", "soak: 10m", ""), "create, chart_version], onMixed: split", inspects, 1)
			w := newWorld(t, fields, "dev", "staging", "prod")
			w.layout = chartInGit
			w.deployAll()
			w.wait(10 * time.Minute)
			w.pushAndWait(newTag)
			w.wait(10 * time.Minute)
			w.wait(4 * time.Minute)
			w.pushAndWait(func(v *values) { v.tag-- })
			w.expectTags(0, 1, 0)
			w.onApply = func(a *application, _ observed.Operation, applied content) {
				if a.Name.Name == "prod" && applied.tag == 1 {
					t.Errorf("with [%s and %d minutes, prod takes what was reverted", inspects, minutes)
				}
			}
			w.wait(time.Duration(minutes) * time.Minute)
			w.pushAndWait(func(v *values) { v.tag = 5 })
			for range 4 {
				w.wait(10 * time.Minute)
			}
			w.expectTags(5, 5, 5)
		}
	}
}

func TestFixDoesNotBringBackWhatWasRolledBackByWayOfTheCommitBefore(t *testing.T) {
	for _, inspects := range []string{"image], inspectCommits: true, onMixed: split", "any], onMixed: split"} {
		fields := strings.Replace(chartsWith(finish, "soak: 10m", "soak: 10m", ""), "create, chart_version], onMixed: split", inspects, 1)
		for _, between := range []func(*values){unrelated, newSetting} {
			w := newWorld(t, fields, "dev", "staging", "prod")
			w.layout = chartInGit
			w.deployAll()
			w.wait(10 * time.Minute)
			w.pushAndWait(newTag)
			w.wait(10 * time.Minute)
			w.tell("staging", record.RollBack)
			w.settle()
			w.pushAndWait(between)
			if !w.policy.Inspects() && w.status("staging").Reason != status.RolledBack {
				continue // A commit that renders differently may be the fix.
			}
			w.onApply = func(a *application, _ observed.Operation, applied content) {
				if a.Name.Name != "dev" && applied.tag == 1 {
					t.Errorf("with [%s, %s takes what was rolled back", inspects, a.Name.Name)
				}
			}
			w.release(record.ReleaseOptions{Class: "charts"})
			w.settle()
			w.pushAndWait(newTag)
			for range 5 {
				w.wait(10 * time.Minute)
			}
			w.expectTags(2, 2, 2)
		}
	}
}

func TestFixDoesNotRetryWhatHasFailedByWayOfTheCommitBefore(t *testing.T) {
	w := finishingImages(t, chartInGit, "")
	w.pushAndWait(newTag)
	w.broken[1] = true
	w.wait(10 * time.Minute)
	w.expect("staging", status.SyncFailed, "")
	w.broken[1] = false
	w.pushAndWait(newSetting)
	w.onApply = func(a *application, _ observed.Operation, applied content) {
		if a.Name.Name != "dev" && applied.tag == 1 {
			t.Errorf("%s takes what has failed", a.Name.Name)
		}
	}
	w.pushAndWait(newTag)
	for range 5 {
		w.wait(10 * time.Minute)
	}
	w.expectTags(2, 2, 2)
}
