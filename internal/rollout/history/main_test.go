package history_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

var start = time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC)

// fleet has Applications that are named for their waves, as in "prod2". Each pass takes a minute.
type fleet struct {
	t       *testing.T
	history *history.History
	facts   history.Facts
	now     time.Time
	class   string
	syncs   int
}

func newFleet(t *testing.T, names ...string) *fleet {
	f := &fleet{t: t, history: &history.History{Since: start}, now: start}
	f.nameClass("charts")
	for _, name := range names {
		state := history.State{Name: name, Wave: strings.TrimRight(name, "0123456789"), Known: true, Through: true}
		f.facts.Members = append(f.facts.Members, history.Member{State: state})
	}
	return f
}

func (f *fleet) nameClass(name string) {
	f.class = name
	f.facts.Policy = &policy.Policy{Classes: []rule.RolloutClass{{Meta: rule.Meta{Name: name}, Changes: []rule.Change{rule.ChangeChartVersion}}}}
	for _, m := range f.facts.Members {
		for _, changes := range [][]history.Claimed{m.Pending, m.Synced} {
			for i := range changes {
				changes[i].Class = name
			}
		}
	}
}

func (f *fleet) app(name string) *history.Member {
	for i := range f.facts.Members {
		if f.facts.Members[i].Name == name {
			return &f.facts.Members[i]
		}
	}
	f.t.Fatalf("there is no Application %s", name)
	return nil
}

// described builds the change that a summary in a test stands for. The words are the kinds, then "FROM -> TO" or "(SETTING)",
// and then perhaps "in FILE". An image alone is an inline one.
func described(summary string) history.Claimed {
	c := history.Claimed{Summary: summary}
	text, _, _ := strings.Cut(summary, " in ")
	words := strings.Fields(text)
	last := words[len(words)-1]
	switch {
	case summary == "create":
		c.Key = change.CreateKey
	case words[0] == "chart":
		c.Key = change.Key{Part: change.ChartVersion, Origin: "web", Revision: last}
	case len(words) == 2, len(words) == 4 && words[0] == "image":
		c.Key = change.Key{Part: change.Inline, Origin: "web", Edit: last}
	default:
		c.Key, c.From = change.Key{Part: change.Commit, Origin: "web", Revision: last + strings.Repeat("0", 33)}, words[len(words)-3]
	}
	return c
}

func held(summaries ...string) []history.Claimed {
	var changes []history.Claimed
	for _, summary := range summaries {
		changes = append(changes, described(summary))
	}
	return changes
}

func keyOf(summary string) []change.Key { return []change.Key{described(summary).Key} }

func (f *fleet) change(summary string) []history.Claimed {
	c := described(summary)
	c.Class, c.Claim, c.InWaves = f.class, []rule.Change{rule.ChangeChartVersion}, true
	return []history.Claimed{c}
}

func (f *fleet) restart() {
	f.t.Helper()
	stored, err := (&ledger.Ledger{Version: ledger.Version, History: f.history}).Encode()
	if err != nil {
		f.t.Fatal(err)
	}
	l, err := ledger.Decode(stored)
	if err != nil {
		f.t.Fatal(err)
	}
	f.history = l.History
}

// pass goes through the stored form, as after a restart, and checks that the same facts change nothing a second time.
// It advances a clone, and checks that the original stays as it was.
func (f *fleet) pass() {
	f.t.Helper()
	original, before := f.history, document.Digest(f.history)
	f.history = original.Clone()
	if history.Advance(f.history, f.facts, f.now); document.Digest(original) != before {
		f.t.Fatalf("a change to a clone has reached the original:\n%s", f)
	}
	f.restart()
	if f.now = f.now.Add(time.Minute); history.Advance(f.history, f.facts, f.now) {
		f.t.Fatalf("the same facts change the history again:\n%s", f)
	}
}

func (f *fleet) want(summary string, names ...string) {
	f.t.Helper()
	for _, name := range names {
		f.app(name).Pending = f.change(summary)
	}
	f.pass()
}

func (f *fleet) begin(m *history.Member) {
	f.syncs++
	m.Sync = history.Sync{ID: fmt.Sprint(f.syncs), Phase: history.Running, StartedAt: f.now, Cluster: m.Cluster}
	m.Synced, m.Through, m.Failure = m.Pending, false, ""
}

func succeed(m *history.Member) { m.Sync.Phase, m.Pending, m.Through = history.Deployed, nil, true }

// deploy takes two passes for each Application.
func (f *fleet) deploy(names ...string) {
	f.t.Helper()
	for _, name := range names {
		f.begin(f.app(name))
		f.pass()
		succeed(f.app(name))
		f.pass()
	}
}

func (f *fleet) fail(name, message string) {
	f.t.Helper()
	m := f.app(name)
	f.begin(m)
	m.Sync.Phase, m.Failure = history.Stopped, message
	f.pass()
}

// askRollback is ann's wish that some Applications take a change back.
func (f *fleet) askRollback(summary string, names ...string) {
	f.t.Helper()
	stamp := f.tell(record.RollBack, "errors", names...)
	for _, name := range names {
		m := f.app(name)
		m.Rejection, m.Undoing, m.Known = stamp, keyOf(summary), false
	}
	f.pass()
}

// revert is the success of their rollbacks.
func (f *fleet) revert(names ...string) {
	f.t.Helper()
	for _, name := range names {
		m := f.app(name)
		f.syncs++
		m.Sync, m.Synced, m.Undoing, m.Known = history.Sync{ID: fmt.Sprint(f.syncs), Phase: history.Reverted}, nil, nil, true
	}
	f.pass()
}

func (f *fleet) command(verb record.Verb, reason string, names ...string) record.Command {
	return record.Command{Stamp: record.Stamp{By: "ann", At: f.now, Reason: reason}, ID: fmt.Sprint(verb, f.now), Verb: verb, Applications: names}
}

func (f *fleet) tell(verb record.Verb, reason string, names ...string) *record.Stamp {
	command := f.command(verb, reason, names...)
	f.facts.Journal = f.facts.Journal.With(command)
	return &command.Stamp
}

func span(from, to time.Time) string {
	if to.IsZero() {
		return fmt.Sprint(from.Minute(), "-")
	}
	return fmt.Sprint(from.Minute(), "-", to.Minute())
}

func entries(log history.Log) (text string) {
	for _, e := range log.Entries {
		text += "; " + strings.Join(strings.Fields(fmt.Sprint(e.At.Minute(), " ", e.Kind, " ", strings.Join(e.Applications, ","), " ", e.By, " ", e.Reason)), " ")
	}
	return text
}

// String has a line for each rollout, with times as minutes.
func (f *fleet) String() string {
	var lines []string
	for _, r := range f.history.Rollouts {
		line := fmt.Sprintf("#%d %s%q %s %s", r.ID, r.Group, r.Changes, r.Outcome, span(r.StartedAt, r.EndedAt))
		if r.SupersededBy > 0 {
			line += fmt.Sprint(" by #", r.SupersededBy)
		}
		for _, wave := range r.Waves {
			line += fmt.Sprint(", ", wave.Name, " ", span(wave.StartedAt, wave.EndedAt))
		}
		if _, behind := f.history.Members(r); len(behind) > 0 {
			line += fmt.Sprint(", without ", behind)
		}
		lines = append(lines, line+entries(r.Log))
	}
	if text := entries(f.history.Commands); text != "" {
		lines = append(lines, "other"+text)
	}
	return strings.Join(lines, "\n")
}
