package cache

import "github.com/argosync/terraform-provider-argosync/internal/rollout/observed"

// AfterRepairOrPrune lists the Applications of a target whose last operation is a repair or a prune that has ended.
func (f *Fleet) AfterRepairOrPrune(target observed.Ref) []*observed.Application {
	f.mu.RLock()
	defer f.mu.RUnlock()
	var found []*observed.Application
	consider := func(name observed.Name) {
		a := f.applications[name].value
		if a != nil && !a.Deleting && a.Owner() == target && a.Operation.IsRepairOrPrune() && !a.Operation.Active() {
			found = append(found, a)
		}
	}
	if !target.IsSet {
		consider(target.Name)
		return found
	}
	for name := range f.members[target.Name] {
		consider(name)
	}
	return found
}
