package simulation_test

import (
	"maps"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// This file has the faults of what the agent and the CLI store.

// backup is a copy of all that is stored for one target.
type backup struct {
	records  map[string]record.Record
	ledger   *ledger.Ledger
	commands string
}

func (w *world) backUp() backup {
	w.say(byPerson, w.ref().Name.Name, "makes a backup")
	return backup{records: maps.Clone(w.records), ledger: w.ledger, commands: w.commands.Encode()}
}

// loseRecordOf deletes a record, and the snapshot that it owns.
func (w *world) loseRecordOf(a *application) {
	w.loseRecord(a)
	delete(w.snapshots, a.Name.Name)
	w.news++
}

func (w *world) loseRecords() {
	w.say(byPerson, w.ref().Name.Name, "deletes every record")
	clear(w.records)
	clear(w.snapshots)
	w.news++
}

// restoreRecords also deletes the records that the backup lacks.
func (w *world) restoreRecords(b backup) {
	w.say(byPerson, w.ref().Name.Name, "restores the records from the backup")
	w.records = maps.Clone(b.records)
	w.news++
}

func (w *world) loseLedger() {
	w.say(byPerson, w.ref().Name.Name, "deletes the ledger")
	w.ledger = nil
	w.news++
}

func (w *world) restoreLedger(b backup) {
	w.say(byPerson, w.ref().Name.Name, "restores the ledger from the backup")
	w.ledger = b.ledger
	w.news++
}

func (w *world) restoreCommands(b backup) {
	w.say(byPerson, w.ref().Name.Name, "restores the commands from the backup")
	w.commands = decoded[record.Commands](w.t, b.commands)
	w.news++
}

// forgetAgent leaves the target as it was before any agent had seen it, but for the syncs.
func (w *world) forgetAgent() {
	clear(w.records)
	w.ledger, w.set.StatusText = nil, ""
	w.storeSet()
}

// resumeAfterLoss lets the agent find that its memory is lost, and has a person end the hold.
func (w *world) resumeAfterLoss() {
	w.t.Helper()
	w.restart()
	if w.settle(); !w.resume(wholeTarget).endedHold {
		w.t.Fatalf("no loss holds the target:\n%s", w.statuses())
	}
}

// resumeIfLost ends the hold after a loss, if there is one that nobody has ended yet.
func (w *world) resumeIfLost() {
	if w.ledger != nil && w.ledger.Loss != nil && !slices.Contains(w.commands.Ended, w.ledger.Loss.ID()) {
		w.resume(wholeTarget)
	}
}
