package main

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/agent/cache"
	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/window"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const (
	chartName = "payments-gateway"
	person    = "oidc:maria.lindqvist@example.com"
	// waveTime is what the syncs of one wave are spread over.
	waveTime = 30 * time.Minute
	// quietPasses in a row mean that the agent waits for people.
	quietPasses, maxPasses = 2, 100

	largeSetPolicy = `{"version": 1, "agentStarts": true, "classes": [{"name": "charts", "changes": ["chart_version"], "waves": [
  {"name": "dev", "matchLabels": {"env": "dev"}}, {"name": "staging", "matchLabels": {"env": "staging"}},
  {"name": "prod", "matchLabels": {"env": "prod"}, "approval": true}]}]}`
)

var waveNames = []string{"dev", "staging", "prod"}

// largeSet is one set in memory, with the agent's passes and what Argo CD does in answer. It is an operate.Backend.
type largeSet struct {
	decide.Target
	configMaps *configMaps
	memory     decide.Memory
	now        time.Time
	// failing is the rollout whose syncs fail in staging, if any.
	failing int
}

func commitOf(rollout int) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, rollout)))[:40]
}

func newLargeSet() (*largeSet, error) {
	s := &largeSet{configMaps: newConfigMaps(), now: time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)}
	s.Ref = observed.Ref{Name: observed.Name{Namespace: "argocd", Name: chartName}, IsSet: true}
	s.Set = &observed.Set{Meta: observed.Meta{Name: s.Ref.Name, UID: rand.Text(), Policy: largeSetPolicy}}
	regions := []string{"eu-west-1", "eu-central-1", "us-east-1", "us-west-2", "ap-southeast-2", "ap-northeast-1", "sa-east-1"}
	for i := range ledgerApplications {
		wave := waveNames[min(2, (i%20+2)/3)] // 5% are in dev, and 15% in staging.
		cluster := fmt.Sprintf("%s-%s-%s", wave, regions[i%len(regions)], document.Digest(i)[:8])
		a := &observed.Application{
			Meta: observed.Meta{Name: observed.Name{Namespace: "argocd", Name: chartName + "-" + cluster}, UID: rand.Text(), Labels: map[string]string{"env": wave}},
			Set:  chartName, SetUID: s.Set.UID, MultiSource: true, SpecCompared: true, Compared: true, Synced: true, Health: rule.Healthy, ComparedAt: s.now,
		}
		a.Desired.Project, a.Desired.Destination.Name, a.Desired.Destination.Namespace = "payments", cluster, "payments"
		a.Desired.Sources = sourcesAt(0, cluster)
		a.History = []observed.HistoryEntry{{Number: 1, Sources: a.Desired.Sources, StartedAt: s.now.Add(-time.Hour), FinishedAt: s.now.Add(-time.Hour)}}
		s.Members = append(s.Members, decide.Member{Application: a})
	}
	slices.SortFunc(s.Members, func(a, b decide.Member) int { return strings.Compare(a.Name.Name, b.Name.Name) })
	var err error
	s.Policy, err = policy.Decode(largeSetPolicy)
	return s, err
}

func sourcesAt(rollout int, cluster string) []change.Source {
	inline := fmt.Sprintf(`{"helm":{"valueFiles":["$values/payments/values.yaml"],"valuesObject":{"ingress":{"host":"pay.%s.example.com"},"replicas":3}}}`, cluster)
	return []change.Source{
		{RepoURL: "https://charts.example.com", Chart: chartName, TargetRevision: "*", Revision: versionOf(rollout), Inline: inline},
		{RepoURL: "https://git.example.com/platform/values.git", Ref: "values", TargetRevision: "main", Revision: commitOf(0)},
	}
}

// edit replaces an Application, since a pass may keep the one that it has seen.
func (s *largeSet) edit(position int, edit func(*observed.Application)) {
	a := *s.Members[position].Application
	edit(&a)
	a.ResourceVersion, a.ComparedAt = rand.Text(), s.now
	a.Synced = a.DesiresSources(a.History[len(a.History)-1].Sources)
	s.Members[position].Application = &a
}

// desire publishes the chart of a rollout.
func (s *largeSet) desire(rollout int, fails bool) {
	if fails {
		s.failing = rollout
	}
	for i := range s.Members {
		s.edit(i, func(a *observed.Application) { a.Desired.Sources = sourcesAt(rollout, a.ClusterName()) })
	}
}

// settle runs passes until nothing happens.
func (s *largeSet) settle(ctx context.Context) error {
	for passes, quiet := 0, 0; quiet < quietPasses; passes++ {
		isBusy, err := s.pass(ctx)
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if quiet++; isBusy {
			quiet = 0
		}
		if passes == maxPasses {
			return errors.New("the set does not settle")
		}
	}
	return nil
}

// pass decides, stores what the agent would, and has Argo CD carry out each request at once.
func (s *largeSet) pass(ctx context.Context) (isBusy bool, _ error) {
	s.now = s.now.Add(5 * time.Second)
	out := decide.Decide(decide.Input{Target: s.Target, Fleet: noFleet{}, Windows: map[string]window.Windows{"payments": {}}, Offline: true, Now: s.now}, &s.memory)
	if out.Ledger != nil {
		if err := s.saveLedger(ctx, out.Ledger); err != nil {
			return false, err
		}
	}
	hasStarted, positions := false, map[observed.Name]int{}
	for i, d := range out.Decisions {
		s.Members[i].Record, positions[d.Application.Name] = d.Record, i
		if d.Action == decide.Start { // With its intent, a record is at its largest.
			if _, err := s.store().SaveRecord(ctx, d.Application.Name, d.Record.Encode(), nil); err != nil {
				return false, err
			}
			s.edit(i, func(a *observed.Application) { s.sync(a, d.Record.Intent) })
			hasStarted = true
		}
	}
	if hasStarted {
		s.now = s.now.Add(waveTime)
	}
	for _, refresh := range out.Refreshes {
		if s.memory.AddRefresh(refresh); refresh.IsSet {
			s.Set = new(*s.Set)
			s.Set.ResourceVersion = rand.Text()
		} else {
			s.edit(positions[refresh.Name], func(*observed.Application) {})
		}
	}
	if spare := s.Ledger.History.Spare(); len(spare) > 0 {
		if _, err := s.archive(ctx, s.Ledger.History, spare); err != nil {
			return false, err
		}
		s.Ledger = new(*s.Ledger)
		s.Ledger.History = s.Ledger.History.Without(spare)
	}
	return hasStarted || out.Ledger != nil || len(out.Refreshes) > 0, nil
}

func (s *largeSet) sync(a *observed.Application, intent *record.Intent) {
	op := &observed.Operation{
		Key: intent.ID, Purpose: intent.Purpose, By: observed.AgentName, Sources: intent.Inputs.Sources,
		Phase: observed.Succeeded, StartedAt: s.now, FinishedAt: s.withinWave(),
		Results: []observed.Result{{Object: manifest.Object{Group: "apps", Kind: "Deployment", Namespace: "payments", Name: chartName}, Applied: true}},
	}
	if a.Operation = op; a.Labels["env"] == "staging" && op.Sources[0].Revision == versionOf(s.failing) {
		op.Phase, op.Message = observed.Failed, failureOf(s.failing, a.Name.Name)
		return
	}
	last := a.History[len(a.History)-1]
	a.History = []observed.HistoryEntry{last, {Number: last.Number + 1, Sources: op.Sources, By: op.By, StartedAt: op.StartedAt, FinishedAt: op.FinishedAt}}
}

func (s *largeSet) saveLedger(ctx context.Context, next *ledger.Ledger) error {
	s.Ledger = next
	_, err := s.store().SaveLedger(ctx, s.Ref, next, nil)
	return err
}

func (s *largeSet) scope() operate.Scope { return operate.ScopeOf(s.Target, nil, s.now) }

func (s *largeSet) UserName(context.Context) (string, error) { return person, nil }
func (s *largeSet) Now() time.Time                           { return s.now }
func (s *largeSet) Meta(observed.Ref) *observed.Meta         { return &s.Set.Meta }
func (s *largeSet) View(observed.Ref) (cache.View, bool)     { return s.scope().View, true }

func (s *largeSet) EditCommands(ctx context.Context, target observed.Ref, edit func(*record.Commands)) error {
	if err := s.store().EditCommands(ctx, target, edit); err != nil {
		return err
	}
	entry := store.EntryOf(s.configMaps.byName[store.CommandsName(target)])
	s.Commands = entry.Commands
	return entry.Err
}

type noFleet struct{}

func (noFleet) TargetOf(observed.Ref) (decide.Target, bool)       { return decide.Target{}, false }
func (noFleet) Renderers(manifest.Object) []*observed.Application { return nil }

func (noFleet) Where(func(*observed.Application) bool) []decide.Neighbour { return nil }

func (noFleet) Mentioning([]string) []observed.Ref { return nil }

func (noFleet) FailingSets() []*observed.Set { return nil }
