package upgrade

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { sandboxtest.Main(m) }

// fullRound is longer than the 10 seconds between the old agent's looks for drift.
const fullRound = 12 * time.Second

var (
	// anyWrite leaves out the dry runs with which the old agent looks for drift.
	anyWrite     = []string{fullSync, partialSync, newContent}
	anything     = []string{fullSync, partialSync, newContent, dryRun}
	anyShipment  = []string{fullSync, newContent}
	clientSide   = []string{"CreateNamespace=true"}
	serverSide   = []string{"ServerSideApply=true"}
	dev, devProd = []string{"dev"}, []string{"dev", "prod"}
)

func TestUpgradeShipsNothing(t *testing.T) {
	t.Parallel()
	f := deployFleet(t, map[string]set{
		"client": {devProd, clientSide},
		"server": {dev, serverSide},
		"paused": {devProd, clientSide},
		"undone": {dev, clientSide},
	})
	want := holdWithOldRelease(f)

	t.Log("The new agent, and then the new provider")
	// The old agent's last dry run must end here, or it would count against the new one.
	sandboxtest.Eventually(t, func() error { return f.journal.idleFor(fullRound) })
	began := time.Now()
	f.useAgent(f.current)
	f.eraseStatuses()
	f.await(want)
	f.upgradeProvider()
	f.awaitComparison("1.1.0")
	f.expectStill(want, began, anything)

	t.Log("The history has the rollouts that are still under way, and none that the old agent has ended")
	const underWay, finished = "{[chart 1.0.0 -> 1.1.0] UnderWay}", "{[chart 1.0.0 -> 1.1.0] Finished}"
	f.awaitHistory(map[string]string{"client": underWay, "paused": underWay, "server": "", "undone": ""})

	t.Log("Hand edits are repaired to what the old agent deployed")
	began = time.Now()
	var changes []string
	for _, app := range []string{"client-dev", "client-prod", "server-dev", "undone-dev"} {
		f.patch(configMaps, f.name, app, `{"data": {"chartVersion": "edited", "message": "by hand"}}`)
		changes = append(changes, app+": edited by hand", app+": "+want[app].content)
	}
	f.await(want)
	sandboxtest.Eventually(t, func() error { return f.journal.expectOnly(began, anyShipment, changes...) })

	t.Log("The old approval ships its chart, and no more")
	f.argosync(f.current, "resume", f.fullName("paused"))
	want["paused-dev"] = state{"1.1.0 first", "ManualChange"}
	want["paused-prod"] = state{"1.1.0 first", "ManualChange"}
	f.await(want)
	sandboxtest.Eventually(t, func() error { return f.journal.idleFor(time.Second) })
	must(t, f.journal.expectOnly(began, anyShipment, append(changes, "paused-prod: "+fullSync, "paused-prod: 1.1.0 first")...))
	f.awaitHistory(map[string]string{"client": underWay, "paused": finished, "server": "", "undone": ""})

	// Its reason depends on whether it can read the new agent's records.
	t.Log("The old agent leads again")
	began = time.Now()
	f.useAgent(f.old)
	f.eraseStatuses()
	for app := range want {
		want[app] = state{want[app].content, anyReason}
	}
	f.await(want)
	f.expectStill(want, began, anyWrite)
}

// upgradeProvider checks that the new provider gives each set's removals to the agent, and changes nothing else.
func (f *fleet) upgradeProvider() {
	f.t.Helper()
	stored := f.storedSets(false)
	f.useProvider(f.current)
	if printed := f.terraform("apply", "-auto-approve"); !strings.Contains(printed, fmt.Sprintf("0 added, %d changed, 0 destroyed", len(f.sets))) {
		f.t.Fatalf("the apply has not changed %d resources and no more:\n%s", len(f.sets), printed)
	}
	f.terraform("plan", "-detailed-exitcode")
	if now := f.storedSets(true); !maps.Equal(now, stored) {
		f.t.Fatalf("the sets were\n%v\nand are\n%v", stored, now)
	}
}

// holdWithOldRelease commits values, rolls a chart out past them, and stops each set in another way.
func holdWithOldRelease(f *fleet) states {
	f.t.Helper()
	f.awaitComparison(f.commitMessage("held"))
	f.PublishAppChart(f.t, f.name, "1.1.0")
	f.awaitComparison("1.1.0")
	split, unapproved := state{"1.1.0 first", "ManualChange"}, state{"1.0.0 first", "AwaitingApproval"}
	want := states{
		"client-dev": split, "client-prod": unapproved,
		"server-dev": split,
		"paused-dev": split, "paused-prod": unapproved,
		"undone-dev": split,
	}
	f.await(want)

	f.argosync(f.old, "pause", f.fullName("paused"))
	want["paused-dev"] = state{"1.1.0 first", "Paused"}
	want["paused-prod"] = state{"1.0.0 first", "Paused"}
	f.await(want)
	f.argosync(f.old, "approve", f.fullName("paused"), "--wave", "prod")

	f.argosync(f.old, "rollback", f.fullName("undone"))
	want["undone-dev"] = state{"1.0.0 first", "RolledBack"}
	f.await(want)
	sandboxtest.Eventually(f.t, func() error { return f.journal.idleFor(time.Second) })
	return want
}

// expectStill gives the agent time to act, and checks that nothing of these kinds has happened since it began.
func (f *fleet) expectStill(want states, began time.Time, kinds []string) {
	f.t.Helper()
	sandboxtest.Consistently(f.t, fullRound, func() error { return f.journal.expectOnly(began, kinds) })
	f.await(want)
	must(f.t, f.journal.expectOnly(began, kinds))
}

func TestOldAgentHoldsAPolicyThatNamesRender(t *testing.T) {
	t.Parallel()
	f := deployFleet(t, map[string]set{"web": {dev, clientSide}})
	f.useProvider(f.current)
	f.workspace.SetVariable("automatic", `["chart_version", "render"]`)
	if printed := f.terraform("apply", "-auto-approve"); !strings.Contains(printed, "No agent has read the policy") {
		t.Errorf("the apply does not warn of the old agent:\n%s", printed)
	}
	held := states{"web-dev": {"1.0.0 first", "UnreadablePolicy"}}
	f.await(held)

	began := time.Now()
	f.PublishAppChart(t, f.name, "1.1.0")
	f.awaitComparison("1.1.0")
	f.expectStill(held, began, anything)

	// This shows that only the old agent's policy check kept the chart back.
	f.useAgent(f.current)
	f.await(states{"web-dev": {"1.1.0 first", "UpToDate"}})
}

func TestOldAgentHoldsAPolicyWithGroups(t *testing.T) {
	t.Parallel()
	f := deployFleet(t, map[string]set{"web": {dev, clientSide}})
	f.useProvider(f.current)
	const override = `resource "argosync_rollout_class" "first" { group_by = ["env"] }
		resource "argosync_rollout_class" "charts" { group_by = ["env"] }`
	must(t, os.WriteFile(filepath.Join(f.workspace.Dir, "override.tf"), []byte(override), 0o600))
	if printed := f.terraform("apply", "-auto-approve"); !strings.Contains(printed, "No agent has read the policy") {
		t.Errorf("the apply does not warn of the old agent:\n%s", printed)
	}
	f.await(states{"web-dev": {"1.0.0 first", "UnreadablePolicy"}})
}
