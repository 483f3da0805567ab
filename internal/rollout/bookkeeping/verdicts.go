package bookkeeping

import (
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const (
	maxVerdicts = 300
	// maxCauses and maxMarks are for each verdict.
	maxCauses = 20
	maxMarks  = 24
)

// editCauses has an Application's entry in each verdict edited, or dropped if edit returns false.
// A verdict goes with the last cause that nobody has retried.
func (b *Book) editCauses(application string, edit func(*ledger.Verdict, *ledger.Cause) (keep bool)) {
	isCause := func(v ledger.Verdict) bool { return v.CauseOf(application) != nil }
	if !slices.ContainsFunc(b.Verdicts, isCause) {
		return
	}
	var verdicts []ledger.Verdict
	for _, v := range b.Verdicts {
		if isCause(v) {
			if v.Causes = slices.Clone(v.Causes); !edit(&v, v.CauseOf(application)) {
				v.Causes = list.Where(v.Causes, func(c ledger.Cause) bool { return c.Application != application })
			}
		}
		if v.Widespread || slices.ContainsFunc(v.Causes, func(c ledger.Cause) bool { return !c.Retried }) {
			verdicts = append(verdicts, v)
		}
	}
	b.Verdicts = verdicts
}

// Retry is a person's wish that one Application try again what has failed or was rolled back there.
func (b *Book) Retry(application string) {
	if b.isShut {
		return
	}
	b.Verdicts = slices.Clone(b.Verdicts)
	for i := range b.Verdicts {
		if v := &b.Verdicts[i]; v.Widespread && v.Current && v.CauseOf(application) == nil && len(v.Causes) < 2*maxCauses {
			v.Causes = append(slices.Clip(v.Causes), ledger.Cause{Application: application})
		}
	}
	b.editCauses(application, func(v *ledger.Verdict, c *ledger.Cause) bool {
		c.Retried = c.Retried || v.Current
		return v.Rejected || !v.Current
	})
}

// finding is what one Application has against one change now.
type finding struct {
	ledger.Verdict
	cause ledger.Cause
	// isHeld is true of a rejection of what is pending, and not of what a rollback is to take back.
	isHeld bool
}

// enterVerdicts adds what the Applications have against changes, and ends what they have taken back.
func (b *Book) enterVerdicts(t *waves.Target) {
	isCause := map[string]bool{}
	for _, v := range b.Verdicts {
		for _, c := range v.Causes {
			isCause[c.Application] = true
		}
	}
	for _, m := range t.Members {
		if isCause[m.Name.Name] && !m.Unreadable {
			b.editCauses(m.Name.Name, func(v *ledger.Verdict, c *ledger.Cause) bool { return follow(m, v, c) })
		}
	}
	b.Verdicts = slices.Clone(b.Verdicts)
	current, allKnown := map[string]bool{}, true
	for _, m := range t.Members {
		if allKnown = allKnown && m.Compared && !m.Plan.Has((*pending.Item).IsUnjudged); m.Unreadable {
			continue
		}
		for _, found := range slices.Concat(failuresOf(m), rejectionsOf(m)) {
			current[b.enter(found)] = true
		}
		for _, id := range stopsOf(m) {
			current[id] = true
		}
	}
	for i := range b.Verdicts {
		v := &b.Verdicts[i]
		v.Current = current[v.ID] || v.Current && !allKnown
	}
	// A skip lets through what the Application holds up meanwhile. It says nothing of other changes that have failed there.
	for _, m := range t.Members {
		if isCause[m.Name.Name] && !m.Unreadable && m.Straggling.Skipped != nil {
			b.editCauses(m.Name.Name, func(v *ledger.Verdict, c *ledger.Cause) bool {
				c.Alone = c.Alone || current[v.ID]
				return true
			})
		}
	}
	b.trimVerdicts(t)
}

// stopsOf lists the IDs of the verdicts against what an Application has pending or still runs, or against all that a new one could start on.
func stopsOf(m *waves.Member) (ids []string) {
	for _, c := range m.Plan.Items() {
		for _, stop := range c.Stops() {
			ids = append(ids, stop.ID)
		}
	}
	for _, v := range []*ledger.Verdict{m.StartStop, m.RejectionOfBaseline()} {
		if v != nil {
			ids = append(ids, v.ID)
		}
	}
	return ids
}

// follow updates the cause that an Application is, and returns false once it has recovered with a change that had failed.
func follow(m *waves.Member, v *ledger.Verdict, c *ledger.Cause) (stands bool) {
	syncs, r := m.Syncs, m.Results
	c.Moved = c.Moved || c.Wave != m.WaveName && !v.Rejected
	if !syncs.RunsBaseline() || r.Rollback != nil {
		return true
	}
	attempt := &syncs.Attempt
	hasSyncedIt := syncs.Deployment == attempt.Key && attempt.Changes.HaveAny(v.Marks) && attempt.Purpose != record.Rollback
	byPerson := hasSyncedIt && attempt.Purpose == "" && attempt.Tool == "" && attempt.StartedAt.After(v.At)
	if v.Rejected {
		c.Retried = c.Retried || byPerson
		return true
	}
	runsIt := hasSyncedIt || list.Overlap(syncs.Baseline.Marks(), v.Marks) || r.Rollouts.HaveAny(v.Marks)
	return !runsIt || !r.IsGood || r.Failure != "" || (c.Gone || c.Moved) && !byPerson
}

// failuresOf leaves out a rollback's, which says nothing of the good deployment that it was to bring back.
func failuresOf(m *waves.Member) (found []finding) {
	if m.Failure == nil || m.Syncs.New {
		return nil
	}
	attempt := &m.Syncs.Attempt
	for _, c := range m.FailedChanges() {
		classes := record.Changes{c}.Classes(m.Policy)
		isOfRollback := attempt.Purpose == record.Rollback && slices.ContainsFunc(attempt.Changes, func(synced record.Change) bool { return synced.Key == c.Key })
		if len(classes) == 0 || len(c.AllMarks()) == 0 || isOfRollback {
			continue
		}
		stamp := record.Stamp{At: m.Now.UTC().Truncate(time.Second), Reason: observed.Brief(m.Failure.Message)}
		var failedSyncs []string
		if attempt.HasFailed() {
			failedSyncs = []string{attempt.Inputs.Digest()}
		}
		found = append(found, finding{
			ledger.Verdict{Group: m.Group, Key: c.Key, Summary: c.Summary, Marks: c.AllMarks(), Stamp: stamp, MessageOf: m.Name.Name, FailedSyncs: failedSyncs},
			ledger.Cause{Application: m.Name.Name, Wave: m.WaveName, Alone: !classes[0].HasWaves() || m.IsLeftBehindBy(classes[0]) || m.Straggling.Skipped != nil},
			false,
		})
	}
	return found
}

// rejectionsOf has what a rollback that is due takes back, which need not be desired any more, and what is held as rolled back.
// A person's sync rejects all that it replaces, so that counts only once Argo CD has said what is still desired.
func rejectionsOf(m *waves.Member) (found []finding) {
	var items pending.Items
	synced := slices.Concat(m.Syncs.Attempt.Changes, m.Results.Rollouts)
	syncedOf := func(c *pending.Item) record.Changes {
		return list.Where(synced, func(s record.Change) bool { return s.Key.Subject() == c.Key().Subject() })
	}
	if to, from := m.Results.Rollback, m.Syncs.Tried(); to != nil && from != nil {
		undone := pending.PlanOf(m.Policy, m.Mode, *from, change.Diff(*to, *from, m.Policy.ImageKeys()))
		items = undone.Where(func(c *pending.Item) bool { return !c.Cosmetic && (!c.IsCommit() || len(syncedOf(c)) > 0) })
	} else if m.Fresh && !m.IsSyncing() {
		items = m.Plan.RolledBack().Where(func(c *pending.Item) bool { return !c.IsUnjudged() && c.IsAmong(m.Pending.Rejected.IDs) })
	}
	for _, c := range items {
		if len(c.Marks()) == 0 {
			continue
		}
		// A held change takes the waves once it is released.
		hasWaves := slices.ContainsFunc(c.Classes, (*rule.RolloutClass).HasWaves) || len(c.Classes) == 0 && len(m.Policy.Waves()) > 0
		found = append(found, finding{
			ledger.Verdict{Group: m.Group, Key: c.Key(), Summary: c.Summary, Marks: c.Marks(), Rejected: true, Stamp: m.Pending.Rejected.Stamp},
			ledger.Cause{Application: m.Name.Name, Wave: m.WaveName, Alone: !hasWaves || m.Straggling.Skipped != nil},
			m.Results.Rollback == nil,
		})
	}
	return found
}

// takeRollbacksOfGone enters the rejections of new rollbacks whose Applications have gone, and so cannot take them up.
func (b *Book) takeRollbacksOfGone(before map[string]ledger.Member) {
	for _, command := range b.target.Commands.Journal.After(b.LastCommand) {
		for _, name := range command.Applications {
			was, wasMember := before[name]
			if !wasMember || b.Members[name].UID == was.UID {
				continue
			}
			for _, c := range command.Rejects {
				b.Verdicts = slices.Clone(b.Verdicts)
				b.enter(finding{
					Verdict: ledger.Verdict{Group: was.Group, Key: c.Key, Summary: c.Summary, Marks: c.Marks, Rejected: true, Stamp: command.Stamp},
					cause:   ledger.Cause{Application: name, Wave: was.Wave, Alone: was.LeftBehind || len(b.target.Policy.Waves()) == 0, Gone: true},
				})
			}
		}
	}
}

// enter adds a finding to the verdict on its change, and returns the ID of that. The list must be the book's own.
func (b *Book) enter(found finding) string {
	i := slices.IndexFunc(b.Verdicts, found.belongsTo)
	if i < 0 {
		found.ID = document.Digest(b.UID, b.Edition, found.Group, found.Marks, found.Rejected)
		i, b.Verdicts = len(b.Verdicts), append(b.Verdicts, found.Verdict)
	}
	v := &b.Verdicts[i]
	for _, digest := range found.FailedSyncs {
		if len(v.FailedSyncs) < maxMarks {
			v.FailedSyncs = list.With(v.FailedSyncs, digest)
		}
	}
	switch known := v.CauseOf(found.cause.Application); {
	case known == nil && len(v.Causes) >= maxCauses:
		stopsOthers := slices.ContainsFunc(v.Causes, ledger.Cause.StopsOthers)
		if v.Widespread = v.Rejected; stopsOthers || !found.cause.StopsOthers() {
			return v.ID
		}
		fallthrough
	case known == nil:
		v.Causes = append(slices.Clip(v.Causes), found.cause)
	case known.Alone == found.cause.Alone && !known.Retried && (v.Rejected || !known.Gone):
		return v.ID
	default:
		v.Causes = slices.Clone(v.Causes)
		known = v.CauseOf(found.cause.Application)
		if known.Retried {
			v.Stamp, v.MessageOf = found.Stamp, found.MessageOf
		}
		known.Alone, known.Retried, known.Gone = found.cause.Alone, false, known.Gone && v.Rejected
	}
	if b.isNews = true; list.Overlap(v.Marks, found.Marks) {
		for _, mark := range found.Marks {
			if len(v.Marks) < maxMarks {
				v.Marks = list.With(v.Marks, mark)
			}
		}
	}
	return v.ID
}

// belongsTo is also true of a later commit that a rejection has passed on to, since it deploys the same.
func (f finding) belongsTo(v ledger.Verdict) bool {
	if v.Rejected != f.Rejected || v.Group != f.Group && v.Group != ledger.AnyGroup {
		return false
	}
	isPassedOn := f.isHeld && v.Key.Part == change.Commit && v.Key.Subject() == f.Key.Subject() && v.At.Equal(f.At)
	return isPassedOn || list.Overlap(v.Marks, f.Marks)
}

// trimVerdicts drops the oldest that no Application desires, runs or could roll back to, and failures before rejections.
func (b *Book) trimVerdicts(t *waves.Target) {
	if len(b.Verdicts) <= maxVerdicts {
		return
	}
	needed := map[string]bool{}
	need := func(inputs change.Inputs) {
		for _, mark := range inputs.Marks() {
			needed[mark] = true
		}
	}
	for _, m := range t.Members {
		if m.Syncs.Baseline != nil {
			need(*m.Syncs.Baseline)
		}
		for _, d := range m.Results.Earlier {
			need(d.Inputs)
		}
	}
	excess := len(b.Verdicts) - maxVerdicts
	for _, isRejection := range []bool{false, true} {
		b.Verdicts = list.Where(b.Verdicts, func(v ledger.Verdict) bool {
			if excess == 0 || v.Rejected != isRejection || v.Current || slices.ContainsFunc(v.Marks, func(mark string) bool { return needed[mark] }) {
				return true
			}
			excess--
			return false
		})
	}
}
