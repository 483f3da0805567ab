package outcome_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/outcome"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// inputsAt takes a chart version and a commit, as in "2 a".
func inputsAt(revisions string) change.Inputs {
	version, commit, _ := strings.Cut(revisions, " ")
	return change.Inputs{Sources: []change.Source{
		{RepoURL: "https://charts.example.com", Chart: "web", Revision: version},
		{RepoURL: "https://git.example.com/values", Ref: "values", TargetRevision: "main", Revision: commit},
	}}
}

// pastOf has been good at each of the revisions, and runs the last.
func pastOf(revisions ...string) outcome.Past {
	baseline := inputsAt(revisions[len(revisions)-1])
	past := outcome.Past{
		Application: &observed.Application{Meta: observed.Meta{Name: observed.Name{Name: "dev"}}, MultiSource: true, Desired: baseline},
		Syncs:       &record.Syncs{Baseline: &baseline, Attempt: record.Attempt{Purpose: record.Rollout, Outcome: record.Closed, Inputs: baseline}},
		Results:     &outcome.State{IsGood: true},
	}
	for _, earlier := range revisions[:len(revisions)-1] {
		past.Results.Earlier, past.Syncs.Attempt.Changes = append(past.Results.Earlier, record.Deployment{Inputs: inputsAt(earlier)}), nil
		for _, c := range change.Diff(inputsAt(earlier), baseline, nil) {
			past.Syncs.Attempt.Changes = append(past.Syncs.Attempt.Changes, record.Change{Key: c.Key()})
		}
	}
	return past
}

func TestRollbackOf(t *testing.T) {
	chart := func(version string) change.Key {
		return change.Key{Part: change.ChartVersion, Origin: "web", Revision: version}
	}
	stopped := func(version string, cause ledger.Cause) func(*outcome.Past) {
		return func(p *outcome.Past) {
			p.Stops = ledger.Verdicts{{Marks: []string{chart(version).Mark()}, Causes: []ledger.Cause{cause}}}
		}
	}
	tried := func(purpose record.Purpose, result record.Outcome, revisions string) func(*outcome.Past) {
		return func(p *outcome.Past) {
			p.Syncs.Attempt = record.Attempt{Purpose: purpose, Outcome: result, Inputs: inputsAt(revisions)}
		}
	}
	three := []string{"1 a", "2 a", "3 a"}
	for name, c := range map[string]struct {
		good    []string
		edit    func(*outcome.Past)
		wish    record.Wish
		want    string
		wantErr error
	}{
		"the last good one":              {good: three, want: "2 a"},
		"past one that failed":           {good: three, edit: stopped("2", ledger.Cause{Application: "dev", Alone: true}), want: "1 a"},
		"past one that failed elsewhere": {good: three, edit: stopped("2", ledger.Cause{Application: "prod"}), want: "1 a"},
		"one that stops only another":    {good: three, edit: stopped("2", ledger.Cause{Application: "prod", Alone: true}), want: "2 a"},
		"from a sync that runs":          {good: three, edit: tried(record.Rollout, record.Running, "4 a"), want: "3 a"},
		"from a failed sync of the same": {good: three, edit: tried(record.Rollout, record.Failed, "3 a"), want: "2 a"},
		"from a sync that failed":        {good: three, edit: tried(record.Rollout, record.Failed, "4 a"), want: "3 a"},
		"from a failed fix of a bad one": {good: three, want: "2 a", edit: func(p *outcome.Past) {
			tried(record.Rollout, record.Failed, "4 a")(p)
			p.Results.IsGood = false
		}},
		"to a revision":              {good: three, wish: record.Wish{To: "1"}, want: "1 a"},
		"to the last with a commit":  {good: []string{"1 a", "2 a", "2 b"}, wish: record.Wish{To: "a"}, want: "2 a"},
		"to one that never ran":      {good: three, wish: record.Wish{To: "0"}, wantErr: outcome.ErrNothingGood},
		"to one that failed":         {good: three, edit: stopped("1", ledger.Cause{Application: "dev"}), wish: record.Wish{To: "1"}, wantErr: outcome.ErrNothingGood},
		"a first deployment":         {good: three[:1], wantErr: outcome.ErrNothingGood},
		"one that is made again":     {good: three, edit: func(p *outcome.Past) { p.Syncs.New = true }, wantErr: outcome.ErrNothingGood},
		"a second time":              {good: three, edit: tried(record.Rollback, record.Closed, "3 a"), wantErr: outcome.ErrRolledBack},
		"a second time, further":     {good: three, edit: tried(record.Rollback, record.Closed, "3 a"), wish: record.Wish{To: "1"}, want: "1 a"},
		"while a rollback runs":      {good: three, edit: tried(record.Rollback, record.Running, "2 a"), wish: record.Wish{Change: chart("3")}, wantErr: outcome.ErrRolledBack},
		"after a rollback failed":    {good: three, edit: tried(record.Rollback, record.Failed, "2 a"), want: "2 a"},
		"a change that it has left":  {good: three, wish: record.Wish{Change: chart("4")}, wantErr: outcome.ErrRolledBack},
		"a change with what it took": {good: []string{"1 a", "2 b"}, wish: record.Wish{Change: chart("2")}, want: "1 a"},
		"a change before another":    {good: []string{"1 a", "2 a", "2 b"}, wish: record.Wish{Change: chart("2")}, want: "1 b"},
		"a render alone": {good: three, wantErr: outcome.ErrNothingGood, edit: func(p *outcome.Past) {
			p.Syncs.Attempt.Changes = record.Changes{{Key: change.Key{Part: change.Content}}}
		}},
		"a new destination": {good: three, edit: func(p *outcome.Past) { p.Application.Desired.Destination.Namespace = "other" }, want: "2 a", wantErr: outcome.ErrSpecMoved},
	} {
		past := pastOf(c.good...)
		if c.edit != nil {
			c.edit(&past)
		}
		rollback, err := outcome.RollbackOf(&policy.Policy{AgentStarts: true}, past, c.wish)
		if got := strings.Join(rollback.To.Revisions(), " "); got != c.want || !errors.Is(err, c.wantErr) {
			t.Errorf("%s: it goes to %q with the error %v, want %q and %v", name, got, err, c.want, c.wantErr)
		}
	}
	for _, p := range []*policy.Policy{nil, {}, {AgentStarts: true, Observe: true}} {
		if _, err := outcome.RollbackOf(p, pastOf(three...), record.Wish{}); !errors.Is(err, outcome.ErrOthersSync) {
			t.Errorf("under %+v the error is %v", p, err)
		}
	}
}
