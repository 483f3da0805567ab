// Package commit judges a Git commit by what it changes for one Application: which files its sources read, of which
// kind each edit is, and how to deploy the automatic edits without the held ones. Where it cannot be sure that a
// file is unread, the file counts. Where it cannot be sure that a split is exact, there is none.
//
// It is pure: trees come from the caller. It may import change, policy, rule, manifest, problem and budget.
package commit

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Repositories reads Git.
type Repositories interface {
	// Trees returns the root of each revision, which is the ID of a commit or of an annotated tag.
	Trees(url string, revisions ...string) (map[string]Entry, error)
	// Between lists the commits that a branch has passed between two of its own, newest first.
	// It is empty for anything but a branch, and where the earlier commit is not among the recent ones.
	Between(url, branch, earlier, later string) ([]string, error)
}

// Question is about the commits between what an Application has deployed and what it desires.
type Question struct {
	// Application is its name in .argocd-source-NAME.yaml.
	Application   string
	Before, After change.Inputs
	// Tools has the tool that Argo CD reports for each source, which is how a discovered plugin shows.
	Tools  []string
	Policy *policy.Policy
	// InLaterWave is true where other Applications go first.
	InLaterWave bool
	// SkipsRepeats asks whether Argo CD reads a value file only at the first place where a source lists it. It is nil
	// where nobody can be asked, and is called only where a split depends on it.
	SkipsRepeats func() (bool, error)

	// referrers has, by repository, the trees of the charts elsewhere that take files from the commit through a ref.
	referrers map[string][]Entry
}

// OnlyImages reports whether the renders at two lists of revisions differ in container images, and in nothing else.
type OnlyImages func(before, after []string) (bool, error)

// judging is the work on one commit.
type judging struct {
	*Question
	repositories Repositories
	url          string
	movers       []mover
	// trees has the roots by revision, and target is the commit's.
	trees  map[string]Entry
	target Entry
	// origins has the commit of each file that an earlier split has pinned.
	origins map[string]string
	// sameSettings is true if nothing but revisions differs in the sources.
	sameSettings bool
}

// Judge returns a verdict on each commit. An error means that one cannot be read or understood, and so must not ship.
func Judge(q Question, repositories Repositories, onlyImages OnlyImages) ([]change.Verdict, error) {
	var verdicts []change.Verdict
	changes := slices.DeleteFunc(change.Diff(q.Before, q.After, nil), func(c change.Change) bool { return c.Cosmetic || c.Part == change.Options })
	for _, c := range changes {
		if c.Part != change.Commit {
			continue
		}
		j, err := q.begin(c, repositories)
		if err != nil {
			return nil, err
		}
		edits, err := j.editsUpTo(j.target)
		if err != nil {
			return nil, err
		}
		// Argo CD renders with the other changes, which could hide an edit and then stay pinned.
		rendersAlone := len(changes) == 1 && !c.HasOverlay()
		if rendersAlone && j.mayBeImages(edits) {
			if only, err := onlyImages(q.Before.Revisions(), q.After.Revisions()); err != nil {
				return nil, err
			} else if only {
				countAsImages(edits)
			}
		}
		verdict, err := j.verdictOn(edits)
		if err != nil {
			return nil, err
		}
		verdicts = append(verdicts, verdict)
	}
	return verdicts, nil
}

// begin gets every tree of the repository in one call, which is at most one fetch.
func (q *Question) begin(c change.Change, repositories Repositories) (*judging, error) {
	j := &judging{Question: q, repositories: repositories, url: q.After.Sources[c.Moves()[0].Position].RepoURL, origins: map[string]string{}}
	j.sameSettings = slices.EqualFunc(q.Before.Sources, q.After.Sources, func(a, b change.Source) bool {
		return a.Path == b.Path && a.Ref == b.Ref && a.Inline == b.Inline && a.Other == b.Other
	})
	revisions := []string{c.Revision()}
	for _, move := range c.Moves() {
		revisions = append(revisions, move.Before.Revision)
		for file, origin := range change.OverlayOf(move.Before).Commits {
			j.origins[file], revisions = origin, append(revisions, origin)
		}
	}
	var err error
	if j.trees, err = repositories.Trees(j.url, revisions...); err != nil {
		return nil, err
	}
	if err := q.fetchReferrers(c, repositories); err != nil {
		return nil, err
	}
	j.target = j.trees[c.Revision()]
	for _, move := range c.Moves() {
		m := mover{Move: move, after: q.After.Sources[move.Position], tree: j.trees[move.Before.Revision]}
		m.isPlugin = move.Position < len(q.Tools) && q.Tools[move.Position] == pluginTool
		for file, origin := range j.origins {
			m.tree = m.tree.with(file, j.trees[origin].at(file))
		}
		j.movers = append(j.movers, m)
	}
	return j, nil
}

// mayBeImages is true where a render could give the commit another kind. It never moves one between automatic classes:
// renders differ between Applications, and each class waits only for its own changes in an earlier wave.
func (j *judging) mayBeImages(edits []edit) bool {
	images := j.Policy.ClassFor(rule.ChangeImage)
	if images == nil || !images.Inspects() || !slices.Contains(images.Changes, rule.ChangeImage) {
		return false
	}
	hasOtherKind := false
	for _, e := range edits {
		for _, claim := range e.claims {
			if class := j.automaticClass(claim); class != nil && class != images && images.IsAutomatic() {
				return false
			}
			hasOtherKind = hasOtherKind || claim.Kinds[0] != rule.ChangeImage
		}
	}
	return hasOtherKind
}

func countAsImages(edits []edit) {
	for _, e := range edits {
		for i, claim := range e.claims {
			e.claims[i].Kinds = []rule.Change{rule.ChangeImage, claim.Kinds[len(claim.Kinds)-1]}
		}
	}
}

func (j *judging) verdictOn(edits []edit) (change.Verdict, error) {
	automatic, held := j.sort(edits)
	verdict := change.Verdict{Position: j.movers[0].Position}
	// An automatic edit in a held file matters only if there is no other.
	if len(held) > 0 && (j.asksForSplit(automatic) || len(automatic) == 0 && j.asksForSplit(held)) {
		found, err := j.split(automatic, held)
		if err := cmp.Or(j.shareErr(), err); err != nil {
			return verdict, err
		}
		automatic, held, verdict.Split, verdict.Obstacle = found.edits, found.rest, found.stops, found.obstacle
	}
	verdict.Held = j.portionOf(held)
	if verdict.Automatic = j.portionOf(automatic); len(automatic) > 0 {
		contents := []string{j.movers[0].Before.RepoURL}
		for _, e := range automatic {
			contents = append(contents, e.path, e.content)
		}
		verdict.ID = document.Digest("files", contents)
	}
	return verdict, nil
}

// automaticClass is nil for a claim that is held.
func (j *judging) automaticClass(claim rule.FileChange) *rule.RolloutClass {
	if class := j.Policy.ClassFor(claim.Claim()...); policy.NeedOf(class, policy.NoWave) == policy.NeedsNobody {
		return class
	}
	return nil
}

// sort holds a whole file if any edit in it is held.
func (j *judging) sort(edits []edit) (automatic, held []edit) {
	for _, e := range edits {
		if slices.ContainsFunc(e.claims, func(claim rule.FileChange) bool { return j.automaticClass(claim) == nil }) {
			held = append(held, e)
		} else {
			automatic = append(automatic, e)
		}
	}
	return automatic, held
}

// asksForSplit is true if something is automatic, and all its classes go ahead of what is held.
func (j *judging) asksForSplit(edits []edit) bool {
	asks := false
	for _, e := range edits {
		for _, claim := range e.claims {
			class := j.automaticClass(claim)
			if class != nil && class.OnMixed != rule.MixedSplit {
				return false
			}
			asks = asks || class != nil
		}
	}
	return asks
}

func (j *judging) portionOf(edits []edit) change.Portion {
	type sort struct {
		class                       *rule.RolloutClass
		kind, fallback, uninspected rule.Change
	}
	portion, seen := change.Portion{Count: len(edits)}, map[sort]bool{}
	for _, e := range edits {
		if len(portion.Files) < change.ListedFiles {
			portion.Files = append(portion.Files, e.path)
		}
		for _, claim := range e.claims {
			key := sort{j.Policy.ClassFor(claim.Claim()...), claim.Kinds[0], claim.Kinds[len(claim.Kinds)-1], claim.Uninspected}
			if !seen[key] {
				portion.Claims, seen[key] = append(portion.Claims, claim.Claim()), true
			}
		}
	}
	return portion
}
