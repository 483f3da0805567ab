package decide

import (
	"cmp"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// soakGate is closed until each earlier wave has been Healthy for as long as its soak says.
type soakGate struct{}

func (soakGate) stage() stage { return forChange }

func (soakGate) check(s *survey, on subject) *explanation {
	waves := on.class.Waves
	for i, earlier := range waves[:min(on.app.wave(), len(waves))] {
		if earlier.Soak == "" {
			continue
		}
		if until := s.waves[i].soaks[on.class.Name].Add(earlier.Soak.Value()); s.Now.Before(until) {
			return because(status.Soaking, "wave %s soaks until %s", earlier.Name, record.FormatTime(until)).then(lookAgainAt(until))
		}
	}
	return nil
}

func (a *app) soakStart(class string) time.Time {
	return cmp.Or(a.record.Soaks[class], a.record.HealthySince)
}
