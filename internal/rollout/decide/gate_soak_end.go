package decide

import (
	"fmt"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// answerLasts is how long a cluster's answer is good for starting syncs, as after a long wait for an approval.
const answerLasts = 2 * time.Minute

// soakEndGate is closed until each cluster of a soak has answered since its end.
// Argo CD goes on calling an Application Healthy whose cluster has stopped answering.
type soakEndGate struct{}

func (soakEndGate) stage() stage { return forStart }

func (soakEndGate) check(s *survey, on subject) *explanation {
	for _, c := range on.next.changes {
		for _, class := range c.classes {
			for _, soak := range s.soaksBefore(on.app, c, class) {
				if wait := s.awaitAnswers(soak); wait != nil {
					return wait
				}
			}
		}
	}
	return nil
}

func (s *survey) awaitAnswers(soak soak) *explanation {
	unheard := where(soak.clusters, func(a *app) bool {
		response := a.clusterResponse()
		return response == nil || response.Err != nil || response.at.Before(soak.until) || s.Now.After(response.seenAt.Add(answerLasts))
	})
	if len(unheard) == 0 || s.Offline {
		return nil
	}
	wait := because(status.Refreshing, "wave %s has soaked; checking that cluster %s answers", soak.name, unheard[0].clusterName())
	if response := unheard[0].clusterResponse(); response != nil && response.Err != nil {
		wait = wait.noting(fmt.Sprintf("Argo CD does not answer: %v", response.Err))
	}
	return wait.then(func(p *pass) {
		for _, a := range unheard {
			p.askCluster(a, time.Nanosecond)
		}
	})
}
