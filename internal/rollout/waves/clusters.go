package waves

import (
	"fmt"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

const (
	// answerLasts is how long a cluster's answer is good for starting syncs, as after a long wait for an approval.
	answerLasts = 2 * time.Minute
	// staleInterval is how often a cluster is asked again while Argo CD's view of it is behind.
	staleInterval = 2 * time.Second
)

// AwaitClusters returns nil once the cluster of each member has answered, since it turned Healthy and since the end of
// a soak, which may be zero. It is for members that are otherwise ready. asker is an Application that waits for them.
func (a *Awaited) AwaitClusters(soak Soak, asker *evidence.Facts) *explain.Why {
	unheard := list.Where(a.clusters, func(m *Member) bool {
		// Argo CD's own cluster has just carried the refresh that the evidence came from.
		return (soak.length > 0 || !m.IsInCluster()) && !m.hasClusterAnswered(soak.until)
	})
	if len(unheard) == 0 || asker.Mode.Offline {
		return nil
	}
	wait, every := explainUnheard(unheard[0], soak, asker)
	var needs evidence.Needs
	for _, m := range unheard {
		if last := m.clusterReply(); last.Answer.Stale != "" && last.SeenAt.Equal(m.Now) {
			needs.Add(evidence.Compare{Of: m.Evidence()}) // Argo CD updates its tree only when it compares.
		}
		needs.Add(evidence.AskCluster(m.Evidence(), &m.Syncs.Attempt, every))
	}
	return wait.Needing(needs...)
}

// explainUnheard also says how soon to ask again.
func explainUnheard(m *Member, soak Soak, asker *evidence.Facts) (*explain.Why, time.Duration) {
	wait := explain.Because(status.Refreshing, "checking that cluster %s answers", m.ClusterName())
	if soak.length > 0 {
		wait = explain.Because(status.Refreshing, "wave %s has soaked; %s", soak.wave, wait.Message)
	}
	switch reply := m.clusterReply(); {
	case reply.Err != nil:
		wait = wait.Noting(fmt.Sprintf("Argo CD does not answer: %v", reply.Err))
	case reply.Answer.Stale != "":
		return wait.Noting("it does, and Argo CD's view of it is behind"), staleInterval
	case reply.Answer.Silence != "": // It is another target's, or its own record would say so.
		return explain.Because(status.RequirementNotMet, "requires %s, whose cluster %s does not answer: %s",
			asker.NameOf(m.Evidence()), m.ClusterName(), reply.Answer.Silence).Behind(m.Name, status.NeedsStatus), evidence.UnreachableInterval
	}
	return wait, time.Nanosecond
}

func (m *Member) clusterReply() evidence.Reply[evidence.ClusterAnswer] {
	return evidence.ClusterReply(m.Evidence(), &m.Syncs.Attempt)
}

func (m *Member) hasClusterAnswered(since time.Time) bool {
	reply := m.clusterReply()
	if !reply.IsAnswered() || reply.Answer.Silence != "" || reply.Answer.Stale != "" {
		return false
	}
	if reply.Answer.WasStale && m.Refreshing { // Its health may still be from the view that was behind.
		return false
	}
	return !reply.AskedAt.Before(since) && !m.Now.After(reply.SeenAt.Add(answerLasts))
}
