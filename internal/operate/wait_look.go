package operate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// standing is where one Application is, as far as a wait is concerned.
type standing int

const (
	// unseen does not desire the revision yet.
	unseen standing = iota
	moving
	// behind waits for another Application.
	behind
	done
	failed
	awaitsPerson
	// overtaken desires something newer, and outdone may be about to go back to the revision.
	overtaken
	outdone
)

// comparisonPatience lets Argo CD get over a repository that was away for a moment.
const comparisonPatience = time.Minute

// watcher is what one wait remembers from look to look.
type watcher struct {
	Wait
	// carriers are the sources that have been seen at the revision, by their track.
	carriers map[string]change.Source
	// desired has the Applications that have desired the revision, and finished those that were through with it.
	desired, finished map[string]bool
	// open has the revision's rollouts that were under way during this wait.
	open map[int]bool
	// uncompared says how long the wait had lasted when Argo CD began to fail at an Application.
	uncompared map[string]time.Duration
	// gitErr is why Git has not answered a question of the present look.
	gitErr error
}

func newWatcher(wait Wait) *watcher {
	return &watcher{
		Wait: wait, carriers: map[string]change.Source{}, desired: map[string]bool{}, finished: map[string]bool{},
		open: map[int]bool{}, uncompared: map[string]time.Duration{},
	}
}

// awaited is an Application within a look.
type awaited struct {
	decide.Member
	report   ApplicationReport
	wave     int
	standing standing
}

func (w *watcher) look(facts waitFacts) WaitReport {
	w.gitErr = nil
	own, others := w.sort(facts)
	report := WaitReport{
		Version: ReportVersion, Target: TargetName{facts.Named.Kind(), facts.Named.Name.Namespace, facts.Named.Name.Name},
		Revision: w.Revision, Applications: []AwaitedApplication{},
	}
	first := map[standing]*awaited{}
	count := 0
	for _, a := range own {
		report.Applications = append(report.Applications, AwaitedApplication{a.report, a.standing == done})
		if a.standing == done {
			count++
		} else if !a.report.LeftBehind || !facts.isWholeTarget() {
			first[a.standing] = cmp.Or(first[a.standing], a)
		}
	}
	if blocked := first[behind]; blocked != nil { // What it waits for may be outside the scope.
		for _, a := range others {
			if a.report.Group == blocked.report.Group && a.wave <= blocked.wave && !a.report.LeftBehind && a.standing != done {
				first[a.standing] = cmp.Or(first[a.standing], a)
			}
		}
	}
	if facts.waited >= min(returnPatience, w.Timeout) {
		first[overtaken] = cmp.Or(first[overtaken], first[outdone])
	}

	what := strings.TrimSpace(change.Short(w.Revision) + " rolled out")
	progress := fmt.Sprintf("%s to %d of %d", what, count, len(own))
	switch {
	case facts.outage != nil:
		report.Outcome, report.Message = UnderWay, progress+" when last seen; the cluster is not answering: "+observed.Brief(facts.outage.Error())
	case first[failed] != nil:
		report.Outcome, report.Message = Failed, first[failed].describe()
	case first[overtaken] != nil:
		report.Outcome, report.SupersededBy = Superseded, w.successorIn(first[overtaken].Member)
		report.Message = fmt.Sprintf("%s has taken the place of %s in %s", change.Short(report.SupersededBy), change.Short(w.Revision), first[overtaken].report.Name)
	case w.Revision == "" && facts.Set != nil && facts.Set.Error != "": // Its Applications may lack the present spec.
		report.Outcome, report.Message = UnderWay, progress+"; Argo CD cannot generate the set: "+facts.Set.Error
	case count > 0 && isEmpty(first) && (facts.agentRuns || w.Revision != ""):
		report.Outcome, report.Message = RolledOut, progress
	case !facts.agentRuns:
		report.Outcome, report.Message = UnderWay, progress+"; no agent runs for it"
	case first[awaitsPerson] != nil && first[moving] == nil:
		report.Outcome, report.Message = NeedsPerson, first[awaitsPerson].describe()
	default:
		report.Outcome, report.Message = UnderWay, progress+"; "+w.explain(first)
	}
	return report
}

func isEmpty(first map[standing]*awaited) bool {
	for _, a := range first {
		if a != nil {
			return false
		}
	}
	return true
}

func (w *watcher) explain(first map[standing]*awaited) string {
	switch a := cmp.Or(first[moving], first[outdone], first[unseen], first[behind]); {
	case a == nil:
		return "there is no Application to wait for"
	case a.standing == outdone:
		return fmt.Sprintf("%s has taken its place in %s, unless that is about to go back", change.Short(w.successorIn(a.Member)), a.report.Name)
	case a.standing == unseen && w.gitErr != nil:
		return fmt.Sprintf("%s is at %s, and Git cannot say whether that is newer: %s", a.report.Name, change.Short(w.successorIn(a.Member)), observed.Brief(w.gitErr.Error()))
	case a.standing == unseen && a.Compared:
		return fmt.Sprintf("Argo CD has not found it for %s, which is at %s", a.report.Name, change.Short(w.successorIn(a.Member)))
	default:
		return a.describe()
	}
}

func (a *awaited) describe() string {
	switch {
	case !a.report.Reported:
		return a.report.Name + " has no current status"
	case a.report.State == status.Settled && a.report.Health != rule.Healthy:
		return fmt.Sprintf("%s is %s", a.report.Name, a.report.Health)
	case a.report.State == status.Settled:
		return "the agent has yet to judge what is new in " + a.report.Name
	}
	return strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", a.report.Name, a.report.Reason, a.report.Message), ": ")
}

// sort divides the target's Applications into those that are waited for, and the others that the revision concerns.
func (w *watcher) sort(facts waitFacts) (own, others []*awaited) {
	w.findCarriers(facts.Members)
	waves := facts.Waves()
	selectors := rule.SelectorsOf(waves)
	last := slices.IndexFunc(waves, func(wave rule.Wave) bool { return wave.Name == w.Wave })
	for _, member := range facts.Members {
		if member.Deleting || !w.concerns(member) && facts.Named.Name != member.Name {
			continue
		}
		a := &awaited{Member: member, report: ReportOn(member.Application, facts.PolicyDigest)}
		if matched := selectors.Matching(member.Labels); len(matched) == 1 {
			a.wave, a.report.Wave = matched[0], waves[matched[0]].Name
		}
		if a.standing = w.standingByStatus(a, facts); w.Revision != "" {
			a.standing = w.standingWithRevision(a, facts)
		}
		if (facts.isWholeTarget() || facts.Named.Name == member.Name) && (last < 0 || a.wave <= last) {
			own = append(own, a)
		} else {
			others = append(others, a)
		}
	}
	slices.SortStableFunc(own, func(a, b *awaited) int { return a.wave - b.wave })
	return own, others
}

// standingByStatus takes whatever is pending for the rollout.
func (w *watcher) standingByStatus(a *awaited, facts waitFacts) standing {
	r := a.report
	since, wasUncompared := w.uncompared[r.Name]
	if delete(w.uncompared, r.Name); r.Reason == status.ComparisonFailed {
		if !wasUncompared {
			since = facts.waited
		}
		patience := comparisonPatience
		if w.Revision != "" && !w.isWritten(a.Member) { // The revision may be the fix, which Argo CD has yet to find.
			patience = returnPatience
		}
		if w.uncompared[r.Name] = since; facts.waited-since >= patience {
			return failed
		}
	}
	switch {
	case !r.Reported || hasCommandWaiting(a.Member, facts.Commands) || a.Record.Attempt.Outcome == record.Running && r.State == status.Failed:
		return moving
	case r.State == status.Failed || r.Reason == status.RolledBack:
		return failed
	case (r.Reason == status.UpToDate || r.Reason == status.Paused) && len(r.Pending) == 0 && isThrough(a.Member) && isDeployed(a.Member, facts.Scope):
		return done
	case r.State == status.Held || r.Reason == status.WouldSync:
		return awaitsPerson
	case slices.Contains([]status.Reason{status.EarlierWave, status.RolloutHalted, status.RequirementNotMet, status.MaxUpdateReached}, r.Reason):
		return behind
	}
	return moving
}

// hasCommandWaiting is true between a person's command and the sync or the record that shows it.
func hasCommandWaiting(m decide.Member, commands record.Commands) bool {
	request, isAsked := commands.Requests[m.Name.Name]
	isNewRelease := func(release record.ReleaseRequest) bool {
		_, covers := release.Offers[m.Name.Name]
		return covers && release.ID != m.Record.ReleaseRequest
	}
	isApproved := func(pending record.PendingApproval) bool {
		return slices.Contains(commands.Approvals[pending.Wave].IDs, pending.ID)
	}
	current, _ := status.Parse(m.StatusText)
	return isAsked && request.ID != m.Record.Request || slices.ContainsFunc(commands.Releases, isNewRelease) ||
		current.Reason == status.AwaitingApproval && len(m.Record.PendingApprovals) > 0 &&
			!slices.ContainsFunc(m.Record.PendingApprovals, func(pending record.PendingApproval) bool { return !isApproved(pending) })
}

// isThrough is true once the last sync has ended well, and the Application is Healthy and checked.
func isThrough(m decide.Member) bool {
	r := m.Record
	hasEnded := r.Attempt.Outcome == record.Closed || r.Attempt.Outcome == ""
	return hasEnded && isRecorded(m) && r.Failure == "" && r.Rollback == nil && r.Unhealthy == nil && len(r.Unchecked)+len(r.ToPrune) == 0 && status.HealthOf(m.Application) == rule.Healthy
}

// isRecorded is false after a sync that the agent has not seen, since its record is then about an earlier deployment.
func isRecorded(m decide.Member) bool {
	isNewer := func(entry observed.HistoryEntry) bool { return entry.Number > m.Record.History }
	return (!m.Operation.Full() || m.Operation.Key == m.Record.Attempt.Key) && !slices.ContainsFunc(m.History, isNewer)
}

// isDeployed checks a status against the record, since Argo CD may have found a change that the status does not have yet.
func isDeployed(m decide.Member, scope Scope) bool {
	if m.Record.Baseline == nil || !m.Compared {
		return false
	}
	current, _ := status.Current(m.Application, scope.PolicyDigest)
	autoSyncs := m.AutoSync && scope.Policy != nil && !scope.Policy.AgentStarts
	return !slices.ContainsFunc(change.Diff(*m.Record.Baseline, m.Desired, nil), func(c change.Change) bool {
		if c.Revision() != "" {
			return !slices.Contains(current.Unchanged, c.Revision())
		}
		needsNoSync := c.Cosmetic || autoSyncs && (m.Synced || c.Part == change.Options)
		return !needsNoSync
	})
}
