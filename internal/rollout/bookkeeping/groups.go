package bookkeeping

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
)

// regroup keeps each verdict for all the new groups, when group_by has changed.
func (b *Book) regroup() {
	groupBy := b.target.Policy.GroupBy()
	if slices.Equal(b.GroupBy, groupBy) {
		return
	}
	b.GroupBy, b.Vacancies, b.Passes, b.Proven, b.Positions, b.Verdicts = groupBy, nil, nil, nil, nil, slices.Clone(b.Verdicts)
	for i := range b.Verdicts {
		b.Verdicts[i].Group = ledger.AnyGroup
	}
}

// followGroups is for Applications that have changed group. One that is new, or that takes the last of another, inherits from that.
// So a new label ends no halt, while a group that stands by itself goes on judging its own changes.
func (b *Book) followGroups(before map[string]ledger.Member) {
	type move struct{ from, to string }
	var moves []move
	for _, m := range b.target.Members {
		was, is := before[m.Name.Name].Group, b.Members[m.Name.Name].Group
		if was != is && was != "" && is != "" {
			moves = append(moves, move{was, is})
		}
	}
	if len(moves) == 0 {
		return
	}
	existed, exists, isDone := groupsOf(before), groupsOf(b.Members), map[move]bool{}
	for _, m := range moves {
		if !isDone[m] && (!existed[m.to] || !exists[m.from]) {
			isDone[m] = true
			b.inherit(m.from, m.to)
		}
	}
}

func groupsOf(members map[string]ledger.Member) map[string]bool {
	groups := map[string]bool{}
	for _, m := range members {
		groups[m.Group] = true
	}
	return groups
}

// inherit gives a group the verdicts of another, and what is known of the waves that the other has lost.
func (b *Book) inherit(from, to string) {
	own := b.VerdictsOf(to)
	for _, v := range list.Where(b.Verdicts, func(v ledger.Verdict) bool { return v.Group == from }) {
		if !slices.ContainsFunc(own.On(v.Marks), func(known *ledger.Verdict) bool { return known.Rejected == v.Rejected }) {
			v.ID, v.Group = document.Digest(v.ID, to), to
			b.Verdicts = append(slices.Clip(b.Verdicts), v)
		}
	}
	for _, v := range b.Vacancies {
		if v.Group == from && b.VacancyOf(to, v.Wave) == nil {
			v.Group = to
			b.Vacancies = append(slices.Clip(b.Vacancies), v)
		}
	}
	for _, p := range b.Positions {
		if p.Group == from && !p.LeftAt.IsZero() && b.PositionOf(to, p.Wave, p.Origin) == nil {
			p.Group, p.Releases = to, nil
			b.Positions = append(slices.Clip(b.Positions), p)
		}
	}
}
