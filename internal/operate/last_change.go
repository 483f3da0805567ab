package operate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/deployment"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// lastChange is what a rollback of one Application would undo. A record does not say which other Applications
// took the same change, so that is worked out by comparing their edits.
type lastChange struct {
	decide.Member
	policy   *policy.Policy
	rollback deployment.Rollback
	// err is why it cannot be rolled back.
	err error
	// edits are those of the change, and pending those that would come next. Both are by what they edit.
	edits, pending map[string]edit
	// isUndone is true if its last sync was a rollback, unless that has failed and can be tried again.
	isUndone bool
	// isDated is false if its last sync has changed nothing, so that the change is older than that by an unknown time.
	isDated bool
}

// edit is the change of one revision or setting.
type edit struct {
	from, to   string
	isRevision bool
	// isForward is true where to cannot be a return to something that was deployed before.
	isForward bool
}

func lastChangeOf(p *policy.Policy, m decide.Member) *lastChange {
	c, attempt := &lastChange{Member: m, policy: p}, m.Record.Attempt
	c.rollback, c.err = deployment.RollbackOf(p, m.Application, m.Record.Syncs)
	isRollback, hasRollback := attempt.Purpose == record.Rollback, len(c.rollback.From.Sources) > 0
	c.isUndone = isRollback && (!attempt.HasFailed() || !attempt.Inputs.Equal(c.rollback.To))
	madeIt := len(attempt.Changes) > 0 && (!hasRollback || attempt.Inputs.Equal(c.rollback.From))
	if c.isDated = isRollback || madeIt; !hasRollback {
		return c
	}
	group, _ := p.GroupOf(m.Labels)
	changes := slices.DeleteFunc(change.Diff(c.rollback.To, c.rollback.From, nil), func(d change.Change) bool {
		isMade := func(made record.Change) bool { return made.Key == d.Key() }
		return madeIt && d.Part == change.Commit && !slices.ContainsFunc(attempt.Changes, isMade) // It was inert, and only came along.
	})
	c.edits = editsOf(changes, c.rollback.To, c.rollback.From, group)
	if m.Compared {
		c.pending = editsOf(change.Diff(c.rollback.From, m.Desired, nil), c.rollback.From, m.Desired, group)
	}
	return c
}

// editsOf takes a revision for the same in every group, and an inline setting only within one group and one chart or repository.
func editsOf(changes []change.Change, before, after change.Inputs, group string) map[string]edit {
	edits := map[string]edit{}
	for _, c := range changes {
		if len(c.Moves()) == 0 {
			edits[fmt.Sprint(c.Part)] = edit{from: layoutOf(before, after, c), to: layoutOf(after, before, c)}
		}
		for _, move := range c.Moves() {
			was, is := move.Before, after.Sources[move.Position]
			origin := repositoryOf(is) + "\n" + is.Chart
			if c.Part != change.Inline {
				edits[origin] = edit{from: versionOf(was), to: versionOf(is), isRevision: true, isForward: isForward(was, is)}
				continue
			}
			for key, e := range change.InlineEdits(was, is) {
				edits[origin+"\n"+group+"\n"+key] = edit{from: e.From, to: e.To}
			}
		}
	}
	return edits
}

// layoutOf stands for one side of a change that is neither to a revision nor to an inline setting.
// It has the fields that each Application may have its own value of only where the other side differs.
func layoutOf(side, other change.Inputs, c change.Change) string {
	if c.Part != change.Whole {
		return document.Digest(side.Settings)
	}
	layout := []any{c.Key()}
	if side.Destination != other.Destination {
		layout = append(layout, side.Destination)
	}
	if side.Project != other.Project {
		layout = append(layout, side.Project)
	}
	for i, source := range side.Sources {
		layout = append(layout, source.RepoURL, source.Chart, source.Other)
		if len(side.Sources) == len(other.Sources) && source.Path != other.Sources[i].Path {
			layout = append(layout, source.Path)
		}
	}
	return document.Digest(layout)
}

// versionOf tells a commit from the part of it that a split has deployed.
func versionOf(source change.Source) string {
	return fmt.Sprint(source.Revision, " ", source.Overlay != "")
}

func isForward(was, is change.Source) bool {
	if !is.IsChart() {
		return was.TargetRevision == is.TargetRevision // A branch has moved on. A new pin may be an old one.
	}
	from, fromErr := semver.NewVersion(was.Revision)
	to, toErr := semver.NewVersion(is.Revision)
	return fromErr == nil && toErr == nil && from.LessThan(to)
}

// latestOf returns the most recent of those that are dated or, with none, of all. It is nil for an empty list.
func latestOf(all []*lastChange) *lastChange {
	if len(all) == 0 {
		return nil
	}
	return slices.MaxFunc(all, func(a, b *lastChange) int {
		return cmp.Or(oneIf(a.isDated)-oneIf(b.isDated), a.syncedAt().Compare(b.syncedAt()))
	})
}

func (c *lastChange) syncedAt() time.Time {
	if attempt := c.Record.Attempt; attempt.Outcome != record.Running || !attempt.StartedAt.IsZero() {
		return attempt.StartedAt
	}
	return time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC) // Argo CD has yet to begin it.
}

func (c *lastChange) hasFailed() bool { return c.Record.Failure != "" || c.Record.Attempt.HasFailed() }

// took reports whether this change is the latest one. isKnown is false if the records do not show that, or if this
// may be the change that the person has in mind instead.
func (c *lastChange) took(latest *lastChange) (took, isKnown bool) {
	if c == latest {
		return true, true
	}
	var shared, same, other, behind int
	for subject, theirs := range latest.edits {
		own, isShared := c.edits[subject]
		_, awaits := c.pending[subject]
		_, latestAwaits := latest.pending[subject]
		isBehind := own.to != theirs.to && (own.to == theirs.from || awaits && !latestAwaits)
		shared, behind = shared+oneIf(isShared), behind+oneIf(isBehind)
		switch {
		case !isShared:
		case own.to == theirs.to:
			same += oneIf(own.from == theirs.from || own.isForward && theirs.isForward)
		case isBehind || own.isRevision: // Another inline value may be the same change, written for another cluster.
			other++
		}
	}
	if same > 0 && same == len(latest.edits) && same == len(c.edits) {
		return true, true
	}
	mayBeNewer := !c.isDated && c.syncedAt().After(latest.syncedAt())
	mayBeMeant := shared > 0 && c.hasFailed() && !latest.hasFailed()
	return false, other == shared && (behind > 0 || !mayBeNewer && !mayBeMeant)
}

// undoing reads like "chart 1.2.0 -> 1.1.0".
func (c *lastChange) undoing() string {
	var summaries []string
	for _, d := range change.Diff(c.rollback.From, c.rollback.To, c.policy.ImageKeys()) {
		summaries = append(summaries, d.Summary)
	}
	return cmp.Or(strings.Join(summaries, ", "), "no earlier deployment")
}
