package upgrade

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
)

// formula is a reason that a spreadsheet would run.
const formula = `=SUM(1,2)&"x"`

func TestUpgradeBuildsALedgerInTheMiddleOfAHaltedRollout(t *testing.T) {
	t.Parallel()
	f := newFleet(t, beforeDelays, map[string]set{"web": {devProd, clientSide}}, sandboxtest.Chart())
	f.deploy()
	want := haltAnApprovedRollout(f)
	histories := f.finalOldHistories("Finished", "Approved", "CHG-1", formula, "RolledBack", "it leaks memory", "Resumed")

	t.Log("The new agent builds a ledger, syncs nothing and holds nothing new")
	began := time.Now()
	f.useAgent(f.current)
	sandboxtest.Eventually(t, func() error { return f.hasLedger("web") })
	f.expectStill(want, began, anything)
	must(t, keeps(f.histories(f.current), histories, "history"))
	f.expectTextInCSV("web", formula)

	t.Log("The rejection outlives the Application that was rolled back")
	f.deleteApplication("web-dev")
	want["web-dev"] = state{"1.1.0 first", anyReason}
	f.await(want)
	sandboxtest.Consistently(t, fullRound, func() error {
		for _, e := range f.journal.since(began) {
			if e.kind == newContent && e.detail != "1.1.0 first" {
				return fmt.Errorf("%s has run %s", e.app, e.detail)
			}
		}
		return nil
	})
	f.await(want)

	t.Log("A fix rolls out, and needs an approval of its own")
	f.awaitApprovalOf("1.3.0", "1.1.0")
}

// awaitApprovalOf publishes a chart, and waits until dev runs it while prod waits on the one before.
func (f *fleet) awaitApprovalOf(version, before string) {
	f.t.Helper()
	f.PublishAppChart(f.t, f.name, version)
	f.awaitComparison(version)
	f.await(states{"web-dev": {version + " first", "UpToDate"}, "web-prod": {before + " first", "AwaitingApproval"}})
}

// haltAnApprovedRollout has the old release finish 1.1.0, and then roll 1.2.0 back in dev after prod's approval.
func haltAnApprovedRollout(f *fleet) states {
	f.t.Helper()
	web := f.fullName("web")
	f.awaitApprovalOf("1.1.0", "1.0.0")
	f.argosync(f.old, "approve", web, "--wave", "prod", "--reason", formula)
	f.await(states{"web-prod": {"1.1.0 first", "UpToDate"}})

	f.awaitApprovalOf("1.2.0", "1.1.0")
	f.argosync(f.old, "pause", f.fullName("web-prod"))
	f.await(states{"web-prod": {"1.1.0 first", "Paused"}})
	f.argosync(f.old, "approve", web, "--wave", "prod", "--reason", "CHG-1")
	f.argosync(f.old, "rollback", f.fullName("web-dev"), "--reason", "it leaks memory")
	want := states{"web-dev": {"1.1.0 first", "RolledBack"}}
	f.await(want)
	f.argosync(f.old, "resume", f.fullName("web-prod"))
	want["web-prod"] = state{"1.1.0 first", "RolloutHalted"}
	f.await(want)
	return want
}

func (f *fleet) hasLedger(set string) error {
	ledgers, err := f.Kube().CoreV1().ConfigMaps(sandbox.AgentNamespace).List(f.t.Context(), metav1.ListOptions{LabelSelector: "argosync.io/holds=ledger"})
	must(f.t, err)
	for _, ledger := range ledgers.Items {
		if strings.Contains(ledger.Name, f.fullName(set)) {
			return nil
		}
	}
	return fmt.Errorf("%s has no ledger", set)
}

// deleteApplication returns once the set has made the Application again.
func (f *fleet) deleteApplication(app string) {
	f.t.Helper()
	uid := f.Application(f.t, f.fullName(app)).GetUID()
	must(f.t, f.Dynamic().Resource(sandbox.Applications).Namespace(sandbox.Namespace).Delete(f.t.Context(), f.fullName(app), metav1.DeleteOptions{}))
	sandboxtest.Eventually(f.t, func() error {
		if now := f.Application(f.t, f.fullName(app)); now == nil || now.GetUID() == uid {
			return fmt.Errorf("the set has not made %s again", app)
		}
		return nil
	})
}

// expectTextInCSV checks that a set's history has the reason, and no cell that a spreadsheet would run.
func (f *fleet) expectTextInCSV(set, reason string) {
	f.t.Helper()
	rows, err := csv.NewReader(bytes.NewReader(f.argosync(f.current, "history", f.fullName(set), "-o", "csv"))).ReadAll()
	must(f.t, err)
	cells := slices.Concat(rows...)
	if !slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, reason) }) {
		f.t.Errorf("no cell has %q: %q", reason, rows)
	}
	for _, cell := range cells {
		if strings.IndexAny(cell, "=+-@") == 0 {
			f.t.Errorf("a spreadsheet would take %q for a formula", cell)
		}
	}
}

// keeps checks that one decoded JSON value has all of an earlier one. Objects may gain fields, but lists gain no items.
func keeps(now, before any, path string) error {
	var errs []error
	switch before := before.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for key, value := range before {
			errs = append(errs, keeps(fields[key], value, path+"."+key))
		}
	case []any:
		items, _ := now.([]any)
		if len(items) != len(before) {
			return fmt.Errorf("%s was\n%v\nand is\n%v", path, before, now)
		}
		for i, item := range before {
			errs = append(errs, keeps(items[i], item, fmt.Sprintf("%s[%d]", path, i)))
		}
	default:
		if now != before {
			return fmt.Errorf("%s was %v, and is %v", path, before, now)
		}
	}
	return errors.Join(errs...)
}
