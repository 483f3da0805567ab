package operate

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// settledAt has deployed the source, and the agent has said so.
func settledAt(name string, source change.Source, unchanged ...string) decide.Member {
	application := &observed.Application{SpecCompared: true, Compared: true, Health: rule.Healthy, Desired: change.Inputs{Sources: []change.Source{source}}}
	application.Name = observed.Name{Namespace: "argocd", Name: name}
	application.StatusText = status.Status{Version: status.Version, State: status.Settled, Reason: status.UpToDate, Unchanged: unchanged}.Encode()
	return decide.Member{Application: application, Record: record.Record{Syncs: record.Syncs{Baseline: &change.Inputs{Sources: []change.Source{source}}}}}
}

func TestWaitSucceedsOnlyForWhatIsDeployed(t *testing.T) {
	chart := change.Source{RepoURL: "https://charts", Chart: "web", TargetRevision: "1.*", Revision: "1.1.0"}
	artifact := change.Source{RepoURL: "oci://registry/web", TargetRevision: "1.1.0", Revision: "sha256:1"}
	branch := change.Source{RepoURL: "https://git/web", Path: ".", TargetRevision: "main", Revision: awaitedCommit}
	for name, c := range map[string]struct {
		source   change.Source
		revision string
		// edit makes a rolled out set into one that is not.
		edit func(f *waitFacts, prod *decide.Member)
	}{
		"values that the agent has not seen": {chart, "", func(_ *waitFacts, prod *decide.Member) {
			prod.Desired.Sources[0].Inline = `{"helm":{"valuesObject":{"replicas":2}}}`
		}},
		"a destination that the agent has not seen": {chart, "", func(_ *waitFacts, prod *decide.Member) { prod.Desired.Destination.Namespace = "other" }},
		"a set that Argo CD cannot generate":        {chart, "", func(f *waitFacts, _ *decide.Member) { f.Set = &observed.Set{Meta: observed.Meta{Error: "no such key"}} }},
		"a sync that the agent has not seen": {chart, "1.1.0", func(_ *waitFacts, prod *decide.Member) {
			prod.Operation = &observed.Operation{Key: "by hand", Phase: observed.Succeeded}
		}},
		"a rollback that the agent has not taken up": {chart, "1.1.0", func(f *waitFacts, _ *decide.Member) {
			f.Commands.Requests = map[string]record.Request{"prod": {ID: "1", Verb: record.RollBack}}
		}},
		"another chart of that version": {chart, "1.1.0", func(_ *waitFacts, prod *decide.Member) { prod.Record.Baseline.Sources[0].Chart = "older" }},
		"a tag that has moved":          {artifact, "1.1.0", func(_ *waitFacts, prod *decide.Member) { prod.Desired.Sources[0].Revision = "sha256:2" }},
		"an object that a person has synced to another commit": {branch, awaitedCommit, func(_ *waitFacts, prod *decide.Member) {
			prod.Operation = &observed.Operation{Partial: true, Phase: observed.Succeeded}
			render := []status.PendingChange{{Kinds: []rule.Change{rule.ChangeRender}}}
			prod.StatusText = status.Status{Version: status.Version, State: status.Waiting, Reason: status.Refreshing, Pending: render}.Encode()
		}},
		"a mirror that lacks the version": {chart, "1.1.0", func(_ *waitFacts, prod *decide.Member) {
			*prod = settledAt("prod", change.Source{RepoURL: "https://mirror", Chart: "web", TargetRevision: "1.*", Revision: "1.0.0"})
		}},
		"a pin to the commit that is not compared yet": {branch, awaitedCommit, func(_ *waitFacts, prod *decide.Member) {
			*prod = settledAt("prod", change.Source{RepoURL: branch.RepoURL, Path: ".", TargetRevision: "abcdef0", Revision: "abcdef0"})
			prod.Compared, prod.Desired.Sources[0].TargetRevision = false, awaitedCommit
		}},
	} {
		facts := waitFacts{agentRuns: true, history: &history.History{}}
		facts.Scope = scopeOf(policy.Policy{AgentStarts: true}, settledAt("dev", c.source), settledAt("prod", c.source))
		facts.Meta = &observed.Meta{}
		wait := Wait{Revision: c.revision, Timeout: time.Hour}
		if report := newWatcher(wait).look(facts); report.Outcome != RolledOut {
			t.Errorf("without %s: %s: %s", name, report.Outcome, report.Message)
		}
		c.edit(&facts, &facts.Members[1])
		if report := newWatcher(wait).look(facts); report.Outcome != UnderWay {
			t.Errorf("with %s: %s: %s", name, report.Outcome, report.Message)
		}
	}
}

// Prod desires a later commit that changes nothing for it. That counts only if Git and the history both say that ours did not either.
func TestWaitTakesNoFailedQuestionForAnAnswer(t *testing.T) {
	ours := change.Source{RepoURL: "https://git/web", Path: ".", TargetRevision: "main", Revision: awaitedCommit}
	later := ours
	later.Revision = "later"
	for _, c := range []struct {
		history *history.History
		gitErr  error
		want    string
	}{
		{&history.History{}, nil, "RolledOut"},
		{&history.History{}, errors.New("503"), "UnderWay: 0123456 rolled out to 1 of 2; prod is at later, and Git cannot say whether that is newer: 503"},
		{nil, nil, "Superseded"},
	} {
		facts := waitFacts{agentRuns: true, history: c.history}
		facts.Scope = scopeOf(policy.Policy{AgentStarts: true}, settledAt("dev", ours), settledAt("prod", later, "later"))
		precedes := func(_, _, _ string) (bool, error) { return true, c.gitErr }
		report := newWatcher(Wait{Revision: awaitedCommit, Timeout: time.Hour, Precedes: precedes}).look(facts)
		if got := fmt.Sprint(report.Outcome, ": ", report.Message); !strings.HasPrefix(got, c.want) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

// Under a class that finishes, the rollout stays open while a later wave has yet to take a newer revision.
func TestWaitEndsForARevisionThatWasRolledBackAndReplaced(t *testing.T) {
	newer := change.Source{RepoURL: "https://charts", Chart: "web", TargetRevision: "1.2.0", Revision: "1.2.0"}
	ours, older := newer, newer
	ours.Revision, older.Revision = "1.1.0", "1.0.0"
	key := change.Diff(change.Inputs{Sources: []change.Source{older}}, change.Inputs{Sources: []change.Source{ours}}, nil)[0].Key()
	pending := []history.Claimed{{Key: key, Class: "charts"}}
	h := &history.History{}
	history.Advance(h, history.Facts{Members: []history.Member{{State: history.State{Name: "dev", Known: true}, Pending: pending}}}, time.Now())
	h.Rollouts[0].Outcome = history.RolledBack

	facts := waitFacts{agentRuns: true, history: h}
	facts.Scope = scopeOf(policy.Policy{AgentStarts: true}, settledAt("dev", newer))
	if report := newWatcher(Wait{Revision: "1.1.0", Timeout: time.Hour}).look(facts); report.Outcome != Superseded {
		t.Errorf("got %s: %s", report.Outcome, report.Message)
	}
}

func TestWaitFailsForACommitOnTopOfOneThatWasRolledBack(t *testing.T) {
	dev := settledAt("dev", change.Source{RepoURL: "https://git/web", Path: ".", TargetRevision: "main", Revision: "good"})
	dev.Desired.Sources[0].Revision, dev.Record.Rejected.Revisions = awaitedCommit, []string{awaitedCommit}
	pending := []status.PendingChange{{Summary: "manifests good -> bad", Held: true}}
	dev.StatusText = status.Status{Version: status.Version, State: status.Held, Reason: status.RolledBack, Pending: pending}.Encode()
	facts := waitFacts{agentRuns: true, Scope: scopeOf(policy.Policy{AgentStarts: true}, dev)}
	facts.Meta = &observed.Meta{}
	if report := newWatcher(Wait{Revision: awaitedCommit, Timeout: time.Hour}).look(facts); report.Outcome != Failed {
		t.Errorf("%s: %s", report.Outcome, report.Message)
	}
}
