package operate

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Counts sum up Applications. One can be in several.
type Counts struct {
	Applications int `json:"applications"`
	// RolledOut have nothing left to deploy, and RolledOutButHeld nothing but held changes.
	RolledOut        int `json:"rolledOut"`
	RolledOutButHeld int `json:"rolledOutButHeld"`
	// Automatic have an automatic change to deploy, or are being synced.
	Automatic int `json:"automatic"`
	// Held wait for a person, other than by a pause, or have a held change.
	Held       int `json:"held"`
	Failed     int `json:"failed"`
	Paused     int `json:"paused"`
	Unhealthy  int `json:"unhealthy"`
	Drifted    int `json:"drifted"`
	Unreported int `json:"unreported"`
	LeftBehind int `json:"leftBehind"`
}

func (c *Counts) add(other Counts) {
	c.Applications += other.Applications
	c.RolledOut += other.RolledOut
	c.RolledOutButHeld += other.RolledOutButHeld
	c.Automatic += other.Automatic
	c.Held += other.Held
	c.Failed += other.Failed
	c.Paused += other.Paused
	c.Unhealthy += other.Unhealthy
	c.Drifted += other.Drifted
	c.Unreported += other.Unreported
	c.LeftBehind += other.LeftBehind
}

// countsOf goes by what is pending and not by the reason, which may be a pause with nothing behind it.
func countsOf(a ApplicationReport, member decide.Member) Counts {
	hasHeld := slices.ContainsFunc(a.Pending, func(c status.PendingChange) bool { return c.Held })
	hasAutomatic := slices.ContainsFunc(a.Pending, func(c status.PendingChange) bool { return !c.Held })
	failed := a.Failure != "" || a.State == status.Failed
	r := member.Record
	isDeployed := member.Compared && r.Baseline != nil && !r.New && !r.Attempt.Unfinished() && r.Attempt.Outcome != record.Applied && len(r.Unchecked) == 0
	isIdle := a.Reason.IsRolledOut() || isDeployed && a.Reported && a.State != status.Rolling && a.Reason != status.UnreadablePolicy
	isThrough := isIdle && !failed && !hasAutomatic
	return Counts{
		Applications: 1,
		RolledOut:    oneIf(isThrough && !hasHeld), RolledOutButHeld: oneIf(isThrough && hasHeld && a.Reason != status.RolledBack && a.Reason != status.Guarded),
		Automatic: oneIf(hasAutomatic || a.State == status.Rolling),
		Held:      oneIf(hasHeld || a.State == status.Held && a.Reason != status.Paused),
		Failed:    oneIf(failed), Paused: oneIf(a.Paused || a.Reason == status.Paused),
		Unhealthy: oneIf(isThrough && !r.New && a.Health != rule.Healthy), Drifted: oneIf(len(a.Drift) > 0), Unreported: oneIf(!a.Reported),
		LeftBehind: oneIf(a.LeftBehind),
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
