package bookkeeping

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// maxLeftPositions bounds the positions of waves that have no deployed Application.
const maxLeftPositions = 1000

// enterPositions notes what each wave of a set runs. Where its Applications differ, one that is behind counts.
func (b *Book) enterPositions(t *waves.Target) {
	if !t.Ref.IsSet {
		return
	}
	type wave struct{ group, name string }
	type place struct {
		wave
		origin string
	}
	positions, isKnown := make(map[place]ledger.Position, len(b.Positions)), map[wave]bool{}
	for _, members := range t.ByPlace() {
		for _, m := range members {
			good, isDeployed := m.LastGood()
			if !isDeployed || m.IsFromEarlierWave() {
				continue
			}
			of := wave{m.Group, m.WaveName}
			othersAreKnown, isListed := isKnown[of]
			isKnown[of] = (othersAreKnown || !isListed) && m.Compared && !m.Syncs.New && !m.Plan.Has((*pending.Item).IsUnjudged)
			for _, source := range good.Sources {
				at := place{of, source.Name()}
				if first, isListed := positions[at]; !isListed || m.Failure != nil || m.Plan.Has(isLacked) {
					positions[at] = merged(first, positionOf(m, source))
				}
			}
		}
	}
	left, isDeployed := 0, map[string]bool{}
	for of := range isKnown {
		isDeployed[of.group] = true
	}
	for _, p := range b.Positions {
		at := place{wave{p.Group, p.Wave}, p.Origin}
		isSettled, hasMembers := isKnown[at.wave]
		if !hasMembers {
			left, p.LeftAt = left+1, cmp.Or(p.LeftAt, b.target.Now.UTC().Truncate(time.Second))
			p.AllLeft = p.AllLeft || !isDeployed[p.Group]
		}
		next := positions[at]
		if hasMembers && !isSettled && p.IsBehind() && !next.IsBehind() || !hasMembers && left <= maxLeftPositions && !p.IsOutdated(b.target.Now) {
			positions[at] = p
		}
	}
	b.Positions = slices.SortedFunc(maps.Values(positions), func(x, y ledger.Position) int {
		return cmp.Or(cmp.Compare(x.Group, y.Group), cmp.Compare(x.Wave, y.Wave), cmp.Compare(x.Origin, y.Origin))
	})
}

func isLacked(c *pending.Item) bool { return !c.IsInert() && !c.IsUnjudged() && !c.Cosmetic }

// merged has the first revision that is behind, and the first inline settings, preferring those that are held.
func merged(first, next ledger.Position) ledger.Position {
	if first.Origin == "" {
		return next
	}
	if first.Lacks == "" && next.Lacks != "" {
		first.Follows, first.Revision, first.TargetRevision, first.Lacks = next.Follows, next.Revision, next.TargetRevision, next.Lacks
	}
	if first.LacksInline == "" && next.LacksInline != "" || next.HoldsInline && !first.HoldsInline {
		first.Inline, first.LacksInline, first.HoldsInline = next.Inline, next.LacksInline, next.HoldsInline
	}
	return first
}

// positionOf is for a source of the Application's last good deployment.
func positionOf(m *waves.Member, good change.Source) ledger.Position {
	p := ledger.Position{Group: m.Group, Wave: m.WaveName, Origin: good.Name(), TargetRevision: good.TargetRevision, Inline: ledger.Checksum(good.Inline)}
	if i := slices.IndexFunc(m.Desired.Sources, func(s change.Source) bool { return s.Name() == p.Origin }); i >= 0 {
		p.Follows = m.Desired.Sources[i].TargetRevision
	}
	if good.Overlay == "" {
		p.Revision = good.Revision
	}
	add := func(key change.Key, summary string, isHeld bool) {
		switch {
		case key.Origin != p.Origin:
		case key.Revision != "":
			p.Lacks = cmp.Or(p.Lacks, summary)
		case key.Part == change.Inline:
			p.LacksInline, p.HoldsInline = summary, p.HoldsInline || isHeld
		}
	}
	// A first deployment meets only the gates of its own class, and its approval is for no edit.
	asksMore := func(class *rule.RolloutClass) bool {
		return policy.NeedOf(class, m.Wave()) != policy.NeedsNobody || class.HasWaves() && class != m.Policy.ClassFor(rule.ChangeCreate)
	}
	for _, c := range m.Plan.Where(isLacked) {
		add(c.Key(), c.Summary, c.NeedsPerson() || slices.ContainsFunc(c.Classes, asksMore))
	}
	for _, c := range m.FailedChanges() {
		add(c.Key, c.Summary, false)
	}
	return p
}
