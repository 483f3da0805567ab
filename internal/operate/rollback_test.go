package operate

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// webAt has a chart version, an inline image and a commit of values.
func webAt(version, image, commit string) *change.Inputs {
	inputs := chartAt(version)
	inputs.Sources[0].Inline = fmt.Sprintf(`{"helm":{"valuesObject":{"image":%q}}}`, image)
	inputs.Sources = append(inputs.Sources, change.Source{RepoURL: "https://git/values", Ref: "values", TargetRevision: "main", Revision: commit})
	return inputs
}

func TestPlanRollback(t *testing.T) {
	chart := func(version string) *change.Inputs { return webAt(version, "v1", "c1") }
	image := func(tag string) *change.Inputs { return webAt("1", tag, "c1") }
	commit := func(commit string) *change.Inputs { return webAt("1", "v1", commit) }
	// ahead leaves prod on one thing, and dev on the next.
	ahead := func(first, second *change.Inputs) func(*site) {
		return func(s *site) {
			s.deploy(first, "dev", "prod")
			s.deploy(second, "dev")
		}
	}
	then := func(edit func(*site)) func(*site) {
		return func(s *site) {
			ahead(chart("2"), chart("3"))(s)
			edit(s)
		}
	}
	plain := then(func(*site) {})
	failedAt2 := then(func(s *site) { s.condemn("2", ledger.Verdict{Causes: []ledger.Cause{{Application: "dev"}}}) })
	back := then(func(s *site) {
		s.member("dev").Record.Baseline, s.member("dev").Record.Attempt = chart("2"), record.Attempt{Purpose: record.Rollback, Outcome: record.Closed}
	})
	for name, c := range map[string]struct {
		tell      func(*site)
		named, to string
		// want is what goes back, or a part of the refusal.
		want string
	}{
		"a chart that only dev took":  {plain, "web", "", "[{dev chart 3 -> 2}]"},
		"a chart that all took":       {then(func(s *site) { s.deploy(chart("3"), "prod") }), "web", "", "[{dev chart 3 -> 2} {prod chart 3 -> 2}]"},
		"an image that only dev took": {ahead(image("v2"), image("v3")), "web", "", "[{dev image v3 -> v2}]"},
		"an image that all took":      {func(s *site) { s.deploy(image("v2"), "dev", "prod") }, "web", "", "[{dev image v2 -> v1} {prod image v2 -> v1}]"},
		"a commit that only dev took": {ahead(commit("c2"), commit("c3")), "web", "", "[{dev values c3 -> c2}]"},
		"a chart that prod jumped to": {func(s *site) {
			s.deploy(chart("2"), "dev")
			s.deploy(chart("3"), "dev", "prod")
		}, "web", "", "[{dev chart 3 -> 2} {prod chart 3 -> 1}]"},
		"a chart that dev went back to": {then(func(s *site) { s.deploy(chart("2"), "dev") }), "web", "", "[{dev chart 2 -> 3}]"},
		"a chart that dev has built on": {func(s *site) {
			s.deploy(chart("2"), "dev")
			s.deploy(webAt("2", "v2", "c1"), "dev")
			s.deploy(chart("2"), "prod")
		}, "web", "", "[{dev chart 2 -> 1} {prod chart 2 -> 1}]"},
		"two groups with one image tag": {func(s *site) {
			s.scope.Policy.Classes[0].GroupBy = []string{"addon"}
			s.deploy(image("v2"), "dev", "prod")
		}, "web", "", "[{prod image v2 -> v1}]"},
		"prod synced again by hand":  {then(func(s *site) { s.deploy(chart("2"), "prod") }), "web", "", "[{dev chart 3 -> 2}]"},
		"dev synced again by hand":   {then(func(s *site) { s.deploy(chart("3"), "dev") }), "web", "", "[{dev chart 3 -> 2}]"},
		"dev is being deleted":       {then(func(s *site) { s.member("dev").Deleting = true }), "web", "", "[{prod chart 2 -> 1}]"},
		"one Application":            {plain, "prod", "", "[{prod chart 2 -> 1}]"},
		"past a version that failed": {failedAt2, "web", "", "[{dev chart 3 -> 1}]"},
		"a first deployment that had it": {then(func(s *site) {
			prod := &s.member("prod").Record
			prod.Baseline, prod.Earlier, prod.Attempt.Changes = chart("3"), nil, record.Changes{{Key: change.CreateKey}}
		}), "web", "", "[{dev chart 3 -> 2}] [{prod its first deployment had the change}]"},
		"dev's rollback has failed": {then(func(s *site) {
			s.member("dev").Record.Attempt = record.Attempt{Purpose: record.Rollback, Outcome: record.Failed, Inputs: *chart("2")}
		}), "web", "", "[{dev chart 3 -> 2}]"},

		"to a version":              {plain, "web", "1", "[{dev chart 3 -> 1} {prod chart 2 -> 1}]"},
		"to the one that prod runs": {plain, "web", "2", "[{dev chart 3 -> 2}]"},
		"past a joiner's only good one": {
			then(func(s *site) { dev := &s.member("dev").Record; dev.Earlier = dev.Earlier[1:] }), "web", "1",
			"[{prod chart 2 -> 1}] [{dev the agent knows no good deployment of it at 1 (earlier good revisions: none)}]",
		},
		"to one that it runs":        {plain, "prod", "2", "prod runs 2 already"},
		"to one that never ran":      {plain, "dev", "0", "no good deployment of it at 0 (earlier good revisions: 2, 1)"},
		"to one that failed":         {failedAt2, "dev", "2", "no good deployment of it at 2 (earlier good revisions: 1)"},
		"a second time":              {back, "web", "", "rolled back already"},
		"a second time, for one":     {back, "dev", "", "rolled back already"},
		"a second time, and further": {back, "dev", "1", "[{dev chart 2 -> 1}]"},

		"auto-sync":               {then(func(s *site) { s.scope.Policy.AgentStarts = false }), "web", "", "Revert it in Git"},
		"an agent that observes":  {then(func(s *site) { s.scope.Policy.Observe = true }), "web", "", "Revert it in Git"},
		"a first deployment":      {func(*site) {}, "dev", "", "knows no earlier deployment"},
		"a set with no change":    {func(*site) {}, "web", "", "has no change to roll back"},
		"a set that is empty":     {then(func(s *site) { s.scope.Members = nil }), "web", "", "has no change to roll back"},
		"an earlier set's ledger": {then(func(s *site) { s.scope.Ledger.UID = "earlier" }), "web", "", "has no change to roll back"},
		"lost memory":             {then(func(s *site) { s.scope.Ledger.Loss = &ledger.Loss{What: "its ledger is gone"} }), "web", "", "is held: its ledger is gone"},
		"a new destination":       {then(func(s *site) { s.member("dev").Desired.Destination.Namespace = "other" }), "web", "", "Revert that in its spec"},
		// An operation on a spec with one source cannot bring a second back.
		"a source list now short": {then(func(s *site) { s.member("dev").MultiSource = false }), "web", "", "Revert that in its spec"},
	} {
		s := newSite(chart("1"), "dev", "prod")
		c.tell(s)
		plan, err := PlanRollback(s.scopeFor(c.named), c.to)
		got := strings.TrimSuffix(fmt.Sprint(plan.Changes, plan.Staying), " []")
		if isPlan := c.want[0] == '['; isPlan && (err != nil || got != c.want) || !isPlan && !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: %s with the error %v, want %s", name, got, err, c.want)
		}
	}
}

func TestARollbackIsStoredWithItsWish(t *testing.T) {
	ctx, stopWaiting := context.WithCancel(t.Context())
	stopWaiting()
	for to, want := range map[string]record.Wish{"": {Change: change.Key{Part: change.ChartVersion, Origin: "web", Revision: "2"}}, "1": {To: "1"}} {
		s := newSite(chartAt("1"), "dev", "prod")
		s.deploy(chartAt("2"), "dev")
		plan, err := PlanRollback(s.scope, to)
		if err != nil {
			t.Fatal(err)
		}
		err = s.session().RollBack(ctx, plan, "errors")
		got := s.scope.Commands.Requests["dev"]
		if err != nil || s.queued() != "[dev:rollback] []" || got.Wish != want || got.Attempt != s.member("dev").Record.Attempt.Key || got.Reason != "errors" {
			t.Errorf("with --to %q it stores %s as %+v: %v", to, s.queued(), got, err)
		}
	}
}

func TestARollbackDoesNotSayThatWhatItRejectsMayFollow(t *testing.T) {
	s := newSite(chartAt("1"), "prod", "dev")
	s.deploy(chartAt("2"), "dev", "prod")
	s.deploy(chartAt("3"), "dev")
	s.member("prod").Desired = *chartAt("3")
	if plan, err := PlanRollback(s.scope, "1"); err != nil || len(plan.Changes) != 2 || len(plan.Following) > 0 {
		t.Errorf("it takes %v, and says that %v may follow: %v", plan.Changes, plan.Following, err)
	}
}

func TestARollbackNamesTheChartThatMayFollowIt(t *testing.T) {
	for name, c := range map[string]struct {
		desired, failed, want string
	}{
		"nothing newer":           {desired: "2", want: "[]"},
		"a newer chart":           {desired: "3", want: "[{dev chart 3}]"},
		"a newer one that failed": {desired: "3", failed: "3", want: "[]"},
		"a revert":                {desired: "1", want: "[]"},
	} {
		s := newSite(chartAt("1"), "dev")
		s.deploy(chartAt("2"), "dev")
		s.member("dev").Desired = *chartAt(c.desired)
		if c.failed != "" {
			s.condemn(c.failed, ledger.Verdict{Causes: []ledger.Cause{{Application: "dev"}}})
		}
		if plan, err := PlanRollback(s.scope, ""); err != nil || fmt.Sprint(plan.Following) != c.want {
			t.Errorf("%s: got %v, want %s: %v", name, plan.Following, c.want, err)
		}
	}
}
