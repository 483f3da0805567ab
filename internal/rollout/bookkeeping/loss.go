package bookkeeping

import (
	"cmp"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// The agent stores before it acts. So whatever it has left on a target, and that its store does not account for, shows that
// the store is not the one that it wrote: a sync that no record knows, or a claim with a later edition than the ledger's.

// findLoss holds the target if anything is lost. ofRecords says which record is, if any.
func (b *Book) findLoss(ofRecords string) {
	t, ofCommands := &b.target, cmp.Or(b.takeCommands(), b.takePauseOfAll())
	var ofLedger string
	switch claimed := status.ClaimOn(t.Meta).Edition; {
	case claimed > 0 && t.Stored == nil:
		ofLedger = "its ledger is gone"
	case claimed > b.Edition:
		ofLedger = "its ledger is an outdated copy"
	}
	what := cmp.Or(ofLedger, ofRecords, ofCommands)
	if b.isNews = b.isNews || what != ""; !t.Policy.AgentSyncs() {
		b.Loss = nil
	} else if what != "" && b.Loss == nil {
		b.Loss = &ledger.Loss{At: t.Now.UTC().Truncate(time.Second), What: what, Edition: max(b.Edition, status.ClaimOn(t.Meta).Edition)}
	}
}

// takeCommands notes the newest command, and says so if the one that it had noted before is gone too early.
func (b *Book) takeCommands() (loss string) {
	commands, newest := b.target.Commands, ""
	journal := commands.Journal
	if len(journal) > 0 {
		newest = journal[len(journal)-1].ID
	}
	if newest == b.LastCommand {
		return ""
	}
	isListed := b.LastCommand == "" || len(journal.After(b.LastCommand)) < len(journal)
	isPushedOut := len(journal) > 0 && commands.Count-b.Commands >= len(journal)
	b.LastCommand, b.Commands, b.isNews = newest, commands.Count, true
	if isListed || isPushedOut {
		return ""
	}
	return "its commands are gone or outdated, and any pause with them"
}

// takePauseOfAll says so if a pause of all targets has ended, and the command that began it is gone.
func (b *Book) takePauseOfAll() (loss string) {
	journal, known := b.target.JournalOfAll, b.PauseOfAll
	if b.PauseOfAll = ""; b.target.AllArePaused && len(journal) > 0 {
		b.PauseOfAll = journal[len(journal)-1].ID
	} else if known != "" && len(journal.After(known)) == len(journal) {
		return "the pause of all targets is gone"
	}
	return ""
}

// lossOf says what is wrong with an Application's record, or returns "". known is its entry, if it has one under its UID.
func (b *Book) lossOf(m Member, known ledger.Member) string {
	r, op := m.Record, m.Operation
	switch {
	case r == nil:
		return ""
	case !b.IsOfTarget(&r.Syncs, m.Application):
		if known.HasRecord || known.Lost || m.WasSyncedByAgent() {
			return "the record of " + m.Name.Name + " is gone"
		}
		return ""
	}
	isAgents := op.Full() && op.Purpose != ""
	isUnknown := isAgents && op.Key != r.Attempt.Key && !op.IsOlderThan(&r.Attempt) && !m.Runs(r.Intent)
	if isUnknown && r.Intent != nil {
		isUnknown = !slices.Contains(r.Intent.Replaces, op.Key)
	}
	if isUnknown || known.HasRecord && r.UID != m.UID {
		return "the record of " + m.Name.Name + " is an outdated copy"
	}
	return ""
}
