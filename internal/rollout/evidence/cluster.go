package evidence

import (
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// UnreachableInterval is how often a cluster that has stopped answering is asked again.
const UnreachableInterval = 5 * time.Second

// clusterSubject makes an answer from before a sync, or from before its health, of no use afterwards.
func clusterSubject(f *Facts, attempt *record.Attempt) string {
	return f.ClusterName() + attempt.Key + string(attempt.Outcome)
}

// ClusterReply says whether the Application's cluster has answered since its last sync came to its present outcome.
func ClusterReply(f *Facts, attempt *record.Attempt) Reply[ClusterAnswer] {
	return Cluster.Reply(f, clusterSubject(f, attempt))
}

// AskCluster is the need for a ClusterReply that is no older than every.
func AskCluster(f *Facts, attempt *record.Attempt, every time.Duration) Need {
	_, need := Cluster.Ask(f, clusterSubject(f, attempt), every, func() ClusterQuestion {
		return ClusterQuestion{StaleVersion: ClusterReply(f, attempt).Answer.Stale}
	})
	return need
}
