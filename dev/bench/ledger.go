package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const (
	ledgerRollouts, ledgerApplications = 1000, 2000
	// decidedRollouts go through decide, which is enough to fill a record. That takes seconds for each, so the others go only through history.
	decidedRollouts = failureInterval + 1
	// Every failureInterval-th rollout fails in staging, and is rolled back.
	failureInterval = 10
	// archiveInterval is how many rollouts share a write of the archive. The agent makes one for each, with the same content.
	archiveInterval = 10
)

// measureLedger finds the largest that each of a set's ConfigMaps gets.
func measureLedger(ctx context.Context) error {
	s, err := newLargeSet()
	if err != nil {
		return err
	}
	if err := s.settle(ctx); err != nil {
		return err
	}
	for n := 1; n <= decidedRollouts; n++ {
		if err := s.decideRollout(ctx, n, n%failureInterval == 0); err != nil {
			return fmt.Errorf("rollout %d: %w", n, err)
		}
	}
	if err := s.commandAll(ctx); err != nil {
		return err
	}
	fewest, err := s.tellRollouts(ctx)
	if err != nil {
		return err
	}

	for _, kind := range []struct{ key, work string }{
		{"ledger", "The ledger of a set of 2,000 Applications, over 1,000 rollouts"},
		{"history", "Its archive"},
		{"record", "A record"},
		{"commands", "Its commands, with a rollback, a skip and a retry of all that wait for the agent"},
	} {
		size := s.configMaps.largest[kind.key]
		r := row{work: kind.work, measured: fmt.Sprintf("%.1f KiB at most", float64(size)/1024), goal: "512 KiB", met: size <= maxConfigMapBytes/2}
		if r.print(); !r.met {
			err = errors.Join(err, fmt.Errorf("the %s ConfigMap is over half of its limit", kind.key))
		}
	}
	row{work: "What stays on record of those", measured: fmt.Sprintf("at least the last %d rollouts, and %d verdicts", fewest, len(s.Ledger.Verdicts))}.print()
	return err
}

func versionOf(rollout int) string {
	return fmt.Sprintf("%d.%d.%d", 1+rollout/100, rollout/10%10, rollout%10)
}

func failureOf(rollout int, application string) string {
	return fmt.Sprintf("Job payments/%s-migrate: Job has reached the specified backoff limit after chart %s", application, versionOf(rollout))
}

func reasonOf(rollout int) string {
	return fmt.Sprint("CHG-", 104200+7*rollout, ": agreed in the weekly change review")
}

// decideRollout has the agent roll a chart out, and people approve it or roll it back.
func (s *largeSet) decideRollout(ctx context.Context, n int, fails bool) error {
	s.desire(n, fails)
	if err := s.settle(ctx); err != nil {
		return err
	}
	var err error
	if fails {
		err = s.rollBack(ctx, reasonOf(n))
	} else {
		_, err = operate.CommandsOn(s).Approve(ctx, s.scope(), "prod", "", reasonOf(n))
	}
	if err := errors.Join(err, s.settle(ctx)); err != nil {
		return err
	}
	want := map[bool]history.Outcome{false: history.Finished, true: history.RolledBack}[fails]
	if rollouts := s.Ledger.History.Rollouts; rollouts[len(rollouts)-1].Outcome != want {
		return fmt.Errorf("it is %s, and should be %s", rollouts[len(rollouts)-1].Outcome, want)
	}
	return nil
}

func (s *largeSet) rollBack(ctx context.Context, reason string) error {
	plan, err := operate.PlanRollback(s.scope(), "")
	if err != nil {
		return err
	}
	ctx, stopWaiting := context.WithCancel(ctx) // No pass runs meanwhile, so there is no agent to wait for.
	stopWaiting()
	return operate.CommandsOn(s).RollBack(ctx, plan, reason)
}

// commandAll gives each Application a rollback, a skip and a retry while the agent is down.
func (s *largeSet) commandAll(ctx context.Context) error {
	if err := s.rollBack(ctx, "INC-4711: errors rose"); err != nil {
		return err
	}
	// A skip takes one Application, so these are stored at once as the 2,000 commands would leave them.
	if err := s.EditCommands(ctx, s.Ref, func(commands *record.Commands) {
		for _, m := range s.Members {
			s.now = s.now.Add(time.Second)
			last := commands.Requests[m.Name.Name]
			commands.Requests[m.Name.Name] = record.Request{
				Stamp: record.Stamp{By: person, At: s.now, Reason: "INC-4711: go on without it"}, ID: rand.Text(), Verb: record.Skip,
				Attempt: last.Attempt, Earlier: last.After(m.Record.Request),
			}
		}
	}); err != nil {
		return err
	}
	retried, err := operate.CommandsOn(s).Retry(ctx, s.scope(), "INC-4711: false alarm")
	if err == nil && len(retried.Stopped) != ledgerApplications {
		return fmt.Errorf("the retry has taken %d Applications", len(retried.Stopped))
	}
	return err
}

// tellRollouts adds the other rollouts to the history, and returns the fewest that were on record once any had been dropped.
func (s *largeSet) tellRollouts(ctx context.Context) (fewest int, _ error) {
	facts := history.Facts{Target: s.Ref.Name.String(), Policy: s.Policy}
	for _, m := range s.Members {
		facts.Members = append(facts.Members, history.Member{State: history.State{Name: m.Name.Name, Wave: m.Labels["env"], Cluster: m.ClusterName(), Known: true, Through: true}})
	}
	l, verdicts, batch := s.Ledger, slices.Clone(s.Ledger.Verdicts), &history.History{}
	fewest = ledgerRollouts
	for n := decidedRollouts + 1; n <= ledgerRollouts; n++ {
		fails := n%failureInterval == 0
		if s.tellRollout(&facts, n, fails); fails {
			l.Verdicts = append(l.Verdicts, verdictsLike(verdicts, n, s.now)...)
		}
		if err := errors.Join(ctx.Err(), s.saveLedger(ctx, l)); err != nil {
			return 0, err
		}
		spare := l.History.Spare()
		batch, l.History = history.Join(batch, l.History, spare), l.History.Without(spare)
		if n%archiveInterval != 0 {
			continue
		}
		archive, err := s.archive(ctx, batch, batch.Rollouts)
		if err != nil {
			return 0, err
		}
		if batch = (&history.History{}); len(archive.Rollouts)+len(l.History.Rollouts) < n {
			fewest = min(fewest, len(archive.Rollouts)+len(l.History.Rollouts))
		}
	}
	if l.History.LastID != ledgerRollouts {
		return 0, fmt.Errorf("the history counts %d rollouts", l.History.LastID)
	}
	return fewest, nil
}

// tellRollout advances the history once for each wave, and twice more for a rollback.
func (s *largeSet) tellRollout(facts *history.Facts, n int, fails bool) {
	key := change.Key{Part: change.ChartVersion, Origin: chartName, Revision: versionOf(n)}
	changes := []history.Claimed{{
		Key: key, Summary: "chart " + versionOf(n-1) + " -> " + versionOf(n), Class: "charts", Claim: change.Claim{rule.ChangeChartVersion}, InWaves: true,
	}}
	advance := func(edit func(*history.Member)) {
		for i := range facts.Members {
			edit(&facts.Members[i])
		}
		s.now = s.now.Add(waveTime)
		history.Advance(s.Ledger.History, *facts, s.now)
	}
	var command record.Command
	for _, wave := range waveNames {
		if wave == "prod" {
			command = record.Command{Stamp: record.Stamp{By: person, At: s.now, Reason: reasonOf(n)}, ID: rand.Text(), Verb: record.RollBack}
			if fails {
				break
			}
			command.Verb, command.Wave, command.Keys, command.Summary = record.Approve, wave, []change.Key{key}, changes[0].Summary
			facts.Journal = record.Journal{command}
		}
		advance(func(m *history.Member) {
			if wave == waveNames[0] {
				m.Pending, m.Rejection = changes, nil
			}
			if m.Wave != wave {
				return
			}
			m.Sync = history.Sync{ID: rand.Text(), Phase: history.Deployed, StartedAt: s.now, FinishedAt: s.withinWave(), Cluster: m.Cluster, Commit: commitOf(n)}
			if m.Synced, m.Pending = changes, nil; fails && wave == "staging" {
				m.Failure = failureOf(n, m.Name)
			}
		})
	}
	if fails {
		advance(func(m *history.Member) {
			if m.Wave != "prod" {
				m.Rejection, m.Undoing = &command.Stamp, []change.Key{key}
			}
		})
		advance(func(m *history.Member) {
			if m.Wave != "prod" {
				m.Sync, m.Synced, m.Undoing, m.Failure = history.Sync{ID: rand.Text(), Phase: history.Reverted}, nil, nil, ""
			}
		})
	}
}

// verdictsLike gives a rollout the verdicts that the agent has entered for another.
func verdictsLike(model []ledger.Verdict, rollout int, now time.Time) []ledger.Verdict {
	verdicts := slices.Clone(model)
	for i := range verdicts {
		v := &verdicts[i]
		v.ID, v.Key.Revision, v.At = document.Digest(v.ID, rollout), versionOf(rollout), now
		v.Marks, v.Summary = []string{v.Key.Mark()}, "chart "+versionOf(rollout-1)+" -> "+versionOf(rollout)
	}
	return verdicts
}

// archive adds rollouts to the stored archive as the agent does, and returns what that then has.
func (s *largeSet) archive(ctx context.Context, current *history.History, rollouts []*history.Rollout) (*history.History, error) {
	stored, err := s.store().LoadHistory(ctx, s.Ref)
	if err != nil {
		return nil, err
	}
	archive, err := stored.Decode()
	if err != nil {
		return nil, err
	}
	archive = history.Join(archive, current, rollouts)
	return archive, s.store().SaveHistory(ctx, archive, stored)
}

func (s *largeSet) store() store.Store { return store.Store{ConfigMaps: s.configMaps} }

// withinWave is when a sync that starts now ends.
func (s *largeSet) withinWave() time.Time {
	return s.now.Add(mathrand.N(waveTime)).Truncate(time.Second)
}
