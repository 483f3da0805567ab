package decide

import (
	"cmp"
	"fmt"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// soakGate is closed until each earlier wave has been Healthy for as long as its soak says.
type soakGate struct{}

func (soakGate) stage() stage { return forChange }

func (soakGate) check(s *survey, on subject) *explanation {
	for _, soak := range s.soaksBefore(on.app, on.class) {
		if !s.Now.Before(soak.until) {
			continue
		}
		wait := because(status.Soaking, "wave %s soaks until %s", soak.name, record.FormatTime(soak.until)).then(lookAgainAt(soak.until))
		if why := soak.last.record.SoakBreak; why != "" {
			wait = wait.noting(fmt.Sprintf("it has started again, because %s %s", s.own.nameOf(soak.last), why))
		}
		if s.Offline {
			return wait.noting("a cluster that stops answering goes unnoticed, because " + noAccount)
		}
		return wait.then(soak.askClusters(min(max(soak.length/10, minClusterInterval), maxClusterInterval)))
	}
	return nil
}

// During a soak, its clusters are asked ten times whether they answer, within these limits.
const (
	minClusterInterval = 2 * time.Second
	maxClusterInterval = 30 * time.Second
)

// soak is that of one wave and one class.
type soak struct {
	*wave
	name   string
	length time.Duration
	// last is the Application that turned Healthy last.
	last  *app
	until time.Time
}

func (s *survey) soaksBefore(a *app, class *rule.RolloutClass) []soak {
	var soaks []soak
	for i, earlier := range class.Waves[:min(a.wave(), len(class.Waves))] {
		if last := s.waves[i].soaking[class.Name]; earlier.Soak != "" && last != nil {
			length := earlier.Soak.Value()
			soaks = append(soaks, soak{s.waves[i], earlier.Name, length, last, last.soakStart(class.Name).Add(length)})
		}
	}
	return soaks
}

func (w *wave) askClusters(every time.Duration) followUp {
	return func(*pass) { w.askEvery = min(cmp.Or(w.askEvery, every), every) }
}

func (a *app) soakStart(class string) time.Time {
	return cmp.Or(a.record.Soaks[class], a.record.HealthySince)
}
