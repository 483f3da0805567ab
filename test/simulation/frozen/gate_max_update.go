package frozen

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// maxUpdateGate is closed while as many Applications of the wave are updating as max_update allows.
type maxUpdateGate struct{}

func (maxUpdateGate) stage() stage { return forSync }

func (maxUpdateGate) check(s *survey, on subject) *explanation {
	a := on.app
	if a.isOutOfService() { // Its fix must not wait for others that are too.
		return nil
	}
	for _, class := range classesOf(on.next.changes) {
		if len(class.Waves) == 0 {
			continue
		}
		w := s.wavesOf(a, class)[a.wave()]
		others := w.updating
		if a.takesSlot() && !slices.Contains(a.leftBehindBy, class) {
			others--
		}
		if limit := class.Waves[a.wave()].MaxUpdate.Of(len(w.apps) + len(w.behind)); others >= limit {
			wait := because(status.MaxUpdateReached, "wave %s updates %d at a time", a.waveName(), limit)
			if other := w.firstUpdating; other != nil && other != a {
				wait = because(wait.reason, "%s, and %s has not finished", wait.message, s.own.nameOf(other)).behind(other, status.NeedsSync)
			}
			return wait
		}
	}
	return nil
}

// takesSlot is true from just before a sync until the Application is Healthy again.
func (a *app) takesSlot() bool {
	intent := a.record.Intent
	aboutToSync := intent != nil && !intent.Purpose.IsRepairOrPrune()
	return aboutToSync || a.isSyncing() && a.Operation.Full() || len(a.record.ToPrune) > 0 || a.isOutOfService()
}

// isOutOfService is true from the start of a sync of the agent's until the Application is Healthy again,
// and once more whenever it stops being so before its rollout has ended.
func (a *app) isOutOfService() bool {
	r := &a.record
	return r.Attempt.Purpose != "" && (r.Attempt.Outcome != record.Closed || r.Unhealthy != nil && len(a.classesFor(r.Unhealthy.Changes)) > 0)
}
