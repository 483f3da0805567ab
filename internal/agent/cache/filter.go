package cache

import (
	"github.com/argosync/terraform-provider-argosync/internal/rollout/conceal"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// Filter returns that of an Application, or nil if it is gone.
func (f *Fleet) Filter(name observed.Name) *conceal.Filter {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if application := f.applications[name].value; application != nil {
		return application.Filter()
	}
	return nil
}
