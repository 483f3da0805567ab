package operate

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/agent/cache"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func chartAt(version string) *change.Inputs {
	return &change.Inputs{Sources: []change.Source{{RepoURL: "https://charts.example.com", Chart: "web", Revision: version}}}
}

// upgraded has gone from one chart to another, some minutes after the hour.
func upgraded(name, from, to string, minute int) decide.Member {
	return synced(name, chartAt(from), chartAt(to), minute)
}

func synced(name string, from, to *change.Inputs, minute int) decide.Member {
	application := &observed.Application{Desired: *to, Compared: true, MultiSource: len(to.Sources) > 1}
	application.Name = observed.Name{Namespace: "argocd", Name: name}
	attempt := record.Attempt{Outcome: record.Closed, Inputs: *to, StartedAt: time.Date(2026, 1, 1, 0, minute, 0, 0, time.UTC)}
	for _, c := range change.Diff(*from, *to, nil) {
		attempt.Changes = append(attempt.Changes, record.Change{Key: c.Key(), Summary: c.Summary})
	}
	return decide.Member{Application: application, Record: record.Record{Syncs: record.Syncs{Previous: from, Baseline: to, Attempt: attempt}}}
}

func scopeOf(p policy.Policy, members ...decide.Member) Scope {
	set := observed.Ref{Name: observed.Name{Namespace: "argocd", Name: "web"}, IsSet: true}
	return Scope{View: cache.View{Target: decide.Target{Ref: set, Policy: &p, Members: members}}, Named: set}
}

func TestPlanRollback(t *testing.T) {
	byAgent := policy.Policy{AgentStarts: true}
	first, moved, narrowed := upgraded("dev", "1", "2", 0), upgraded("dev", "1", "2", 0), upgraded("dev", "1", "2", 0)
	first.Record.Previous = nil
	moved.Desired.Destination.Namespace = "elsewhere"
	// An operation on a spec with one source cannot bring a second back.
	narrowed.Record.Previous.Sources = append(narrowed.Record.Previous.Sources, change.Source{RepoURL: "https://git.example.com/web", Ref: "values", Revision: "a"})

	for name, c := range map[string]struct {
		scope Scope
		want  string
	}{
		"only those that took the last change": {
			scopeOf(byAgent, upgraded("dev", "2", "3", 5), upgraded("prod", "1", "2", 0), upgraded("staging", "2", "3", 6)),
			"[{dev chart 3 -> 2} {staging chart 3 -> 2}]",
		},
		"auto-sync":               {scopeOf(policy.Policy{}, upgraded("dev", "1", "2", 0)), "Revert it in Git"},
		"an agent that observes":  {scopeOf(policy.Policy{AgentStarts: true, Observe: true}, upgraded("dev", "1", "2", 0)), "Revert it in Git"},
		"a first deployment":      {scopeOf(byAgent, first), "knows no earlier deployment"},
		"a set that is empty":     {scopeOf(byAgent), "knows no earlier deployment"},
		"a new destination":       {scopeOf(byAgent, moved), "Revert that in its spec"},
		"a source list now short": {scopeOf(byAgent, narrowed), "Revert that in its spec"},
	} {
		_, changes, err := planRollback(c.scope)
		if got := fmt.Sprint(changes, err); !strings.Contains(got, c.want) {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestARollbackOfASetTakesOnlyWhatTookTheChange(t *testing.T) {
	image := func(tag string) *change.Inputs {
		inputs := chartAt("1.0.0")
		inputs.Sources[0].Inline = fmt.Sprintf(`{"helm":{"valuesObject":{"image":%q}}}`, tag)
		return inputs
	}
	retagged := func(name, from, to string, minute int) decide.Member {
		return synced(name, image(from), image(to), minute)
	}
	withValues := func(version, commit string) *change.Inputs {
		inputs := chartAt(version)
		inputs.Sources = append(inputs.Sources, change.Source{RepoURL: "https://git/values", Ref: "values", TargetRevision: "main", Revision: commit})
		return inputs
	}
	committed := func(name, from, to string, minute int) decide.Member {
		return synced(name, withValues("1.0.0", from), withValues("1.0.0", to), minute)
	}
	with := func(m decide.Member, edit func(*decide.Member)) decide.Member { edit(&m); return m }
	wanting := func(tag string) func(*decide.Member) { return func(m *decide.Member) { m.Desired = *image(tag) } }
	syncedAgain := func(m *decide.Member) { m.Record.Attempt.Changes = nil }
	rolledBack := func(m *decide.Member) { m.Record.Attempt.Purpose, m.Record.Attempt.Changes = record.Rollback, nil }
	inGroup := func(m *decide.Member) { m.Labels = map[string]string{"addon": m.Name.Name} }
	otherChart := func(m *decide.Member) {
		m.Record.Previous.Sources[0].Chart, m.Record.Baseline.Sources[0].Chart = "db", "db"
	}
	const cannotTell = "argosync rollback argocd/"

	for name, c := range map[string]struct {
		members []decide.Member
		// want is the Applications that go back, or a part of the refusal.
		want string
	}{
		"an image that only dev took":    {[]decide.Member{retagged("dev", "v2", "v3", 9), retagged("prod", "v1", "v2", 1)}, "dev"},
		"an image that all took":         {[]decide.Member{retagged("dev", "v1", "v2", 0), retagged("prod", "v1", "v2", 1)}, "dev prod"},
		"a second image in dev":          {[]decide.Member{retagged("dev", "v3", "v4", 9), with(retagged("prod", "v1", "v2", 1), wanting("v4"))}, "dev"},
		"values for each cluster":        {[]decide.Member{retagged("dev", "d2", "d3", 9), with(retagged("prod", "p1", "p2", 1), wanting("p3"))}, "dev"},
		"the same, with none pending":    {[]decide.Member{retagged("dev", "d2", "d3", 9), retagged("prod", "p1", "p2", 1)}, cannotTell},
		"an image that dev went back to": {[]decide.Member{retagged("dev", "v3", "v2", 9), retagged("prod", "v1", "v2", 1)}, cannotTell},
		"a chart that dev went back to":  {[]decide.Member{upgraded("dev", "3", "2", 9), upgraded("prod", "1", "2", 1)}, cannotTell},
		"a chart that prod jumped to":    {[]decide.Member{upgraded("dev", "2", "3", 8), upgraded("prod", "1", "3", 9)}, "dev prod"},
		"two charts with one version":    {[]decide.Member{with(upgraded("db", "1", "2", 1), otherChart), upgraded("web", "1", "2", 9)}, "web"},
		"two charts with one image tag":  {[]decide.Member{with(retagged("db", "v1", "v2", 1), otherChart), retagged("web", "v1", "v2", 9)}, "web"},
		"two groups with one image tag":  {[]decide.Member{with(retagged("certs", "v1", "v2", 1), inGroup), with(retagged("dns", "v1", "v2", 9), inGroup)}, "dns"},
		"a commit that only dev took":    {[]decide.Member{committed("dev", "c2", "c3", 9), committed("prod", "c1", "c2", 1)}, "dev"},
		"a commit that prod jumped to":   {[]decide.Member{committed("dev", "c2", "c3", 8), committed("prod", "c1", "c3", 9)}, "dev prod"},
		"a commit that only came along": {[]decide.Member{
			synced("dev", withValues("1", "c1"), withValues("2", "c1"), 8),
			with(synced("prod", withValues("1", "c1"), withValues("2", "c2"), 9), func(m *decide.Member) { m.Record.Attempt.Changes = m.Record.Attempt.Changes[:1] }),
		}, "dev prod"},
		"a chart that came with more": {[]decide.Member{
			synced("dev", withValues("1", "c1"), withValues("2", "c2"), 8), synced("prod", withValues("1", "c1"), withValues("2", "c1"), 9),
		}, cannotTell},
		"prod synced again by hand": {[]decide.Member{upgraded("dev", "2", "3", 5), with(upgraded("prod", "1", "2", 9), syncedAgain)}, "dev"},
		"dev synced again by hand":  {[]decide.Member{with(upgraded("dev", "2", "3", 9), syncedAgain), upgraded("prod", "1", "2", 1)}, cannotTell},
		"prod catches up while dev has failed": {[]decide.Member{
			with(upgraded("dev", "2", "3", 5), func(m *decide.Member) { m.Record.Failure = "Degraded" }), upgraded("prod", "1", "2", 9),
		}, cannotTell},
		"dev is back from a failed sync": {[]decide.Member{with(upgraded("dev", "1", "2", 9), rolledBack), upgraded("prod", "1", "2", 1)}, "rolled back already"},
		"dev is back, and synced again by hand": {[]decide.Member{
			with(upgraded("dev", "2", "2", 9), func(m *decide.Member) { m.Record.Previous = nil }), upgraded("prod", "1", "2", 1),
		}, cannotTell},
		"a cluster that was added earlier": {[]decide.Member{
			upgraded("dev", "1", "2", 9), with(upgraded("prod", "1", "1", 1), func(m *decide.Member) { m.Record.Previous = nil }),
		}, "dev"},
		"dev's rollback has failed": {[]decide.Member{
			with(upgraded("dev", "2", "3", 9), func(m *decide.Member) {
				rolledBack(m)
				m.Record.Attempt.Outcome, m.Record.Attempt.Inputs = record.Failed, *chartAt("2")
			}), upgraded("prod", "1", "2", 1),
		}, "dev"},
		"a record that cannot be read": {[]decide.Member{
			with(upgraded("dev", "2", "3", 9), func(m *decide.Member) { m.Record, m.RecordError = record.Record{}, record.ErrNewer }), upgraded("prod", "1", "2", 1),
		}, record.ErrNewer.Error()},
	} {
		p := policy.Policy{AgentStarts: true}
		if c.members[0].Labels != nil {
			p.Classes = []rule.RolloutClass{{GroupBy: []string{"addon"}, Waves: []rule.Wave{{Name: "all"}}}}
		}
		members, _, err := planRollback(scopeOf(p, c.members...))
		isRefusal := !strings.HasPrefix(c.want, c.members[0].Name.Name) && c.want != c.members[1].Name.Name
		if got := strings.Join(namesOf(members), " "); isRefusal && !strings.Contains(fmt.Sprint(err), c.want) || !isRefusal && got != c.want {
			t.Errorf("%s: it takes %q with the error %v, want %q", name, got, err, c.want)
		}
	}
}
