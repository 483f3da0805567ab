package waves

import (
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
)

// Awaited is Applications that others wait for: a wave, or all that fit one requirement.
type Awaited struct {
	Members []*Member
	// Stalest is the member with the oldest evidence. OldestTree is the one whose health was read longest ago, of
	// those that Argo CD calls Missing. Each is nil if there is none.
	Stalest, OldestTree *Member

	// clusters has one member for each cluster, which stands for it when the agent asks whether it answers.
	clusters []*Member
	demand   evidence.Demand
}

// Demand is the need for some evidence of every member.
func (a *Awaited) Demand(demand evidence.Demand) evidence.Need {
	return evidence.Raise{Total: &a.demand, To: demand}
}

// TreeReadAt is when the health that Missing hides was last asked for.
func (m *Member) TreeReadAt() time.Time { return evidence.TreeReadAt(m.Evidence(), &m.Syncs.Attempt) }

func (a *Awaited) findOldest() {
	positions := map[string]int{}
	for _, m := range a.Members {
		if a.Stalest == nil || m.ProvenAt() < a.Stalest.ProvenAt() {
			a.Stalest = m
		}
		if m.HealthOfExisting != "" && (a.OldestTree == nil || m.TreeReadAt().Before(a.OldestTree.TreeReadAt())) {
			a.OldestTree = m
		}
		// The member that was the last to turn Healthy on a cluster stands for it.
		if i, found := positions[m.ClusterName()]; !found {
			positions[m.ClusterName()], a.clusters = len(a.clusters), append(a.clusters, m)
		} else if m.Results.HealthySince.After(a.clusters[i].Results.HealthySince) {
			a.clusters[i] = m
		}
	}
}

// needs turns the demand into a need for each member that falls short of it.
func (a *Awaited) needs() (needs evidence.Needs) {
	demand := a.demand
	if demand == (evidence.Demand{}) {
		return nil
	}
	for _, m := range a.Members {
		f, attempt := m.Evidence(), &m.Syncs.Attempt
		if m.RenderedAt() < demand.RenderedSince {
			needs.Add(evidence.Render{Of: f})
		}
		if m.ProvenAt() < demand.ProvenSince {
			needs.Add(evidence.Prove{Of: f, Since: demand.ProvenSince})
		}
		if m.HealthOfExisting != "" && demand.AskEvery > 0 {
			needs.Add(evidence.AskExisting(f, attempt, demand.AskEvery))
		}
		if m.HealthOfExisting != "" && m.TreeReadAt().Before(demand.TreesSince) {
			needs.Add(evidence.AskExisting(f, attempt, time.Nanosecond))
		}
	}
	for _, m := range a.clusters {
		if demand.AskEvery > 0 {
			needs.Add(evidence.AskCluster(m.Evidence(), &m.Syncs.Attempt, demand.AskEvery))
		}
	}
	return needs
}
