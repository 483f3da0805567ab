package history

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// announcement is the work on one rollout's events.
type announcement struct {
	*advance
	rollout *Rollout
	// members are those of its Applications that still exist, by stage.
	members map[stage][]*Member
}

func (a *advance) announceRollout(r *Rollout, members []*Member) {
	n := announcement{a, r, map[stage][]*Member{}}
	for position, s := range r.Stages {
		if members[position] != nil {
			n.members[s] = append(n.members[s], members[position])
		}
	}
	for _, inStage := range n.members {
		slices.SortFunc(inStage, func(x, y *Member) int { return strings.Compare(x.Name, y.Name) })
	}
	n.announceApprovals()
	if r.Outcome == Failed || r.Outcome == RollingBack || r.Outcome == RolledBack {
		n.announceFailure()
	}
	untold := false
	switch {
	case r.Outcome == RollingBack:
		n.announceFailedRollback()
	case r.Outcome == RolledBack:
		n.announceRollback()
	case r.Outcome == Finished && r.Class != "": // Argo CD's own triggers tell of a person's sync.
		untold = !n.announceEnd()
	}
	r.EndUntold, a.changed = untold, a.changed || untold != r.EndUntold
}

// attemptOf counts the retries before the last entry of a kind, since after a retry the same can happen again.
func (n announcement) attemptOf(kind Kind) string {
	retries, before := 0, 0
	for _, e := range n.rollout.Entries {
		switch e.Kind {
		case Retry:
			retries++
		case kind:
			before = retries
		}
	}
	return strconv.Itoa(before)
}

// once reports whether an event is news, and marks it as told.
func (n announcement) once(event status.Event, of string) bool {
	mark := string(event) + "/" + of
	if slices.Contains(n.rollout.Told, mark) {
		return false
	}
	n.rollout.Told, n.changed = append(n.rollout.Told, mark), true
	return true
}

func (n announcement) tell(event status.Event, carrier, happened, more, command string) {
	title := fmt.Sprintf("%s: rollout %d %s", n.subject(n.rollout.Group), n.rollout.ID, happened)
	n.notify(event, carrier, title, sentences(problem.Enumerate(n.rollout.Changes), more), command)
}

func (n announcement) announceApprovals() {
	for _, m := range n.members[waiting] {
		awaitsIt := func(c Claimed) bool {
			return c.NeedsApproval && c.Class == n.seriesOf(n.rollout).class && n.rollout.Key == c.Key
		}
		if m.Reason == status.AwaitingApproval && slices.ContainsFunc(m.Pending, awaitsIt) && n.once(status.EventAwaitingApproval, m.Wave) {
			n.tell(status.EventAwaitingApproval, m.Name, "waits for approval in wave "+m.Wave, "", n.approveCommand(m))
		}
	}
}

// quotable is a summary that needs no escape in a shell or a chat.
var quotable = regexp.MustCompile(`^[\w .+>-]+$`)

// approveCommand names the change, so that the command approves nothing newer. It takes the summary where that is enough.
func (n announcement) approveCommand(m *Member) string {
	var approvals []record.PendingApproval
	class := n.seriesOf(n.rollout).class
	for i := range n.facts.Members {
		other := &n.facts.Members[i]
		for _, approval := range other.Approvals {
			if other.Group == m.Group && approval.Wave == m.Wave && approval.Class == class {
				approvals = append(approvals, approval)
			}
		}
	}
	if len(approvals) == 0 {
		return "status " + n.facts.Target
	}
	command, summary := fmt.Sprintf("approve %s --wave %s --change ", n.facts.Target, m.Wave), approvals[0].Summary
	needsID := func(p record.PendingApproval) bool { return p.Summary != summary || !p.HasExactSummary() }
	mayFitOthers := m.Group != "" // Another group's chart may have the same versions.
	if mayFitOthers || slices.ContainsFunc(approvals, needsID) || !quotable.MatchString(summary) {
		return command + record.ChangeID(approvals)
	}
	return command + strconv.Quote(summary)
}

func (n announcement) announceFailure() {
	failure, found := n.lastEntry(Failure)
	if !found || len(failure.Applications) == 0 || !n.once(status.EventFailed, n.attemptOf(Failure)) {
		return
	}
	command := "rollback "
	if n.rollout.Outcome != Failed || n.rollout.Group != "" { // A set's last change may be another group's.
		command = "status "
	}
	n.tell(status.EventFailed, failure.Applications[0], "has failed in "+failure.Applications[0], "Cause: "+failure.Reason, command+n.facts.Target)
}

func (n announcement) announceFailedRollback() {
	back := n.members[rollingBack]
	i := slices.IndexFunc(back, func(m *Member) bool { return m.Sync.Phase == Reverting && m.Failure != "" })
	if i >= 0 && n.once(status.EventFailed, "rollback "+n.attemptOf(RollbackRequest)) {
		n.tell(status.EventFailed, back[i].Name, "cannot be rolled back in "+back[i].Name, "Cause: "+back[i].Failure, "status "+n.facts.Target)
	}
}

func (n announcement) announceRollback() {
	back := n.members[rolledBack]
	if rollback, found := n.lastEntry(Rollback); found && len(back) > 0 && n.once(status.EventRolledBack, n.attemptOf(Rollback)) {
		how := "Rolled back " + rollback.Explained()
		n.tell(status.EventRolledBack, back[0].Name, "was rolled back", sentences(how, "Push a fix, or try the change again"), "retry "+n.facts.Target)
	}
}

// announceEnd waits until no other Application is about to find the change, and reports whether that wait is over.
func (n announcement) announceEnd() bool {
	deployed := n.members[done]
	if n.someoneLags() {
		return false
	}
	if len(deployed) > 0 && n.once(status.EventRolledOut, "") {
		more := "Deployed to " + problem.Enumerate(namesOf(deployed))
		if behind := n.members[leftBehind]; len(behind) > 0 {
			more = sentences(more, "Left behind: "+problem.Enumerate(namesOf(behind)))
		}
		happened := "has rolled out"
		if unknown := n.uncompared(); len(unknown) > 0 {
			happened, more = "has rolled out in part", sentences(more, "Argo CD cannot compare "+problem.Enumerate(unknown))
		}
		n.tell(status.EventRolledOut, n.lastOf(deployed).Name, happened, more, "history "+n.facts.Target)
	}
	return true
}

// someoneLags is true while Argo CD has resolved a branch or a range differently within the group, or has yet to compare a spec.
func (n announcement) someoneLags() bool {
	resolved := map[string]string{}
	for _, m := range n.facts.Members {
		switch {
		case m.Group != n.rollout.Group || m.LeftBehind:
		case m.Known:
			for _, source := range m.Desired {
				if other, seen := resolved[source.Track()]; seen && other != source.Revision {
					return true
				}
				resolved[source.Track()] = source.Revision
			}
		case m.Reason == status.Refreshing || m.Reason == status.ComparingRenders || m.Reason == status.InspectingCommit:
			return true
		}
	}
	return false
}

// uncompared names the Applications of the group that may lack the change, or be broken by it.
func (n announcement) uncompared() []string {
	var names []string
	for _, m := range n.facts.Members {
		if m.Group == n.rollout.Group && m.Reason == status.ComparisonFailed {
			names = append(names, m.Name)
		}
	}
	return names
}

// lastOf picks one of the last wave, which is the likeliest to have a subscription.
func (n announcement) lastOf(members []*Member) *Member {
	for _, wave := range slices.Backward(n.rollout.Waves) {
		if i := slices.IndexFunc(members, func(m *Member) bool { return m.Wave == wave.Name }); i >= 0 {
			return members[i]
		}
	}
	return members[0]
}

func (n announcement) lastEntry(kind Kind) (Entry, bool) {
	for _, e := range slices.Backward(n.rollout.Entries) {
		if e.Kind == kind {
			return e, true
		}
	}
	return Entry{}, false
}

func namesOf(members []*Member) []string {
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.Name
	}
	return names
}
