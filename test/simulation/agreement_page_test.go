package simulation_test

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

var pageSituations = []string{
	"a row is partly deployed", "a row has drift while Settled", "a row has drift while Held", "a row has drift while Waiting",
	"a row is Degraded while Settled", "a row is Degraded while Held", "a row is Degraded while Waiting", "a row is Degraded while Failed",
}

// checkPageAddsUp is for what holds at any moment: the counts, the filters and the rows say the same.
func (s *agreementRun) checkPageAddsUp(t *target) {
	scope := t.scope()
	page := s.overview(scope)
	namesOf := func(keeps func(operate.Row) bool) (names []string) {
		for _, row := range page.Rows {
			if keeps(row) {
				names = append(names, row.Name)
			}
		}
		return names
	}
	existing := slices.DeleteFunc(slices.Clone(t.apps), func(a *application) bool { return a.Deleting })
	if len(page.Rows) != len(existing) || page.Counts.Applications != len(existing) {
		t.violate("the page has %d rows and counts %d, of %d Applications", len(page.Rows), page.Counts.Applications, len(existing))
	}
	if rolledOut := namesOf(operate.Row.IsRolledOut); len(rolledOut) != page.Counts.RolledOut {
		t.violate("the page counts %d as rolled out, and has the rows %v", page.Counts.RolledOut, rolledOut)
	}
	// The count of what is held leaves out what is only paused.
	held := page.Counts.Held + len(namesOf(func(row operate.Row) bool { return row.Reason == status.Paused && !row.HasHeldChange() }))
	counts := map[status.Mark]int{status.MarkFailed: page.Counts.Failed, status.MarkUnhealthy: page.Counts.Unhealthy, status.MarkDrifted: page.Counts.Drifted, status.MarkHeld: held}

	mark := status.Marks[s.moment%len(status.Marks)] // Each filter has its turn.
	filter := operate.Filter{Marks: []status.Mark{mark}}
	filtered, kept := s.report(scope, filter), namesOf(filter.Keeps)
	if count, isCounted := counts[mark]; isCounted && count != len(kept) {
		t.violate("the page counts %d as %s, and its filter keeps %v", count, mark, kept)
	}
	isNamed := func(answer status.Answer, name string) bool { return answer.Name == name }
	if !slices.EqualFunc(filtered.Applications, kept, isNamed) || filtered.Counts != page.Counts {
		t.violate("status and the page differ about what is %s: %+v, and %v", mark, filtered, kept)
	}
}

// checkPageIsTrue holds each row against its cluster, once all is at rest.
func (s *agreementRun) checkPageIsTrue(t *target) {
	for _, row := range s.overview(t.scope()).Rows {
		a := t.app(row.Name)
		t.checkHealthShows(a, row)
		if !t.hasOutage() {
			t.checkDriftShows(a, row)
			t.checkVersion(a, row)
		}
	}
}

func (t *target) checkHealthShows(a *application, row operate.Row) {
	isMarked, isIll := row.Has(status.MarkUnhealthy), a.health != rule.Healthy
	mayBeComingUp := row.State == status.Rolling || a.live.isAbsent() || !row.Reported
	switch {
	case isIll && !isMarked && (a.health == rule.Degraded || !mayBeComingUp):
		t.violate("%s is %s, and its row does not show that:\n%s", row.Name, a.health, t.statuses())
	case !isIll && isMarked && a.Health == rule.Healthy:
		t.violate("%s is Healthy, and its row says %s", row.Name, row.Health)
	case a.health == rule.Degraded:
		t.reach("a row is Degraded while " + string(row.State))
	}
}

func (t *target) checkDriftShows(a *application, row operate.Row) {
	isMarked, isEdited := row.Has(status.MarkDrifted), a.live.has(configMap) && a.live.edited
	isIntact := !a.live.edited && !a.live.added && len(a.live.existing()) == 2 && a.live.objects() == a.ran.objects()
	switch {
	case t.policy.Drift == nil, a.Shared != nil: // The edit of a shared object may be the other Application's sync.
	case isEdited && !isMarked && !row.DriftUnchecked:
		t.violate("%s has been edited, and its row shows no drift:\n%s", row.Name, t.statuses())
	case isIntact && isMarked && !row.DriftUnchecked && len(t.charts[a.deployed.chart]) == 0:
		t.violate("%s is as it was deployed, and its row shows the drift %+v", row.Name, row.Drift)
	case isMarked:
		t.reach("a row has drift while " + string(row.State))
	}
}

// checkVersion takes the chart of the last full sync, or one that renders what is live.
func (t *target) checkVersion(a *application, row operate.Row) {
	switch shown := chartOf(row.Version); {
	case row.Partly:
		t.reach("a row is partly deployed")
		if a.lastFull == "" || !a.Operation.Active() && !t.hasFailed(a) {
			t.violate("the row of %s says that chart %d is partly deployed, and no sync is unfinished:\n%s", row.Name, shown, t.statuses())
		}
	case shown == a.deployed.chart, shown == a.live.chart, t.empty[shown] && a.live.isAbsent():
	case shown == 0 && (a.live.isAbsent() || t.forgotten[a]):
	default:
		t.violate("the row of %s has the version %q:\n%s", row.Name, row.Version, t.statuses())
	}
}
