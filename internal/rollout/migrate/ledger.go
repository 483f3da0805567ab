package migrate

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Member is an Application with its record, in the present version.
type Member struct {
	*observed.Application
	Record *record.Record
}

// FirstLedger returns the ledger of a target that has none. archive, which may be nil, is its stored history.
// One of version 1 is all that an earlier release knew: the ledger goes on with its rollouts, and takes the chart versions that
// failed or were rolled back for verdicts. The first pass enters the verdicts that the records have.
func FirstLedger(archive *history.History, members []Member, p *policy.Policy) *ledger.Ledger {
	l := ledger.Empty()
	switch l.GroupBy = p.GroupBy(); {
	case archive == nil:
	case archive.Version > 1:
		l.History.LastID = archive.LastID
	default:
		l.History = archive.Clone()
		l.History.Version = 0
		byName := map[string]Member{}
		for _, m := range members {
			byName[m.Name.Name] = m
		}
		for i, application := range l.History.Applications {
			if m, exists := byName[application.Name]; exists {
				l.History.Applications[i].Cluster = m.ClusterName()
			}
		}
		for _, r := range l.History.Rollouts {
			if r.Key == (change.Key{}) && len(r.Changes) > 0 {
				r.Key = keyOf(r, l.History.Parts(r), byName, p)
			}
		}
		l.Verdicts = verdictsOf(l.History, byName)
		renameHeldMarks(l.History, members, p)
	}
	return l
}

// candidatesOf lists the changes that an Application's record and spec still tell of.
func candidatesOf(m Member, p *policy.Policy) record.Changes {
	changes := slices.Clone(m.Record.Attempt.Changes)
	changes = append(changes, record.Change{Key: m.Record.Attempt.BypassedKey, Summary: m.Record.Attempt.Bypassed})
	add := func(from, to *change.Inputs) {
		if from != nil && to != nil {
			for _, c := range change.Diff(*from, *to, p.ImageKeys()) {
				changes = append(changes, record.Change{Key: c.Key(), Summary: c.Summary})
			}
		}
	}
	add(m.Record.Baseline, &m.Desired)
	for _, earlier := range m.Record.Earlier {
		add(&earlier.Inputs, m.Record.Baseline)
	}
	return append(changes, record.Change{Key: change.CreateKey, Summary: "create"})
}

// keyOf finds the change of a rollout that has only summaries. It is zero if none of its Applications tells of that any more.
func keyOf(r *history.Rollout, parts []history.Part, members map[string]Member, p *policy.Policy) change.Key {
	stored := readKeyless(r.Changes[0])
	var ofOnlyChart change.Key
	for _, part := range parts {
		m, exists := members[part.Application]
		if !exists {
			continue
		}
		for _, c := range candidatesOf(m, p) {
			if c.Summary != "" && stored.MayBe(c.Key) && (c.Key.Revision != "" || slices.Contains(r.Changes, c.Summary)) {
				return c.Key
			}
		}
		if charts := list.Where(m.Desired.Sources, change.Source.IsChart); stored.Part == change.ChartVersion && len(charts) == 1 {
			ofOnlyChart = change.Key{Part: stored.Part, Origin: charts[0].Name(), Revision: stored.revision}
		}
	}
	return ofOnlyChart
}

// verdictsOf has one for each chart version whose last rollout has ended in a failure or a rollback, unless an Application runs it.
func verdictsOf(h *history.History, members map[string]Member) (verdicts []ledger.Verdict) {
	for _, r := range h.Rollouts {
		isOf := func(v ledger.Verdict) bool { return v.Group == r.Group && v.Key == r.Key }
		verdicts = slices.DeleteFunc(verdicts, isOf)
		isRejected := r.Outcome == history.RolledBack
		if r.Key.Part != change.ChartVersion || r.IsOpen() || !isRejected && r.Outcome != history.Failed {
			continue
		}
		v := ledger.Verdict{ID: document.Digest(r.ID, r.Key), Group: r.Group, Key: r.Key, Summary: r.Changes[0], Marks: []string{r.Key.Mark()}, Rejected: isRejected}
		for _, e := range r.Entries {
			if isCause := e.Kind == history.Rollback || e.Kind == history.Failure && !isRejected; isCause && len(e.Applications) > 0 {
				v.Stamp, v.Causes = e.Stamp, []ledger.Cause{{Application: e.Applications[0], Alone: len(r.Waves) == 0}}
			}
		}
		isRun := slices.ContainsFunc(h.Parts(r), func(part history.Part) bool {
			m, exists := members[part.Application]
			return exists && m.Record.Baseline != nil && slices.Contains(m.Record.Baseline.Marks(), r.Key.Mark())
		})
		if len(v.Causes) > 0 && !isRun {
			verdicts = append(verdicts, v)
		}
	}
	return verdicts
}

// renameHeldMarks keeps people from being told again of what the Applications hold. That release made its marks of summaries.
func renameHeldMarks(h *history.History, members []Member, p *policy.Policy) {
	told := map[string]bool{}
	for _, application := range h.HeldTold {
		told[application] = true
	}
	h.HeldTold = map[string]string{}
	for _, m := range members {
		if !told[m.Name.Name] || m.Record.Baseline == nil {
			continue
		}
		group, _ := p.GroupOf(m.Labels)
		var held []history.Claimed
		for _, c := range change.Diff(*m.Record.Baseline, m.Desired, p.ImageKeys()) {
			held = append(held, history.Claimed{Key: c.Key()})
		}
		if releasable := m.Record.Releasable; releasable != nil && releasable.Deletion != nil {
			held = append(held, history.Claimed{Summary: releasable.Deletion.Summary})
		}
		for _, c := range held {
			mark, _ := history.HeldMarks(group, c)
			h.HeldTold[mark] = m.Name.Name
		}
	}
}
