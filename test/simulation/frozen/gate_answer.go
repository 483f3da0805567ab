package frozen

import (
	"fmt"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

const (
	// answerLasts is how long a cluster's answer is good for starting syncs, as after a long wait for an approval.
	answerLasts = 2 * time.Minute
	// staleInterval is how often a cluster is asked again while Argo CD's view of it is behind.
	staleInterval = 2 * time.Second
)

// answerGate is closed until the clusters of all that the Application waits for have answered, since those turned
// Healthy and since the end of their soak. Argo CD goes on calling an Application Healthy whose cluster has stopped answering.
type answerGate struct{}

func (answerGate) stage() stage { return forStart }

func (answerGate) check(s *survey, on subject) *explanation {
	for _, c := range on.next.changes {
		for _, class := range c.classes {
			for _, w := range s.wavesBefore(on.app, c, class) {
				soak, _ := w.soakOf(class)
				if wait := s.awaitAnswers(&w.cohort, soak); wait != nil {
					return wait
				}
			}
		}
	}
	for _, r := range s.requirements[on.app] {
		if wait := s.awaitAnswers(r.cohort, soak{}); wait != nil {
			return wait
		}
	}
	return nil
}

// awaitAnswers is for a cohort that is otherwise ready. Its soak may have no length.
func (s *survey) awaitAnswers(g *cohort, soak soak) *explanation {
	unheard := where(g.clusters, func(a *app) bool {
		// Argo CD's own cluster has just carried the refresh that the evidence came from.
		return (soak.length > 0 || !a.isInCluster()) && !s.hasAnswered(a, soak)
	})
	if len(unheard) == 0 || s.Offline {
		return nil
	}
	first, every := unheard[0], time.Nanosecond
	wait := because(status.Refreshing, "checking that cluster %s answers", first.clusterName())
	if soak.length > 0 {
		wait = because(status.Refreshing, "wave %s has soaked; %s", soak.name, wait.message)
	}
	switch response := first.clusterResponse(); {
	case response == nil:
	case response.Err != nil:
		wait = wait.noting(fmt.Sprintf("Argo CD does not answer: %v", response.Err))
	case response.Stale != "":
		wait, every = wait.noting("it does, and Argo CD's view of it is behind"), staleInterval
	case response.Silence != "": // It is another target's, or its own record would say so.
		wait, every = because(status.RequirementNotMet, "requires %s, whose cluster %s does not answer: %s",
			s.own.nameOf(first), first.clusterName(), response.Silence).behind(first, status.NeedsStatus), unreachableInterval
	}
	return wait.then(func(p *pass) {
		for _, a := range unheard {
			if last := a.clusterResponse(); last != nil && last.Stale != "" && last.seenAt.Equal(p.Now) {
				p.refresh(a) // Argo CD updates its tree only when it compares.
			}
			p.askCluster(a, every)
		}
	})
}

func (s *survey) hasAnswered(a *app, soak soak) bool {
	response := a.clusterResponse()
	if response == nil || response.Err != nil || response.Silence != "" || response.Stale != "" || response.StaleVersion != "" && a.Refreshing {
		return false
	}
	isAfterSoak := soak.length == 0 || !response.at.Before(soak.until)
	return isAfterSoak && !s.Now.After(response.seenAt.Add(answerLasts))
}

// findClusters picks, for each cluster, the member that was the last to turn Healthy there.
func (g *cohort) findClusters() {
	positions := map[string]int{}
	for _, a := range g.apps {
		if i, found := positions[a.clusterName()]; !found {
			positions[a.clusterName()], g.clusters = len(g.clusters), append(g.clusters, a)
		} else if a.record.HealthySince.After(g.clusters[i].record.HealthySince) {
			g.clusters[i] = a
		}
	}
}

// isInCluster reports whether the Application deploys to the cluster that Argo CD runs in.
func (a *app) isInCluster() bool {
	return a.Desired.Destination.Server == "https://kubernetes.default.svc" || a.Desired.Destination.Name == "in-cluster"
}
