package operate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// returnPatience is how long a spec may take to go back to a version that it has had: Argo CD polls every three minutes.
const returnPatience = 4 * time.Minute

var commitID = regexp.MustCompile(`^[0-9a-f]{7,40}$`)

func (w Wait) isCommit() bool { return commitID.MatchString(w.Revision) }

// checkRevision refuses what could pass for an older rollout, such as a branch, or another chart's version.
func (w Wait) checkRevision(scope Scope) error {
	if w.Revision == "" {
		return nil
	}
	var charts []string
	sources, hasGit := 0, false
	for _, member := range scope.staying() {
		for _, source := range member.Desired.Sources {
			if sources, hasGit = sources+1, hasGit || !source.IsChart(); source.IsChart() && !slices.Contains(charts, source.Name()) {
				charts = append(charts, source.Name())
			}
		}
	}
	_, notVersion := semver.NewVersion(w.Revision)
	switch {
	case sources == 0, w.isCommit() && hasGit:
	case w.isCommit():
		return fmt.Errorf("%s is a commit, and %s has no Git source: give a chart version", w.Revision, scope.Named)
	case len(charts) == 0 || notVersion != nil && !digest.MatchString(w.Revision):
		return fmt.Errorf("%q is not a commit ID or a version of a chart of %s. A branch or a tag can move, so give what `git rev-parse` prints", w.Revision, scope.Named)
	case w.Chart != "" && !slices.Contains(charts, w.Chart):
		return fmt.Errorf("%s has no chart %q. %s", scope.Named, w.Chart, problem.Suggest(w.Chart, charts))
	case w.Chart == "" && len(charts) > 1:
		return fmt.Errorf("%s may be a version of %s: say which with --source", w.Revision, problem.Enumerate(charts))
	}
	return nil
}

var digest = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// fits reports whether the revision could be one of the source's.
func (w Wait) fits(source change.Source) bool {
	return source.IsChart() != w.isCommit() && (w.Chart == "" || w.isCommit() || source.Name() == w.Chart)
}

func (w Wait) isRevision(revision string) bool {
	return revision == w.Revision || w.isCommit() && strings.HasPrefix(revision, w.Revision)
}

// isAt also takes an OCI artifact by its tag, since Argo CD resolves that to a digest.
func (w Wait) isAt(source change.Source) bool {
	return w.fits(source) && (w.isRevision(source.Revision) || source.IsOCI() && source.TargetRevision == w.Revision)
}

func (w Wait) isIn(inputs *change.Inputs) bool {
	return inputs != nil && slices.ContainsFunc(inputs.Sources, w.isAt)
}

func (w *watcher) findCarriers(members []decide.Member) {
	for _, m := range members {
		for _, inputs := range []*change.Inputs{&m.Desired, m.Record.Baseline} {
			if w.Revision == "" || inputs == nil {
				continue
			}
			for _, source := range inputs.Sources {
				if w.isAt(source) {
					w.carriers[source.Track()] = source
				}
			}
		}
	}
}

// concerns is false for an Application that has another chart or repository, or follows another branch.
func (w *watcher) concerns(m decide.Member) bool {
	return w.Revision == "" || len(m.Desired.Sources) == 0 || slices.ContainsFunc(m.Desired.Sources, w.mayTake)
}

// mayTake errs on the side of waiting: HEAD may be any branch, and a chart of the same name may be a mirror's copy.
func (w *watcher) mayTake(source change.Source) bool {
	branch := branchOf(source.TargetRevision)
	follows := func(name string) bool { return branchOf(name) == branch }
	if !w.fits(source) || len(w.Follows) > 0 && !slices.ContainsFunc(w.Follows, follows) {
		return false
	}
	if w.isRevision(source.TargetRevision) {
		return true
	}
	for _, carrier := range w.carriers {
		isPinned := carrier.IsChart() || commitID.MatchString(carrier.TargetRevision)
		mayBeHead := (branch == "HEAD" || branchOf(carrier.TargetRevision) == "HEAD") && !commitID.MatchString(branch)
		isSame := repositoryOf(carrier) == repositoryOf(source)
		if carrier.IsChart() {
			isSame = carrier.Name() == source.Name()
		}
		if isSame && (isPinned || mayBeHead || follows(carrier.TargetRevision) || len(w.Follows) > 0) {
			return true
		}
	}
	return len(w.carriers) == 0
}

func branchOf(targetRevision string) string {
	return cmp.Or(strings.TrimPrefix(targetRevision, "refs/heads/"), "HEAD")
}

// urlParts has the host and the path of a repository's URL, in any of its forms.
var urlParts = regexp.MustCompile(`^(?:\w+://)?(?:[^@/]*@)?([^:/]*)(?::\d+)?[:/](.*?)(?:\.git)?/?$`)

func repositoryOf(source change.Source) string {
	return urlParts.ReplaceAllString(strings.ToLower(source.RepoURL), "$1/$2")
}

// successorIn returns what an Application desires in place of the revision.
func (w *watcher) successorIn(m decide.Member) string {
	if i := slices.IndexFunc(m.Desired.Sources, w.mayTake); i >= 0 {
		return m.Desired.Sources[i].Revision
	}
	return "another source"
}

// standingWithRevision believes a status only if that is about the revision. a.standing is what the status says.
func (w *watcher) standingWithRevision(a *awaited, facts waitFacts) standing {
	current, _ := status.Current(a.Application, facts.PolicyDigest)
	isPending := slices.ContainsFunc(current.Pending, w.isBroughtBy)
	followsRejected := current.Reason == status.RolledBack && slices.ContainsFunc(a.Record.Rejected.Revisions, w.isRevision)
	isDesired := a.Compared && w.isIn(&a.Desired)
	isLive := w.isInBaseline(a.Member) || isDesired && slices.ContainsFunc(current.Unchanged, w.isRevision)
	name := a.answer.Name
	w.desired[name] = w.desired[name] || isDesired
	switch {
	case isLive && a.answer.Reported && !isPending && a.isThrough() && !w.isPartlyLive(a.Member, current) && !awaitsRollback(a.Member, facts.Commands):
		w.finished[name] = true
		return done
	case isDesired && current.Reason == status.Guarded && slices.ContainsFunc(current.Pending, w.isOnItsWay): // The guard holds an older one.
		return moving
	case isDesired && (isPending || isLive || followsRejected || w.isIn(&a.Record.Attempt.Inputs)) && a.standing != done, current.Reason == status.ComparisonFailed:
		return a.standing
	case isDesired:
		return moving
	case w.finished[name]:
		return done
	case !a.Compared:
		return unseen
	}
	return w.standingWithAnother(a, current, facts.history)
}

// isInBaseline is false if the revision is desired of another chart than was deployed, or is a tag that has moved since.
func (w Wait) isInBaseline(m decide.Member) bool {
	return w.isIn(m.Record.Baseline) && !slices.ContainsFunc(m.Desired.Sources, func(desired change.Source) bool {
		isDeployed := func(s change.Source) bool { return s.Chart == desired.Chart && s.Revision == desired.Revision }
		return m.Compared && w.isAt(desired) && !slices.ContainsFunc(m.Record.Baseline.Sources, isDeployed)
	})
}

func awaitsRollback(m decide.Member, commands record.Commands) bool {
	return willStand(false, m, commands, record.RollBack, record.Retry, record.Resume)
}

// isWritten is true where the spec itself names the revision, so that Argo CD has nothing to find.
func (w Wait) isWritten(m decide.Member) bool {
	return slices.ContainsFunc(m.Desired.Sources, func(s change.Source) bool { return w.fits(s) && w.isRevision(s.TargetRevision) })
}

// chart is the name of the one whose version is awaited, or empty for any source.
func (w Wait) chart() string {
	if w.isCommit() {
		return ""
	}
	return w.Chart
}

// isBroughtBy also counts a change that deploys all that is desired.
func (w Wait) isBroughtBy(c status.PendingChange) bool {
	return w.isRevision(c.Commit) || c.Key.Brings(w.chart(), w.Revision) || slices.Contains(c.Kinds, rule.ChangeCreate)
}

func (w Wait) isOnItsWay(c status.PendingChange) bool { return w.isBroughtBy(c) && !c.Held }

// isPartlyLive is true after a split of the commit, whose held files a later commit has taken over,
// and where a person has synced single objects to something that the revision does not render.
func (w Wait) isPartlyLive(m decide.Member, current status.Status) bool {
	isRender := func(c status.PendingChange) bool { return slices.Contains(c.Kinds, rule.ChangeRender) }
	if op := m.Operation; op != nil && op.Partial && !op.DryRun && op.Purpose == "" && slices.ContainsFunc(current.Pending, isRender) {
		return true
	}
	isSplit := func(source change.Source) bool { return w.isAt(source) && source.Overlay != "" }
	return m.Record.Baseline != nil && slices.ContainsFunc(m.Record.Baseline.Sources, isSplit) && len(current.Pending) > 0
}

// standingWithAnother is for an Application that desires another revision, which may be older or newer.
// A rollout that had ended before the wait began proves nothing: the revision may be about to come again.
func (w *watcher) standingWithAnother(a *awaited, current status.Status, h *history.History) standing {
	rollout := w.rolloutOf(a, h)
	i := slices.IndexFunc(a.Desired.Sources, w.mayTake)
	if i < 0 {
		return unseen
	}
	source := a.Desired.Sources[i]
	mayReturn := source.TargetRevision == source.Revision && !w.desired[a.answer.Name]
	if rollout != nil && rollout.EndedAt.IsZero() {
		w.open[rollout.ID] = true
	}
	holdsFiles := slices.ContainsFunc(current.Pending, func(c status.PendingChange) bool { return c.Held && c.Commit != "" })
	hasNothingToDeploy := len(current.Pending) == 0 && slices.Contains(current.Unchanged, source.Revision) && a.isThrough()
	switch {
	case rollout != nil && w.open[rollout.ID] && h.HasTaken(rollout, a.answer.Name) && !holdsFiles:
		return done
	case h != nil && rollout == nil && hasNothingToDeploy && len(w.carriers) > 0 && w.isOlderThan(source): // The revision was for others.
		return done
	case rollout != nil && rollout.EndedAt.IsZero(): // Its class finishes a revision before a newer one.
		if slices.ContainsFunc(a.answer.Pending, w.isBroughtBy) || w.isIn(&a.Record.Attempt.Inputs) {
			return a.standing
		}
		if rollout.Outcome == history.RolledBack || rollout.Outcome == history.RollingBack {
			return overtaken
		}
		return behind
	case rollout != nil && mayReturn && rollout.Outcome != history.Superseded:
		return outdone
	case rollout != nil, w.desired[a.answer.Name], w.isOlderThan(source):
		return overtaken
	}
	return unseen
}

// rolloutOf returns the Application's latest rollout of the revision, or nil.
func (w Wait) rolloutOf(a *awaited, h *history.History) *history.Rollout {
	if h == nil {
		return nil
	}
	chart := "" // With only one, a rollout that does not name its chart counts too.
	if charts := slices.DeleteFunc(slices.Clone(a.Desired.Sources), func(s change.Source) bool { return !s.IsChart() }); len(charts) > 1 {
		chart = w.chart()
	}
	for _, r := range slices.Backward(h.RolloutsOf(a.answer.Name)) {
		if r.Key.Brings(chart, w.Revision) {
			return r
		}
	}
	return nil
}

// isOlderThan is true where a branch or a range has passed the revision, and so will never resolve to it.
func (w *watcher) isOlderThan(source change.Source) bool {
	if source.TargetRevision == source.Revision {
		return false
	}
	if w.isCommit() {
		return w.isAncestorOf(source)
	}
	awaited, awaitedErr := semver.NewVersion(w.Revision)
	resolved, resolvedErr := semver.NewVersion(source.Revision)
	return awaitedErr == nil && resolvedErr == nil && awaited.LessThan(resolved)
}

// isAncestorOf is false if Git cannot tell, and then notes why.
func (w *watcher) isAncestorOf(source change.Source) bool {
	if w.Precedes == nil {
		return false
	}
	precedes, err := w.Precedes(source.RepoURL, w.Revision, source.Revision)
	w.gitErr = cmp.Or(w.gitErr, err)
	return precedes && err == nil
}
