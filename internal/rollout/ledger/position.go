package ledger

import (
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// Position is what a wave runs of one chart or repository. It outlasts the wave's Applications, for one that replaces them.
type Position struct {
	Group  string `json:"group,omitempty"`
	Wave   string `json:"wave,omitempty"`
	Origin string `json:"origin"`
	// Follows is the desired targetRevision.
	Follows string `json:"follows,omitempty"`
	// Revision is empty for a split of a commit, which fits no other Application, and for what was brought from an earlier wave.
	Revision       string `json:"revision,omitempty"`
	TargetRevision string `json:"targetRevision,omitempty"`
	// Inline is the Checksum of one Application's inline settings.
	Inline uint32 `json:"inline,omitempty"`
	// Lacks names a revision that the wave has yet to deploy, and LacksInline an edit of the inline settings.
	// HoldsInline is true if a first deployment must not bring that along unasked.
	Lacks       string `json:"lacks,omitempty"`
	LacksInline string `json:"lacksInline,omitempty"`
	HoldsInline bool   `json:"holdsInline,omitempty"`
	// LeftAt is set once the wave has no Application that was deployed in it.
	LeftAt time.Time `json:"leftAt,omitzero"`
	// AllLeft is true if no wave of the group had one then, or at some time since. What the others run now says nothing of this one.
	AllLeft bool `json:"allLeft,omitempty"`
	// Releases has those of InlineRelease and RevisionRelease that people have given since.
	Releases []string `json:"releases,omitempty"`
}

// ID begins that of each of its releases, and is followed by a colon there.
func (p *Position) ID() string { return document.Digest(p.Group, p.Wave, p.Origin, p.LeftAt) }

// InlineRelease is what record.Commands.Ended has once a person has let a new Application start with just these inline settings.
func (p *Position) InlineRelease(source change.Source) string {
	return p.ID() + ":" + document.Digest(p.ID(), "inline", source.Inline)
}

// RevisionRelease is the same for just this revision.
func (p *Position) RevisionRelease(source change.Source) string {
	return p.ID() + ":" + document.Digest(p.ID(), "revision", source.Revision)
}

// HasInlineOf reports whether the wave ran a source's inline settings, or a person has released them.
func (p *Position) HasInlineOf(source change.Source) bool {
	return Checksum(source.Inline) == p.Inline || slices.Contains(p.Releases, p.InlineRelease(source))
}

// IsBehind reports whether the wave is known to lack anything.
func (p *Position) IsBehind() bool { return p.Lacks != "" || p.LacksInline != "" }

// IsOutdated is true a day after the last Application has left a wave that lacked nothing.
func (p *Position) IsOutdated(now time.Time) bool {
	return !p.IsBehind() && !p.LeftAt.IsZero() && now.Sub(p.LeftAt) > 24*time.Hour
}

// PositionOf returns that of a wave, or nil.
func (l *Ledger) PositionOf(group, wave, origin string) *Position {
	if i := slices.IndexFunc(l.Positions, func(p Position) bool { return p.Group == group && p.Wave == wave && p.Origin == origin }); i >= 0 {
		return &l.Positions[i]
	}
	return nil
}
