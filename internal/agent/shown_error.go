package agent

import (
	"errors"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// shownError makes the error of a query about an Application fit for its status. Argo CD's words may be Helm's, and quote a value.
func (r *responder) shownError(application observed.Name, err error) error {
	message := err.Error()
	if _, quotes := errors.AsType[problem.Quoting](err); quotes {
		message = r.fleet.Filter(application).Error(err)
	}
	return errors.New(observed.Brief(message))
}
