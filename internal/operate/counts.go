package operate

import "github.com/argosync/terraform-provider-argosync/internal/rollout/status"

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
	// Leaving are no longer generated.
	Leaving int `json:"leaving"`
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
	c.Leaving += other.Leaving
}

// countsOf counts one Application.
func countsOf(a status.Answer) Counts {
	isOnlyPaused := a.Reason == status.Paused && !a.HasHeldChange()
	return Counts{
		Applications:     1,
		RolledOut:        oneIf(a.IsRolledOut()),
		RolledOutButHeld: oneIf(a.Deployed && a.HasHeldChange()),
		Automatic:        oneIf(a.HasAutomaticChange() || a.Has(status.MarkRolling)),
		Held:             oneIf(a.Has(status.MarkHeld) && !isOnlyPaused),
		Failed:           oneIf(a.Has(status.MarkFailed)),
		Paused:           oneIf(a.Paused),
		Unhealthy:        oneIf(a.Has(status.MarkUnhealthy)),
		Drifted:          oneIf(a.Has(status.MarkDrifted)),
		Unreported:       oneIf(!a.Reported),
		LeftBehind:       oneIf(a.LeftBehind),
		Leaving:          oneIf(a.Removal != nil),
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
