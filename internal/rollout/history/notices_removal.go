package history

import (
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// announceRemoval tells of the Applications that have newly begun to wait for a person or for their grace, and of the end.
func (a *advance) announceRemoval(r *Rollout) {
	n := announcement{advance: a, rollout: r}
	tell := func(event status.Event, happened, command string, reasons ...status.Reason) {
		var news []*Leaver
		var names []string
		for position, s := range r.Stages {
			if l := a.leaverAt(position); s == waiting && l != nil && slices.Contains(reasons, l.Reason) && n.once(event, document.Digest(l.Name)) {
				news, names = append(news, l), append(names, l.Name)
			}
		}
		if len(news) > 0 {
			n.tell(event, names[0], fmt.Sprintf(happened, problem.Enumerate(names)), names[0]+" is "+news[0].Detail, command)
		}
	}
	tell(status.EventHeld, "would remove %s, and waits for a person", "release "+a.facts.Target+" --dry-run", status.RemovalHeld, status.Guarded)
	tell(status.EventRemoving, "will remove %s", "status "+a.facts.Target, status.RemovalGrace)
	n.announceApprovalOfRemovals()

	var removed []string
	for position, s := range r.Stages {
		if s == done {
			removed = append(removed, a.Applications[position].Name)
		}
	}
	if r.Outcome == Finished && len(removed) > 0 && n.once(status.EventRolledOut, "") {
		n.tell(status.EventRolledOut, removed[0], "has removed "+problem.Enumerate(removed), "", "history "+a.facts.Target)
	}
}

func (n announcement) announceApprovalOfRemovals() {
	for i := range n.facts.Leaving {
		l := &n.facts.Leaving[i]
		if l.Group != n.rollout.Group || l.Reason != status.AwaitingApproval || !n.once(status.EventAwaitingApproval, l.Wave) {
			continue
		}
		var approvals []record.PendingApproval
		for _, other := range n.facts.Leaving {
			if other.Approval != nil && other.Group == l.Group && other.Wave == l.Wave && other.Approval.Class == l.Approval.Class {
				approvals = append(approvals, *other.Approval)
			}
		}
		command := fmt.Sprintf("approve %s --wave %s --change %s", n.facts.Target, l.Wave, record.ChangeID(approvals))
		n.tell(status.EventAwaitingApproval, l.Name, "waits for approval in wave "+l.Wave, l.Name+" is "+l.Detail, command)
	}
}
