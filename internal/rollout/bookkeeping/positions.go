package bookkeeping

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const (
	// maxLeftPositions bounds the positions of waves that have no deployed Application.
	maxLeftPositions = 1000
	// maxReleases is for each of those. Once one replacement is deployed, the others follow it.
	maxReleases = 20
)

type waveOfGroup struct{ group, name string }

type sourceOfWave struct {
	wave   waveOfGroup
	origin string
}

// enterPositions notes what each wave of a set runs. Where its Applications differ, the one that is furthest behind counts.
func (b *Book) enterPositions(t *waves.Target) {
	if !t.Ref.IsSet {
		return
	}
	positions, isKnown := make(map[sourceOfWave]ledger.Position, len(b.Positions)), map[waveOfGroup]bool{}
	// brought has what is held in Applications that have come from earlier waves.
	brought := map[sourceOfWave]ledger.Position{}
	hindmost := map[sourceOfWave]*waves.Member{}
	for _, members := range t.ByPlace() {
		for _, m := range members {
			good, isDeployed := m.LastGood()
			of := waveOfGroup{m.Group, m.WaveName}
			if !isDeployed || m.Syncs.New && m.Past().IsStopped(good) {
				continue
			} else if m.IsFromEarlierWave() {
				for _, source := range list.Where(good.Sources, func(s change.Source) bool { return holdsAnyOf(m, s) }) {
					at := sourceOfWave{of, source.Name()}
					brought[at] = merged(brought[at], positionOf(m, source))
				}
				continue
			}
			othersAreKnown, isListed := isKnown[of]
			isKnown[of] = (othersAreKnown || !isListed) && m.Compared && !m.Syncs.New && !m.Plan.Has((*pending.Item).IsUnjudged)
			for _, source := range good.Sources {
				at := sourceOfWave{of, source.Name()}
				first, isListed := positions[at]
				if isListed && m.Failure == nil && !m.Plan.Has(isLacked) {
					continue
				}
				next := positionOf(m, source)
				if next.IsBehind() && (!first.IsBehind() || hasReplaced(hindmost[at], first, next)) {
					first, next, hindmost[at] = next, first, m
				}
				positions[at] = merged(first, next)
			}
		}
	}
	left, isDeployed := 0, map[string]bool{}
	for of := range isKnown {
		isDeployed[of.group] = true
	}
	before := make(map[sourceOfWave]ledger.Position, len(b.Positions))
	for _, p := range b.Positions {
		before[sourceOfWave{waveOfGroup{p.Group, p.Wave}, p.Origin}] = p
	}
	for at, p := range brought {
		if _, hasMembers := isKnown[at.wave]; !hasMembers {
			ran := before[at] // Only what they lack counts, and not what they have brought.
			p.Revision, p.TargetRevision, p.Inline = ran.Revision, ran.TargetRevision, ran.Inline
			before[at] = merged(ran, p)
		}
	}
	for _, p := range inOrder(before) {
		at := sourceOfWave{waveOfGroup{p.Group, p.Wave}, p.Origin}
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
	b.Positions = inOrder(positions)
}

func inOrder(positions map[sourceOfWave]ledger.Position) []ledger.Position {
	return slices.SortedFunc(maps.Values(positions), func(x, y ledger.Position) int {
		return cmp.Or(cmp.Compare(x.Group, y.Group), cmp.Compare(x.Wave, y.Wave), cmp.Compare(x.Origin, y.Origin))
	})
}

func holdsAnyOf(m *waves.Member, source change.Source) bool {
	return m.Plan.Has(func(c *pending.Item) bool { return c.NeedsPerson() && c.Key().Origin == source.Name() })
}

func isLacked(c *pending.Item) bool { return !c.IsInert() && !c.IsUnjudged() && !c.Cosmetic }

// hasReplaced reports whether an Application has moved on from another position's revision or inline settings to those of its own.
func hasReplaced(m *waves.Member, own, other ledger.Position) bool {
	if own.Revision == other.Revision && own.Inline == other.Inline {
		return false
	}
	isOther := func(s change.Source) bool {
		return s.Name() == own.Origin && (s.Revision == other.Revision && s.Revision != own.Revision || own.Inline != other.Inline && ledger.Checksum(s.Inline) == other.Inline)
	}
	return slices.ContainsFunc(m.Results.Earlier, func(d record.Deployment) bool { return slices.ContainsFunc(d.Inputs.Sources, isOther) })
}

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
	asksMore := func(class *rule.RolloutClass) bool { return m.Policy.AsksMoreThanCreation(class, m.Wave()) }
	for _, c := range m.Plan.Where(isLacked) {
		add(c.Key(), c.Summary, c.NeedsPerson() || slices.ContainsFunc(c.Classes, asksMore))
	}
	for _, c := range m.FailedChanges() {
		add(c.Key, c.Summary, false)
	}
	return p
}
