package frozen

import (
	"errors"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Why an Application cannot be rolled back.
var (
	// ErrOthersSync means that the agent does not start the syncs, so it cannot keep a change from coming back.
	ErrOthersSync = errors.New("the agent does not start the syncs")
	// ErrNothingEarlier means that no earlier deployment is known, or none that a sync can bring back.
	ErrNothingEarlier = errors.New("no earlier deployment is known")
	// ErrSpecMoved means that the spec has changed in a way that an operation cannot override.
	ErrSpecMoved = errors.New("cannot roll back across a change of destination, project or source list")
)

// Rollback goes from the inputs that it rejects to those that it deploys.
type Rollback struct{ From, To change.Inputs }

// RollbackOf says whether an Application can be rolled back under a policy, which may be nil, and to what.
// The agent and `argosync rollback` both ask here. The Rollback is filled in for ErrSpecMoved too.
func RollbackOf(p *policy.Policy, application *observed.Application, r record.Record) (Rollback, error) {
	if p == nil || !p.AgentSyncs() {
		return Rollback{}, ErrOthersSync
	}
	to, from := r.RollbackTo()
	if to == nil {
		return Rollback{}, ErrNothingEarlier
	}
	rollback := Rollback{From: *from, To: *to}
	if !canDeploy(application, *to) {
		return rollback, ErrSpecMoved
	}
	return rollback, nil
}

// canDeploy is false where the spec has moved on in a way that an operation cannot override.
func canDeploy(application *observed.Application, inputs change.Inputs) bool {
	return deploysTo(application, inputs) && (application.MultiSource || len(inputs.Sources) == 1)
}

func deploysTo(application *observed.Application, inputs change.Inputs) bool {
	return inputs.Destination == application.Desired.Destination && inputs.Project == application.Desired.Project
}
