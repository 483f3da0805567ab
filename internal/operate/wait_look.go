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
	// behind waits for its wave to take the revision.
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
	answered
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
		report.Applications = append(report.Applications, AwaitedApplication{a.answer, a.standing == done})
		if a.standing == done {
			count++
		} else if !a.answer.LeftBehind || !facts.isWholeTarget() {
			first[a.standing] = cmp.Or(first[a.standing], a)
		}
	}
	if i := slices.IndexFunc(own, (*awaited).waitsForAnother); i >= 0 { // That one may be outside the scope.
		blocked := own[i]
		for _, a := range others {
			if a.answer.Group == blocked.answer.Group && a.wave <= blocked.wave && !a.answer.LeftBehind && a.standing != done {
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
		report.Message = fmt.Sprintf("%s has taken the place of %s in %s", change.Short(report.SupersededBy), change.Short(w.Revision), first[overtaken].answer.Name)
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
		return fmt.Sprintf("%s has taken its place in %s, unless that is about to go back", change.Short(w.successorIn(a.Member)), a.answer.Name)
	case a.standing == unseen && w.gitErr != nil:
		return fmt.Sprintf("%s is at %s, and Git cannot say whether that is newer: %s", a.answer.Name, change.Short(w.successorIn(a.Member)), observed.Brief(w.gitErr.Error()))
	case a.standing == unseen && a.Compared:
		return fmt.Sprintf("Argo CD has not found it for %s, which is at %s", a.answer.Name, change.Short(w.successorIn(a.Member)))
	default:
		return a.describe()
	}
}

func (a *awaited) waitsForAnother() bool {
	return a.standing == behind || a.standing != done && a.answer.Blocker != nil
}

func (a *awaited) describe() string {
	if holder := a.answer.Holder; holder != nil {
		return status.Join(describe(a.answer), describe(*holder))
	}
	return describe(a.answer)
}

func describe(a status.Answer) string {
	switch {
	case !a.Reported:
		return a.Name + " has no current status"
	case a.State == status.Settled && a.Has(status.MarkUnhealthy):
		return status.Join(fmt.Sprintf("%s is %s", a.Name, a.Health), a.HealthCause)
	case a.State == status.Settled:
		return "the agent has yet to judge what is new in " + a.Name
	case a.Message == "":
		return fmt.Sprintf("%s: %s", a.Name, a.Reason)
	}
	return fmt.Sprintf("%s: %s: %s", a.Name, a.Reason, a.Message)
}

// sort divides the target's Applications into those that are waited for, and the others that the revision concerns.
func (w *watcher) sort(facts waitFacts) (own, others []*awaited) {
	w.findCarriers(facts.Members)
	last := slices.IndexFunc(facts.Waves(), func(wave rule.Wave) bool { return wave.Name == w.Wave })
	for _, member := range facts.answerAll() {
		if isAside := !w.concerns(member.Member) || w.Revision != "" && member.IsLeaving(); isAside && facts.Named.Name != member.Name {
			continue
		}
		a := &awaited{answered: member}
		a.wave = max(a.wave, 0) // One that is in no wave holds up all but the first.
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
	r := a.answer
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
	if hasCommandWaiting(a.Member, facts.Commands) {
		return moving
	}
	switch r.Standing {
	case status.StandingFailed, status.StandingRolledBack:
		if r.State == status.Failed && a.Record.Attempt.Outcome == record.Running { // The record has the next try before the status does.
			return moving
		}
		return failed
	case status.StandingNeedsPerson:
		return awaitsPerson
	case status.StandingRolledOut:
		if a.isThrough() && isDeployed(a.Member, facts.Scope) && !a.IsLeaving() {
			return done
		}
		return moving
	default:
		return moving
	}
}

// hasCommandWaiting is true between a person's command and the sync or the record that shows it.
func hasCommandWaiting(m decide.Member, commands record.Commands) bool {
	current, _ := status.Parse(m.StatusText)
	isUnapproved := func(pending record.PendingApproval) bool {
		return !slices.Contains(commands.Approvals[pending.Wave].IDs, pending.ID)
	}
	approvals := approvalsOf(m)
	if current.Reason == status.AwaitingApproval && len(approvals) > 0 && !slices.ContainsFunc(approvals, isUnapproved) {
		return true
	}
	if removal := removalOf(m); removal != nil {
		return current.Reason == status.RemovalHeld && commands.ReleaseOf(m.Name.Name, removal) != nil
	}
	request, isAsked := commands.Requests[m.Name.Name]
	isNewRelease := func(release record.ReleaseRequest) bool {
		_, covers := release.Seen[m.Name.Name]
		return covers && release.ID != m.Record.ReleaseRequest
	}
	return isAsked && request.ID != m.Record.Request || slices.ContainsFunc(commands.Releases, isNewRelease)
}

// isThrough asks the record, which the agent writes before the status, and which tells of the last deployment whatever is pending since.
func (a *awaited) isThrough() bool {
	isWell := a.Record.Failure == "" && a.answer.Health == rule.Healthy
	return isWell && isRecorded(a.Member) && a.Record.IsThrough()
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
