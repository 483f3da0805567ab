package frozen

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
	for _, w := range s.wavesBefore(on.app, on.change, on.class) {
		if soak, found := w.soakOf(on.class); found {
			if wait := s.awaitSoak(soak); wait != nil {
				return wait
			}
		}
	}
	return nil
}

func (s *survey) awaitSoak(soak soak) *explanation {
	if !s.Now.Before(soak.until) {
		return nil
	}
	wait := because(status.Soaking, "wave %s soaks until %s", soak.name, record.FormatTime(soak.until)).then(lookAgainAt(soak.until))
	wait.soak = &status.Soak{Wave: soak.name, Until: soak.until.UTC().Truncate(time.Second)}
	if why := soak.soaking.record.SoakBreak; why != "" {
		wait = wait.noting(fmt.Sprintf("it has started again, because %s %s", s.own.nameOf(soak.soaking), why))
	}
	if s.Offline {
		return wait.noting("a cluster that stops answering goes unnoticed, because " + noAccount)
	}
	return wait.then(soak.askClusters(min(max(soak.length/10, minClusterInterval), maxClusterInterval)))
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
	until  time.Time
}

func (w *wave) soakOf(class *rule.RolloutClass) (_ soak, found bool) {
	if w.soaking == nil {
		return soak{}, false
	}
	settings := w.soaking.waveOf(class)
	length := settings.Soak.Value()
	return soak{w, settings.Name, length, w.soaking.soakStart(class.Name).Add(length)}, length > 0
}

func (w *wave) askClusters(every time.Duration) followUp {
	return func(*pass) { w.askEvery = min(cmp.Or(w.askEvery, every), every) }
}

func (a *app) soakStart(class string) time.Time {
	return cmp.Or(a.record.Soaks[class], a.record.HealthySince)
}
