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
)

func chartAt(version string) *change.Inputs {
	return &change.Inputs{Sources: []change.Source{{RepoURL: "https://charts.example.com", Chart: "web", Revision: version}}}
}

// upgraded has gone from one chart to another, some minutes after the hour.
func upgraded(name, from, to string, minute int) decide.Member {
	application := &observed.Application{Desired: *chartAt(to)}
	application.Name = observed.Name{Namespace: "argocd", Name: name}
	attempt := record.Attempt{Outcome: record.Closed, Inputs: *chartAt(to), StartedAt: time.Date(2026, 1, 1, 0, minute, 0, 0, time.UTC)}
	return decide.Member{Application: application, Record: record.Record{Previous: chartAt(from), Baseline: chartAt(to), Attempt: attempt}}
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
