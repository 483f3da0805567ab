package pending

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Disposition says what becomes of a pending change.
type Disposition int

// The dispositions.
const (
	// Automatic ships once the gates are open.
	Automatic Disposition = iota
	// Deferred is Automatic once its wave has finished an earlier revision.
	Deferred
	// Held waits for a person: some part of it has a manual class, or none, or it cannot be judged.
	Held
	// Rejected has been rolled back, and waits for a fix or a resume.
	Rejected
	// Unjudged is a commit that may turn out to be any of the others.
	Unjudged
	// Inert was found to do nothing to the Application. It stays pinned, and is not shown.
	Inert
)

// effect is what is known of whether a change does anything.
type effect int

const (
	certain effect = iota
	// masked is that of a commit which renders the same, while a Secret's values differ.
	masked
	// doubtful is that of a commit which is held only because it cannot be shown to be inert.
	doubtful
	unjudged
	inert
)

// Item is a change as the policy sees it. Nothing edits one that a Plan has.
type Item struct {
	change.Change
	// Classes are the automatic classes that claim it.
	Classes []*rule.RolloutClass

	// byRules is Automatic, Deferred or Held. It counts unless effect or rejected says otherwise.
	byRules  Disposition
	effect   effect
	rejected bool
	// ofWave is true for the revision that the Application's wave is trying.
	ofWave bool
	// proven is true for the first deployment of what the Application's wave runs, or may take.
	proven bool
	// same ties a commit to the first one with its content. It is zero for any other change.
	same record.SameCommit
	// stops are the ledger's verdicts that keep it from the Application.
	stops []Stop
	// released is true if the record's Release covers it. If that is what makes it automatic, releasedIn is the class that it takes.
	released   bool
	releasedIn *rule.RolloutClass

	// likeness is that of a commit to the baseline's, and verdict is set for one that has been inspected.
	likeness manifest.Likeness
	verdict  *change.Verdict
	// editsFiles is true if Git shows that a commit edits the source, although it is inert as far as its render shows.
	editsFiles bool
}

// Disposition returns the one that the change has.
func (c *Item) Disposition() Disposition {
	switch {
	case c.effect == inert:
		return Inert
	case c.effect == unjudged:
		return Unjudged
	case c.rejected:
		return Rejected
	}
	return c.byRules
}

// as returns a copy with a disposition.
func (c Item) as(disposition Disposition) *Item {
	switch disposition {
	case Inert:
		c.effect = inert
	case Unjudged:
		c.effect = unjudged
	case Rejected:
		c.rejected = true
	default:
		c.byRules = disposition
	}
	return &c
}

// IsAutomatic reports whether that is the change's disposition.
func (c *Item) IsAutomatic() bool { return c.Disposition() == Automatic }

// IsDeferred reports whether that is the change's disposition.
func (c *Item) IsDeferred() bool { return c.Disposition() == Deferred }

// IsRejected reports whether that is the change's disposition.
func (c *Item) IsRejected() bool { return c.Disposition() == Rejected }

// IsUnjudged reports whether that is the change's disposition.
func (c *Item) IsUnjudged() bool { return c.effect == unjudged }

// IsInert reports whether that is the change's disposition.
func (c *Item) IsInert() bool { return c.effect == inert }

// NeedsPerson is true of Held and of Rejected.
func (c *Item) NeedsPerson() bool { return c.Disposition() == Held || c.Disposition() == Rejected }

// IsManual reports whether the rules leave the change to a person, whatever its disposition.
func (c *Item) IsManual() bool { return c.byRules == Held }

// IsRolledBack is true of Rejected, and of a commit that was rolled back and is being judged again.
func (c *Item) IsRolledBack() bool { return c.rejected && !c.IsInert() }

// MayShip reports whether the change is automatic, or may become so with no person's help.
func (c *Item) MayShip() bool {
	return c.IsAutomatic() || c.IsDeferred() || c.IsUnjudged() && !c.IsManual()
}

// BlocksAutomatic reports whether this held change keeps automatic changes from being synced.
// One that may be mere chance, such as a Secret's random value, does not.
func (c *Item) BlocksAutomatic() bool {
	return c.NeedsPerson() && c.effect == certain && c.Part != change.Content
}

// IsUndecided is true of a commit that neither its render nor Git could judge. It waits for a person.
func (c *Item) IsUndecided() bool {
	return c.IsManual() && (c.likeness == manifest.Blind || c.likeness == manifest.Unrendered)
}

// IsOfWave reports whether the change is to the revision that its wave is trying. The earlier waves have passed that already.
func (c *Item) IsOfWave() bool { return c.ofWave }

// IsProven reports whether the change is a first deployment that waits for no other wave, and that no halt concerns.
func (c *Item) IsProven() bool { return c.proven }

// Stops lists the verdicts against the change.
func (c *Item) Stops() []Stop { return c.stops }

// RolloutKey is the Key, but for a commit that deploys the same as an earlier one: it has that one's.
func (c *Item) RolloutKey() change.Key {
	key := c.Key()
	key.Revision = cmp.Or(c.same.First, key.Revision)
	return key
}

// consentIDs are those that an approval is bound to.
func (c *Item) consentIDs() []string {
	if len(c.same.IDs) > 0 {
		return c.same.IDs
	}
	return c.IDs
}

// IsReleased reports whether the record's Release covers the change.
func (c *Item) IsReleased() bool { return c.released }

// IsOf reports whether a class claims the change.
func (c *Item) IsOf(class *rule.RolloutClass) bool { return slices.Contains(c.Classes, class) }

// isUnread is true of a commit that changes no file of the Application's, which is surer than an equal render.
func (c *Item) isUnread() bool {
	return c.likeness == manifest.Unread || c.verdict != nil && c.verdict.IsEmpty()
}

// position is that of the first source that a chart, a commit or inline settings belong to.
func (c *Item) position() int { return c.Moves()[0].Position }

// AllClaims adds that of a release to the change's own.
func (c *Item) AllClaims() []change.Claim {
	if c.releasedIn == nil {
		return c.Claims
	}
	return append(slices.Clip(c.Claims), c.releasedIn.Changes)
}
