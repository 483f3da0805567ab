package policy

import "github.com/argosync/terraform-provider-argosync/internal/rule"

// Need is what a person must do before a change deploys. The later ones ask more.
type Need int

// The needs.
const (
	NeedsNobody Need = iota
	// NeedsEarlierWave goes on by itself once a person has let the change through an earlier wave.
	NeedsEarlierWave
	// NeedsApproval waits for `argosync approve`.
	NeedsApproval
	// NeedsSync waits for a person's sync: no automatic class covers the change, or its wave has max_update 0.
	NeedsSync
)

// NoWave asks NeedOf about a class alone.
const NoWave = -1

// NeedOf says whether a change of a class, which may be nil, needs a person in the wave at a position.
// The agent, plan's forecast and the release guard all ask here.
func NeedOf(class *rule.RolloutClass, wave int) Need {
	switch {
	case class == nil || !class.IsAutomatic():
		return NeedsSync
	case wave == NoWave || len(class.Waves) == 0:
		return NeedsNobody
	case class.Waves[wave].MaxUpdate.Holds():
		return NeedsSync
	case class.Waves[wave].Approval:
		return NeedsApproval
	case wave > 0 && NeedOf(class, wave-1) != NeedsNobody:
		return NeedsEarlierWave
	}
	return NeedsNobody
}

// AsksMoreThanCreation reports whether a change of a class, which may be nil, would miss a gate of a wave by coming with
// a first deployment. That meets only the gates of its own class, and its approval is for no other change.
func (p *Policy) AsksMoreThanCreation(class *rule.RolloutClass, wave int) bool {
	return NeedOf(class, wave) != NeedsNobody || class.HasWaves() && class != p.ClassFor(rule.ChangeCreate)
}

// Holds reports whether a change with this claim waits for a person in every wave, because no automatic class covers it.
func (p *Policy) Holds(claim ...rule.Change) bool {
	return NeedOf(p.ClassFor(claim...), NoWave) != NeedsNobody
}
