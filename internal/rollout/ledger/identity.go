package ledger

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// A restore from a backup gives a target a new UID, and so does destroying and creating it. Only the restore brings back
// what the agent has written on it and on its Applications.

// Continuity says what a target has to do with the ledger that is stored under its name.
type Continuity int

// The answers.
const (
	// Same has the ledger's UID, or there is no ledger.
	Same Continuity = iota
	// Restored has another UID, and is the same target.
	Restored
	// Fresh is a new target.
	Fresh
	// Unclear has no Application to tell by yet.
	Unclear
)

// ContinuityOf takes a ledger that may be nil, and the target's Applications.
func ContinuityOf(l *Ledger, target *observed.Meta, applications []*observed.Application) Continuity {
	switch {
	case l == nil || l.UID == target.UID:
		return Same
	case status.ClaimOn(target).Edition > 0:
		return Restored
	case len(applications) == 0:
		return Unclear
	}
	for _, a := range applications {
		if a.StatusText != "" && a.UID != target.UID || a.WasSyncedByAgent() || l.Members[a.Name.Name].UID == Checksum(a.UID) {
			return Restored
		}
	}
	return Fresh
}

// keptUIDs bounds Ledger.EarlierUIDs.
const keptUIDs = 8

// EarlierUIDs lists those that a target has had, under which its commands and its records still count.
// ofCommands is that of its stored commands. They count for a target whose ledger is lost, since they can hold a pause.
func EarlierUIDs(l *Ledger, ofCommands string, target *observed.Meta, applications []*observed.Application) []string {
	switch continuity := ContinuityOf(l, target, applications); {
	case l == nil && ofCommands != "" && ofCommands != target.UID && status.ClaimOn(target).Edition > 0:
		return []string{ofCommands}
	case l == nil || continuity == Fresh || continuity == Unclear:
		return nil
	case continuity == Restored:
		return list.Last(list.With(l.EarlierUIDs, l.UID), keptUIDs)
	}
	return l.EarlierUIDs
}

// IsOfTarget reports whether a record is of the Application, or of an earlier one that the same target had under its name.
func (l *Ledger) IsOfTarget(stored *record.Syncs, a *observed.Application) bool {
	return stored.UID == a.UID || stored.UID != "" && (stored.SetUID == a.SetUID || slices.Contains(l.EarlierUIDs, stored.SetUID))
}
