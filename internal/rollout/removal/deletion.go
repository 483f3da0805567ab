package removal

import (
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// deletionAtMost is how long Argo CD may take to delete an Application before that counts as stalled.
const deletionAtMost = 10 * time.Minute

// followDeletion is for an Application that Argo CD is deleting. It helps that along where Argo CD would wait for ever.
func (l *leaver) followDeletion(result *Result) {
	d := l.Deletion
	l.IsHeld, l.IsFrozen, l.Approval, l.Objections = false, false, nil, nil
	giveUp := status.Run("argosync release %s --keep-objects", l.Name).After("to leave the rest,")
	switch result.Why = l.explainDeletion(); {
	case (l.keepsObjects() || d.ClusterIsGone) && len(d.WithoutArgoCD()) < len(d.Finalizers):
		result.Step, result.Finalizers = Delete, d.WithoutArgoCD()
	case l.Operation.Active() && l.Operation.Phase == observed.Running:
		result.Step = EndSync
	case d.Unconfirmed.Name != "":
		result.Why = explain.Because(status.AwaitingConfirmation, "Argo CD deletes %s only once a person confirms that", l.Filter().Object(d.Unconfirmed)).
			WithNext(status.NextStep{Command: observed.ConfirmCommand(l.Name)})
	case d.Error != "":
		result.Why, result.IsOverdue = explain.Because(status.Removing, "Argo CD cannot delete it: %s", d.Error).WithNext(giveUp), true
	case !l.StartedAt.IsZero() && l.needs.HasPassed(l.StartedAt.Add(deletionAtMost), l.Now):
		result.Why, result.IsOverdue = result.Why.Noting("look for an object with a finalizer in Argo CD").WithNext(giveUp), true
	}
	if l.Paused != nil {
		result.Step = Wait
	}
}
