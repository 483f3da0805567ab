package simulation_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func removalClass(settings string) string {
	return "classes: [{name: all, changes: [any], " + settings + "}]"
}

func (w *world) names() string {
	var names []string
	for _, a := range w.apps {
		names = append(names, a.Name.Name)
	}
	return strings.Join(names, " ")
}

func TestAKillAtAnyWriteDeletesNothingMore(t *testing.T) {
	t.Parallel()
	// run has dev1 removed, staging1 renamed, and prod1 left to wait for its approval.
	run := func(fatal int) (story string, writes int) {
		w := generatedWorld(t, removalClass("removalGrace: 5s, waves: "+fmt.Sprintf(threeWaves, "", "approval: true")), "dev1", "dev2", "staging1", "prod1", "prod2")
		w.reportTo(&transcript{})
		oracle := watchRemovals(w, removalTerms{isAutomatic: true, grace: 5 * time.Second, hasWaves: true, approval: true})
		w.generator.onCascade = func(a *application) { story += "the objects of " + a.Name.Name + " go, " }
		w.generate([]entry{{"dev2", "dev", "dev2"}, {"staging2", "staging", "staging1"}, {"prod2", "prod", "prod2"}})
		oracle.noteGenerator()
		w.generator.isDue = true
		for range 110 {
			w.site.advance(time.Second)
			w.runArgoCD()
			w.deliver(len(w.setEvents), len(w.appEvents))
			w.answer()
			w.pass(func() bool { writes++; return writes == fatal })
		}
		return fmt.Sprintf("%s%s stay, prod1 is %s%v", story, w.names(), w.status("prod1").Reason, w.violations), writes
	}
	const want = "the objects of dev1 go, dev2 prod1 prod2 staging2 stay, prod1 is AwaitingApproval[]"
	_, writes := run(0)
	for fatal := range writes + 1 {
		if got, _ := run(fatal); got != want {
			t.Fatalf("with a kill before write %d of %d: %s", fatal, writes, got)
		}
	}
}

func TestARenameThatIsRevertedDeletesNoObject(t *testing.T) {
	t.Parallel()
	w := generatedWorld(t, removalClass("removalGrace: 30s"), "dev", "prod")
	w.generator.readsFolders = true
	w.generator.onCascade = func(a *application) { t.Errorf("the objects of %s are deleted", a.Name.Name) }
	for _, name := range []string{"prod2", "prod"} { // Argo CD does not poll in that time, so prod's comparison has failed.
		w.generate([]entry{{"dev", "dev", "dev"}, {name, "prod", "prod"}})
		w.generator.isDue, w.set.OthersRefresh = true, name
		w.storeSet()
		w.site.run(25)
	}
	if w.site.run(60); w.names() != "dev prod" || w.app("prod").owner != nil {
		t.Error(w.statuses())
	}
}

// renameProd gives prod the name prod2.
func (w *world) renameProd() {
	w.generate([]entry{{"dev", "dev", "dev"}, {"prod2", "prod", "prod"}})
	w.generator.isDue = true
}

func TestAnApplicationThatComesBackToNoObjectsIsDeployedWithNothingHeld(t *testing.T) {
	t.Parallel()
	for holdsValues, want := range map[bool]status.Reason{false: status.UpToDate, true: status.ManualChange} {
		w := generatedWorld(t, "classes: [{name: charts, changes: [create, chart_version]}]", "dev", "prod")
		entries := w.generator.entries
		w.renameProd()
		w.site.run(30)
		w.generate(entries[:1])
		w.site.run(90)
		w.releaseWith("release", "prod2", operate.ReleaseOptions{})
		w.site.run(20)
		if w.names() != "dev prod" || !w.app("prod").live.isAbsent() {
			t.Fatal(w.statuses())
		}
		if holdsValues {
			w.publishPart(inlinePart)
		}
		w.generate(entries)
		w.generator.isDue = true
		w.site.run(90)
		if w.expect("prod", want, ""); w.app("prod").live.isAbsent() != holdsValues {
			t.Error(w.statuses())
		}
	}
}

func TestAnApplicationThatLeavesBeforeItsTakeoverIsNoHeir(t *testing.T) {
	t.Parallel()
	w := generatedWorld(t, "classes: [{name: charts, changes: [chart_version]}]", "dev", "prod")
	entries, old := w.generator.entries, w.app("prod")
	w.publishPart(inlinePart)
	w.renameProd()
	w.site.run(30)
	w.expect("prod", status.StillNeeded, "deletes no object, once prod2 has taken them over")

	w.generate(entries[:1])
	w.site.run(90)
	w.expect("prod", status.RemovalHeld, "deletes ConfigMap")
	for _, a := range []*application{w.app("prod2"), old} {
		a.finalizers = []string{deletesObjects, runsHooks}
		w.store(a)
		w.releaseWith("release", a.Name.Name, operate.ReleaseOptions{})
		if w.site.run(20); !a.gone || slices.Contains(a.finalizers, runsHooks) != (a == old) {
			t.Errorf("%s has the finalizers %v\n%s", a.Name, a.finalizers, w.statuses())
		}
	}
}

func TestNoHeirIsNamedOnceItIsGone(t *testing.T) {
	t.Parallel()
	w := generatedWorld(t, "classes: [{name: charts, changes: [chart_version]}]", "dev", "prod")
	w.generator.readsFolders = true
	entries := w.generator.entries
	w.renameProd()
	w.site.run(30)
	w.generate(entries[:1])
	w.site.run(90)
	w.releaseWith("release", "prod2", operate.ReleaseOptions{})
	w.site.run(30)
	if w.expect("prod", status.RemovalHeld, "deletes no object, since it has none of its own"); w.names() != "dev prod" {
		t.Error(w.statuses())
	}
}

func TestAReleaseSaysThatARemovalWaitsForAnother(t *testing.T) {
	t.Parallel()
	w := generatedWorld(t, "classes: [{name: charts, changes: [chart_version]}]", "dev", "prod")
	w.publishPart(inlinePart)
	w.renameProd()
	w.site.run(30)
	for keepsObjects, want := range map[bool]string{true: "", false: "A release takes nothing from another Application, and prod waits for one; to see which, run: argosync status argocd/prod"} {
		w.command("release --dry-run", "prod", func(_ context.Context, _ *operate.Session, scope operate.Scope) error {
			plans, err := operate.PlanReleases([]operate.Scope{scope}, operate.ReleaseOptions{KeepsObjects: keepsObjects})
			if err != nil || strings.Join(plans[0].Obstacles(), "\n") != want {
				t.Errorf("got %+v and %v, want %q", plans, err, want)
			}
			return nil
		})
	}
}

func TestAnApprovalListsATakeoverOnceForAllItsClasses(t *testing.T) {
	t.Parallel()
	waves := fmt.Sprintf(threeWaves, "", "approval: true")
	w := generatedWorld(t, "classes: [{name: charts, changes: [chart_version], waves: "+waves+"}, {name: rest, changes: [any], waves: "+waves+"}]", "dev", "prod")
	w.publishPart(inlinePart)
	w.renameProd()
	w.site.run(60)
	w.releaseWith("release", "prod2", operate.ReleaseOptions{})
	w.site.run(30)
	w.command("approve", "prod2", func(ctx context.Context, s *operate.Session, scope operate.Scope) error {
		approved, err := s.Approve(ctx, scope, "prod", "", "")
		if len(approved) != 1 {
			t.Errorf("it lists %v\n%s", approved, w.statuses())
		}
		return err
	})
	w.site.run(30)
	w.expect("prod2", status.UpToDate, "")
}

func TestADeleteHookThatCannotRunAsDeployedWaitsForAPerson(t *testing.T) {
	t.Parallel()
	w := generatedWorld(t, "classes: [{name: removals, changes: [create, remove], removalGrace: 0s}]", "dev", "prod")
	w.addDeleteHook()
	prod := w.app("prod")
	prod.destination.Namespace = "elsewhere"
	w.store(prod)
	w.generate(slices.Clone(w.generator.entries[:1]))
	w.site.run(90)
	w.expect("prod", status.Guarded, "its delete hooks may run with changes that it has not deployed")
	w.releaseWith("release", "prod", operate.ReleaseOptions{})
	if w.site.run(20); !prod.gone || !slices.Contains(prod.finalizers, runsHooks) {
		t.Error(prod.finalizers, w.statuses())
	}
}

func TestADeleteHookOfARepublishedChartWaitsForAPerson(t *testing.T) {
	t.Parallel()
	w := generatedWorld(t, "classes: [{name: removals, changes: [create, remove], removalGrace: 0s}]", "dev", "prod")
	w.addDeleteHook()
	w.republish(w.app("prod"))
	w.site.run(20)
	w.expect("prod", status.ManualChange, "")
	w.generate(slices.Clone(w.generator.entries[:1]))
	w.site.run(90)
	w.expect("prod", status.Guarded, "its delete hooks may run with changes that it has not deployed")
}

func TestARenameShipsNoHeldSetting(t *testing.T) {
	t.Parallel()
	for says, settings := range map[string]change.Settings{"syncOptions (Replace=true)": {Options: []string{"Replace=true"}}, "managedNamespaceMetadata": {Namespace: "new"}} {
		w := generatedWorld(t, "classes: [{name: lifecycle, changes: [create, remove]}]", "dev", "prod")
		w.renameProd()
		w.beginGeneration()
		w.app("prod2").settings = settings
		w.site.run(60)
		if w.expect("prod2", status.ManualChange, ""); !strings.HasSuffix(w.status("prod2").Pending[0].Summary, "which changes "+says) {
			t.Error(w.status("prod2").Pending)
		}
	}
}

func TestATakeoverShipsNoHeldMoveToAnotherCluster(t *testing.T) {
	t.Parallel()
	w := generatedWorld(t, "classes: [{name: lifecycle, changes: [create, remove], removalGrace: 0s}]", "dev", "prod")
	dev, prod := w.app("dev"), w.app("prod")
	dev.destination, dev.live, dev.owner = prod.destination, prod.live, prod
	w.store(dev)
	w.pollAll()
	w.site.run(20)
	w.generate([]entry{{"dev", "dev", "prod"}})
	w.site.run(180)
	w.expect("dev", status.ManualChange, "")
	w.expect("prod", status.StillNeeded, "has yet to take it over")
}

func TestAFrozenRemovalAdvisesOnlyItsOwnRelease(t *testing.T) {
	t.Parallel()
	w := generatedWorld(t, removalClass("removalGrace: 0s")+`, freezes: [{name: sale, from: "2026-01-01T00:00:00Z", until: "2026-01-02T00:00:00Z"}]`, "dev", "prod")
	w.generate(slices.Clone(w.generator.entries[:1]))
	w.site.run(120)
	w.expect("prod", status.Frozen, "argosync release argocd/prod --through-freeze")
	w.command("release --dry-run", "prod", func(_ context.Context, _ *operate.Session, scope operate.Scope) error {
		plans, err := operate.PlanReleases([]operate.Scope{scope}, operate.ReleaseOptions{})
		if err != nil || !strings.Contains(strings.Join(plans[0].Obstacles(), "\n"), "the end of a freeze") {
			t.Errorf("got %+v and %v", plans, err)
		}
		return nil
	})
}

func TestAnApplicationThatReturnsFindsTheEarlierWaveStillPassed(t *testing.T) {
	t.Parallel()
	for _, part := range []partKind{chartPart, inlinePart} {
		w := generatedWorld(t, "classes: [{name: removals, changes: [remove], removalGrace: 10m}, {name: all, changes: [any], waves: "+fmt.Sprintf(threeWaves, "", "approval: true")+"}]", "dev", "prod")
		prod := slices.Clone(w.generator.entries[1:])
		w.publishPart(part)
		w.pollAll()
		w.site.run(60)
		w.generate(prod)
		w.site.run(900)
		w.expect("prod", status.AwaitingApproval, "")
		w.generate(nil)
		w.site.run(240)
		w.generate(prod)
		w.site.run(240)
		w.expect("prod", status.AwaitingApproval, "")
	}
}

func TestARemovalOutwaitsAnOutageThatHidesItsHooks(t *testing.T) {
	t.Parallel()
	w, isDown := generatedWorld(t, removalClass("removalGrace: 0s"), "dev", "prod"), true
	w.editInput = func(input *decide.Input) {
		for _, m := range input.Target.Members {
			if m.Deletion != nil {
				m.Deletion.LacksAnswer = isDown
			}
		}
	}
	w.generate(slices.Clone(w.generator.entries[:1]))
	w.site.run(180)
	w.expect("prod", status.Guarded, "it would run no delete hooks")
	isDown = false
	if w.site.run(360); w.names() != "dev" {
		t.Error(w.statuses())
	}
}

func TestARemovalWaitsForASetThatMayFailToMakeItsSuccessor(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		namespace string
		age       time.Duration
		want      string
	}{
		"the same namespace":    {"web", time.Hour, "dev prod"},
		"a template that fits":  {"w{{.team}}", time.Hour, "dev prod"},
		"another namespace":     {"we", time.Hour, "dev"},
		"a template that can't": {"team-{{.team}}", time.Hour, "dev"},
		"an old error":          {"web", 48 * time.Hour, "dev"},
	} {
		w := generatedWorld(t, removalClass("removalGrace: 0s"), "dev", "prod")
		other := &observed.Set{Namespace: c.namespace, ErrorSince: w.now.Add(-c.age)}
		other.Name, other.Error = observed.Name{Namespace: "argocd", Name: "other"}, "an invalid name"
		w.site.failingSets = []*observed.Set{other}
		w.generate(slices.Clone(w.generator.entries[:1]))
		if w.site.run(120); w.names() != c.want {
			t.Errorf("%s: %s", name, w.statuses())
		}
		w.site.failingSets = nil
		if w.site.run(60); w.names() != "dev" {
			t.Errorf("%s, once that is mended: %s", name, w.statuses())
		}
	}
}

func TestANamespaceStaysForEachTenantThatMayBeOnItsCluster(t *testing.T) {
	t.Parallel()
	for cluster, want := range map[change.Destination]status.Reason{{Name: "prod"}: status.StillNeeded, {Server: "https://prod"}: status.Guarded, {Name: "dev"}: status.RemovalGrace} {
		w := generatedWorld(t, removalClass("removalGrace: 1h"), "dev", "prod")
		w.offline = true // The objects are then those of the status.
		w.editInput = func(input *decide.Input) {
			for _, m := range input.Target.Members {
				if m.Deletion != nil && m.Name.Name == "prod" {
					m.Deletion = &observed.Deletion{Finalizers: m.Deletion.Finalizers, Objects: []manifest.Object{{Kind: "Namespace", Name: "data"}}}
				} else if m.Name.Name == "dev" {
					m.Desired.Destination, m.Namespaces = cluster, []string{"data"}
				}
			}
		}
		w.generate(slices.Clone(w.generator.entries[:1]))
		w.site.run(300)
		w.expect("prod", want, "Namespace data")
	}
}

func TestATakeoverWaitsForAPauseOfTheOldApplication(t *testing.T) {
	t.Parallel()
	w := generatedWorld(t, removalClass("removalGrace: 0s"), "dev", "prod")
	w.pause("prod", 3*time.Minute)
	w.renameProd()
	w.site.run(120)
	w.expect("prod2", status.Paused, "argosync resume argocd/prod")
	if w.app("prod2").owner == nil {
		t.Error("it has taken the objects over")
	}
	if w.site.run(120); w.names() != "dev prod2" {
		t.Error(w.statuses())
	}
}

func TestATakeoverThatChangesSomethingWaitsForAPersonUnderAnyClass(t *testing.T) {
	t.Parallel()
	w := generatedWorld(t, removalClass("removalGrace: 0s, onFailure: rollback, waves: "+fmt.Sprintf(threeWaves, "", "approval: true")), "dev", "prod")
	w.publishPart(inlinePart)
	w.renameProd()
	w.site.run(120)
	w.expect("prod2", status.ManualChange, "")
	w.releaseWith("release", "prod2", operate.ReleaseOptions{})
	w.site.run(30)
	w.expect("prod2", status.AwaitingApproval, "")
	w.command("approve", "prod2", func(ctx context.Context, s *operate.Session, scope operate.Scope) error {
		_, err := s.Approve(ctx, scope, "prod", "", "")
		return err
	})
	if w.site.run(60); w.names() != "dev prod2" {
		t.Error(w.statuses())
	}
}

func TestASpentReleaseCoversNoLaterTakeover(t *testing.T) {
	t.Parallel()
	w := generatedWorld(t, "classes: [{name: lifecycle, changes: [create, remove], removalGrace: 1h}]", "dev", "prod")
	before := w.generator.entries
	w.publishPart(inlinePart)
	w.renameProd()
	after := w.generator.entries
	for i, name := range []string{"prod2", "prod", "prod2"} {
		w.generate([][]entry{after, before}[i%2])
		w.generator.isDue = true
		if i > 0 { // The revert has other values than the rename.
			owner := w.app([]string{"prod2", "prod"}[(i+1)%2])
			owner.live.message += 10
			w.takeObjects(owner)
		}
		w.site.run(90)
		w.expect(name, status.ManualChange, "")
		w.releaseWith("release", name, operate.ReleaseOptions{})
		w.site.run(30)
		w.expect(name, status.UpToDate, "")
	}
}

func TestATakeoverSaysWhatItCannotCompare(t *testing.T) {
	t.Parallel()
	w := generatedWorld(t, "classes: [{name: lifecycle, changes: [create, remove]}]", "dev", "prod")
	w.renameProd()
	w.beginGeneration()
	w.app("prod2").settings = change.Settings{Options: []string{change.CreateNamespace}}
	w.site.run(60)
	w.releaseWith("release --keep-objects", "prod", operate.ReleaseOptions{KeepsObjects: true})
	w.site.run(60)
	if pending := w.status("prod2").Pending; len(pending) != 1 || !strings.HasSuffix(pending[0].Summary, "which may change syncOptions (CreateNamespace=true)") {
		t.Error(pending)
	}
}

func TestADependentGoesBeforeTheHeirOfItsRequirement(t *testing.T) {
	t.Parallel()
	const requires = ", dependencies: [{name: first, application: {matchLabels: {env: prod}}, requires: [{matchLabels: {env: dev}}], sameLabels: [cluster]}]"
	for _, grace := range []string{"0s", "4m"} { // The old requirement is gone by then, or is still there.
		w := generatedWorld(t, removalClass("removalGrace: "+grace)+requires, "dev", "prod")
		w.editInput = func(input *decide.Input) { // All are on one cluster, whose new name only dev2 has as its label.
			for _, m := range input.Target.Members {
				m.Labels = map[string]string{"env": m.Labels["env"], "cluster": fmt.Sprint(m.Name.Name == "dev2")}
				if m.Name.Name == "prod" {
					m.Desired.Destination.Name, m.Desired.Destination.Namespace, m.Objects = "dev", "dependent", nil
					if m.Deletion != nil {
						m.Deletion = &observed.Deletion{Finalizers: m.Deletion.Finalizers}
					}
				}
			}
		}
		w.pause("prod", 0)
		w.generate([]entry{{"dev2", "dev", "dev"}})
		w.generator.isDue = true
		w.site.run(60)
		w.generate(nil)
		w.site.run(90)
		if grace != "0s" {
			w.releaseWith("release", "dev2", operate.ReleaseOptions{})
		}
		w.site.run(30)
		w.expect("dev2", status.StillNeeded, "prod requires it, and goes first")
	}
}

func TestAWishToKeepObjectsStandsBeforeTheAgentHasSeenIt(t *testing.T) {
	t.Parallel()
	waves := "waves: " + fmt.Sprintf(threeWaves, "", "approval: true")
	for _, class := range []string{"classes: [{name: charts, changes: [chart_version]}]", removalClass("removalGrace: 0s, " + waves)} {
		w := generatedWorld(t, class, "dev", "prod")
		w.generator.onCascade = func(a *application) { t.Errorf("the objects of %s are deleted", a.Name.Name) }
		w.generate(slices.Clone(w.generator.entries[:1]))
		w.site.run(90)
		w.releaseWith("release --keep-objects", "prod", operate.ReleaseOptions{KeepsObjects: true})
		w.releaseWith("release", wholeTarget, operate.ReleaseOptions{})
		w.command("approve --dry-run", wholeTarget, func(_ context.Context, _ *operate.Session, scope operate.Scope) error {
			if awaiting, _ := operate.AwaitingApproval(scope, "prod"); len(awaiting) > 0 {
				t.Errorf("%+v waits for approval", awaiting[0].Changes)
			}
			return nil
		})
		if w.site.run(30); w.names() != "dev" {
			t.Error(w.statuses())
		}
	}
}

func TestAnAbandonedRenameGetsItsGraceAnew(t *testing.T) {
	t.Parallel()
	for _, keepsNames := range []bool{true, false} {
		w := generatedWorld(t, "classes: [{name: removals, changes: [remove], removalGrace: 100s}]", "dev", "prod")
		if !keepsNames {
			w.editInput = func(input *decide.Input) {
				for _, m := range input.Target.Members {
					m.Objects, m.Shared = nil, nil
				}
			}
		}
		w.publishPart(inlinePart)
		w.renameProd()
		w.site.run(200)
		w.expect("prod", status.StillNeeded, "waits for the first deployment of prod2")
		w.generate(slices.Clone(w.generator.entries[:1]))
		w.site.run(90)
		w.expect("prod", status.RemovalGrace, "deletes ConfigMap")
		if w.site.run(90); strings.Contains(w.names()+" ", "prod ") {
			t.Error(w.statuses())
		}
	}
}

func TestATakeoverWaitsForAFreezeOfTheOldApplication(t *testing.T) {
	t.Parallel()
	const freeze = `, freezes: [{name: sale, %sfrom: "2026-01-01T00:00:00Z", until: "2026-01-01T00:05:00Z"}]`
	for heir, rules := range map[entry]string{
		{"prod2", "prod", "prod"}: removalClass("removalGrace: 0s") + fmt.Sprintf(freeze, ""),
		{"dev2", "dev", "prod"}:   removalClass("removalGrace: 0s, waves: "+fmt.Sprintf(threeWaves, "", "")) + fmt.Sprintf(freeze, "waves: [prod], "),
	} {
		w := generatedWorld(t, rules, "dev", "prod")
		w.generate([]entry{{"dev", "dev", "dev"}, heir})
		w.generator.isDue = true
		w.site.run(120)
		w.expect(heir.name, status.Frozen, "sale")
		w.expectStarted("")
		if w.site.run(240); w.names() != "dev "+heir.name {
			t.Error(w.statuses())
		}
	}
}

func TestATakeoverIsJudgedByWhatTheOldApplicationHasLeft(t *testing.T) {
	t.Parallel()
	w := generatedWorld(t, "classes: [{name: charts, changes: [chart_version]}]", "dev", "prod")
	w.stalls[2] = hangingHook
	w.publishPart(chartPart)
	w.pollAll()
	w.site.run(10)
	w.renameProd()
	w.site.run(20)
	// An object's events wake only the Application that it is tracked for.
	w.app("prod2").unwatched = true
	delete(w.stalls, 2)
	w.site.run(30)
	w.expect("prod2", status.UpToDate, "")
}

func TestARemovalIsFoundAfterAnEarlierPassHasWipedItsProbe(t *testing.T) {
	t.Parallel()
	w := generatedWorld(t, "classes: [{name: charts, changes: [chart_version]}]", "dev", "prod")
	w.stepSet(func(int) int { return 0 })
	w.generate(slices.Clone(w.generator.entries[:1]))
	w.set.Naming, w.set.ListEvery = "a list generator", 0
	w.storeSet()
	w.deliver(1, 0)
	for w.app("prod").Probe == "" {
		w.answer()
		w.pass(never)
	}
	w.site.run(20)
	w.expect("prod", status.RemovalHeld, "no longer generated")
}

func TestARemovalIsFoundWithinAMinuteAndWatchingWritesNothing(t *testing.T) {
	t.Parallel()
	w := generatedWorld(t, "classes: [{name: charts, changes: [chart_version]}]", "dev", "prod")
	log := &transcript{reached: map[string]int{}}
	w.reportTo(log)
	w.site.run(600)
	if probes, listings := log.reached["a probe"], log.reached["a query about "+aboutGenerated]; probes > 0 || listings > 10 {
		t.Errorf("ten idle minutes have cost %d probes and %d listings", probes, listings)
	}

	w.generate(slices.Clone(w.generator.entries[:1]))
	w.site.run(60 + secondsToSee)
	if w.status("prod").Removal == nil {
		t.Error(w.statuses())
	}
	w.publishPart(chartPart)
	w.pollAll()
	w.site.run(60)
	w.expectStarted("dev:2")
	w.expect("prod", status.RemovalHeld, "no automatic class covers remove")
}
