package operate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/agent/cache"
	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func scopeOf(p policy.Policy, members ...decide.Member) Scope {
	set := observed.Ref{Name: observed.Name{Namespace: "argocd", Name: "web"}, IsSet: true}
	return Scope{View: cache.View{Target: decide.Target{Ref: set, Policy: &p, Members: members}, Meta: &observed.Meta{}}, Named: set}
}

// site is a Backend with one set, whose agent is down. Each Application has a cluster, a wave and an addon label of its own name.
type site struct {
	scope Scope
	facts history.Facts
	now   time.Time
}

// newSite has Applications that have run some inputs since before the ledger.
func newSite(first *change.Inputs, names ...string) *site {
	class := rule.RolloutClass{Meta: rule.Meta{Name: "all"}, Changes: []rule.Change{rule.ChangeAny}}
	var members []decide.Member
	s := &site{now: start}
	for _, name := range names {
		application := &observed.Application{Desired: *first, Compared: true, MultiSource: len(first.Sources) > 1}
		application.Name, application.Labels = observed.Name{Namespace: "argocd", Name: name}, map[string]string{"addon": name}
		application.StatusText = status.Status{Version: status.Version, State: status.Waiting}.Encode()
		r := record.Record{Syncs: record.Syncs{Baseline: first}, Results: record.Results{IsGood: true}}
		members, class.Waves = append(members, decide.Member{Application: application, Record: r}), append(class.Waves, rule.Wave{Name: name})
		s.facts.Members = append(s.facts.Members, history.Member{State: history.State{Name: name, Wave: name, Cluster: name, Known: true, Through: true}})
	}
	s.scope = scopeOf(policy.Policy{AgentStarts: true, Classes: []rule.RolloutClass{class}}, members...)
	s.scope.Ledger = ledger.Empty()
	return s
}

func (s *site) UserName(context.Context) (string, error) { return "ann", nil }
func (s *site) Now() time.Time                           { return s.now }
func (s *site) Meta(observed.Ref) *observed.Meta         { return s.scope.Meta }
func (s *site) View(observed.Ref) (cache.View, bool)     { return s.scope.View, true }

func (s *site) EditCommands(_ context.Context, _ observed.Ref, edit func(*record.Commands)) error {
	edit(&s.scope.Commands)
	return nil
}

func (s *site) session() *Session {
	return &Session{backend: s, cluster: &kube.Cluster{Options: kube.Options{Namespace: "argosync"}}}
}

func (s *site) position(name string) int {
	return slices.IndexFunc(s.scope.Members, func(m decide.Member) bool { return m.Name.Name == name })
}

func (s *site) member(name string) *decide.Member { return &s.scope.Members[s.position(name)] }

// scopeFor takes "web" for the set.
func (s *site) scopeFor(name string) Scope {
	scope := s.scope
	if name != "web" {
		scope.Named = observed.Ref{Name: s.member(name).Name}
	}
	return scope
}

// deploy has each Application sync some inputs a minute after the last, and turn Healthy.
func (s *site) deploy(to *change.Inputs, names ...string) {
	for _, name := range names {
		s.now = s.now.Add(time.Minute)
		m, told := s.member(name), &s.facts.Members[s.position(name)]
		r := &m.Record
		r.Attempt, told.Synced = record.Attempt{Key: fmt.Sprint(s.now), Purpose: record.Rollout, Outcome: record.Closed, Inputs: *to}, nil
		for _, c := range change.Diff(*r.Baseline, *to, rule.DefaultImageKeys) {
			r.Attempt.Changes = append(r.Attempt.Changes, record.Change{Key: c.Key(), Summary: c.Summary})
			told.Synced = append(told.Synced, history.Claimed{Key: c.Key(), Summary: c.Summary, Class: "all", InWaves: true})
		}
		if len(told.Synced) > 0 {
			r.Earlier = append(r.Earlier, record.Deployment{Inputs: *r.Baseline})
		}
		r.Baseline, m.Desired = to, *to
		told.Group, told.Sync = groupOf(s.scope, *m), history.Sync{ID: r.Attempt.Key, Phase: history.Deployed, StartedAt: s.now, Cluster: told.Cluster}
		history.Advance(s.scope.Ledger.History, s.facts, s.now)
	}
}

// condemn enters a verdict on a chart version.
func (s *site) condemn(version string, v ledger.Verdict) {
	v.ID, v.Summary, v.Marks = "v"+version, "chart "+version, []string{chartAt(version).Sources[0].Mark()}
	s.scope.Ledger.Verdicts = append(s.scope.Ledger.Verdicts, v)
}

// queued reads like "[dev:skip dev:retry] [v2]": the requests that wait for the agent, and what is ended in the ledger.
func (s *site) queued() string {
	var requests []string
	for _, m := range s.scope.Members {
		for _, request := range queuedFor(m, s.scope.Commands) {
			requests = append(requests, m.Name.Name+":"+string(request.Verb))
		}
	}
	return fmt.Sprint(requests, s.scope.Commands.Ended)
}

func chartAt(version string) *change.Inputs {
	return &change.Inputs{Sources: []change.Source{{RepoURL: "https://charts.example.com", Chart: "web", Revision: version}}}
}
