package commit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// split is a way to deploy some edits without the held ones, or else the obstacle.
type split struct {
	// edits ship, and rest is what is left.
	edits, rest []edit
	stops       []change.Stop
	obstacle    string
}

// split prefers inline settings, which ship every automatic edit, to an earlier commit, which ships those that came first.
func (j *judging) split(automatic, held []edit) (split, error) {
	inexact := errors.New("one file has both kinds of edit")
	if len(automatic) > 0 {
		stops, err := j.pinValues(held)
		if failed, found := errors.AsType[unanswered](err); found {
			return split{}, failed.error
		}
		if stops == nil {
			stops = j.carryImages(automatic)
		}
		if stops != nil {
			return split{edits: automatic, rest: held, stops: stops}, nil
		}
		inexact = err
	}
	earlier, err := j.earlierCommit()
	if earlier.stops != nil || err != nil {
		return earlier, err
	}
	return split{edits: automatic, rest: held, obstacle: fmt.Sprintf("%v, and no earlier commit of the branch has the automatic edits alone", inexact)}, nil
}

// earlierCommit finds the newest commit that has automatic edits, and no held one.
func (j *judging) earlierCommit() (split, error) {
	first := j.movers[0]
	if slices.ContainsFunc(j.movers, func(m mover) bool {
		return m.Before.Revision != first.Before.Revision || m.after.TargetRevision != first.after.TargetRevision
	}) {
		return split{}, nil
	}
	commits, err := j.repositories.Between(j.url, cmp.Or(first.after.TargetRevision, "HEAD"), first.Before.Revision, first.after.Revision)
	if err != nil || len(commits) == 0 {
		return split{}, err
	}
	trees, err := j.repositories.Trees(j.url, commits...)
	if err != nil {
		return split{}, err
	}
	wanted, err := j.editsUpTo(j.target)
	if err != nil {
		return split{}, err
	}
	for _, commit := range commits {
		edits, err := j.editsUpTo(trees[commit])
		automatic, held := j.sort(edits)
		if err != nil || len(held) > 0 || !j.asksForSplit(automatic) || !stillWanted(automatic, wanted) {
			continue
		}
		rest, err := j.startingAt(trees[commit]).editsUpTo(j.target)
		if err != nil {
			return split{}, err
		}
		// A later automatic edit may be a fix that the earlier waves have needed, or one that is deployed already.
		if j.hasAutomaticClaim(rest) && (j.InLaterWave || len(j.origins) > 0) {
			break
		}
		return split{edits: automatic, rest: rest, stops: slices.Repeat([]change.Stop{{Revision: commit}}, len(j.movers))}, nil
	}
	return split{}, nil
}

// startingAt is the same work, as if another tree had been deployed.
func (j *judging) startingAt(tree Entry) *judging {
	other := *j
	other.movers = slices.Clone(j.movers)
	for i := range other.movers {
		other.movers[i].tree = tree
	}
	return &other
}

func (j *judging) hasAutomaticClaim(edits []edit) bool {
	return slices.ContainsFunc(edits, func(e edit) bool {
		return slices.ContainsFunc(e.claims, func(claim rule.FileChange) bool { return j.automaticClass(claim) != nil })
	})
}

// stillWanted is false if a later commit has put one of the files back as it is deployed, which withdraws that edit.
func stillWanted(edits, wanted []edit) bool {
	return !slices.ContainsFunc(edits, func(e edit) bool {
		i, found := slices.BinarySearchFunc(wanted, e.path, func(w edit, file string) int { return cmp.Compare(w.path, file) })
		return !found || !slices.ContainsFunc(wanted[i].claims, func(claim rule.FileChange) bool { return claim.Kinds[0] == e.claims[0].Kinds[0] })
	})
}
