package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func (p *pass) checkSoak(a *app, class *rule.RolloutClass) *explanation {
	for i, earlier := range class.Waves[:min(a.wave(), len(class.Waves))] {
		if earlier.Soak == "" {
			continue
		}
		if until := p.own.waves[i].soakStart(class.Name).Add(earlier.Soak.Value()); !p.reached(until) {
			return because(status.Soaking, "wave %s soaks until %s", earlier.Name, record.FormatTime(until))
		}
	}
	return nil
}

func (w *wave) soakStart(class string) time.Time {
	if _, known := w.soaks[class]; !known {
		for _, a := range w.apps {
			w.soaks[class] = latest(w.soaks[class], a.soakStart(class))
		}
	}
	return w.soaks[class]
}

func (a *app) soakStart(class string) time.Time {
	return cmp.Or(a.record.Soaks[class], a.record.HealthySince)
}

// keepOtherSoaks is for a deployment. Frequent changes of one class must not keep another's soak from ending.
func (a *app) keepOtherSoaks() {
	attempt, soaks := a.record.Attempt, map[string]time.Time{}
	replacesAll := a.record.Baseline == nil || slices.ContainsFunc(a.changesUpTo(attempt.Inputs), isWhole)
	for _, class := range a.policy().Classes {
		hasSoak := slices.ContainsFunc(class.Waves, func(w rule.Wave) bool { return w.Soak != "" })
		if start := a.soakStart(class.Name); hasSoak && !replacesAll && !start.IsZero() && !slices.Contains(attempt.Classes, class.Name) {
			soaks[class.Name] = start
		}
	}
	a.record.Soaks = soaks
}
