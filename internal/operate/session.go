// Package operate has the reports and the commands for a running fleet, for every front end. It takes and returns
// plain values, and prints nothing. A command is stored for the agent, which carries it out.
//
// It may import agent/cache, agent/store, kube, rollout and what rollout may.
package operate

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/agent/cache"
	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// requestTimeout bounds the first listing, and then each request.
const requestTimeout = time.Minute

// Session is a view of the cluster that stays current until its context ends. It acts with its user's rights.
type Session struct {
	cluster *kube.Cluster
	fleet   *cache.Fleet
	backend Backend
	changes chan struct{}

	histories                    histories
	watches                      []interface{ Interruption() error }
	fleetChanges, historyChanges atomic.Uint64
}

// Open lists the cluster.
func Open(ctx context.Context, cluster *kube.Cluster) (*Session, error) {
	s := &Session{cluster: cluster, changes: make(chan struct{}, 1), histories: store.In(cluster)}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer time.AfterFunc(requestTimeout, func() { giveUp(fmt.Errorf("no answer within %s", requestTimeout)) }).Stop()
	var err error
	s.fleet, err = cache.Watch(ctx, cluster, func(...observed.Ref) {
		s.fleetChanges.Add(1)
		select {
		case s.changes <- struct{}{}:
		default:
		}
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read the cluster: %w. Check that KUBECONFIG points at the one that runs Argo CD, and that you have the role argosync-viewer", err)
	}
	s.backend = clusterBackend{cluster, s.fleet, store.In(cluster)}
	s.watches = append(s.watches, s.fleet)
	return s, nil
}

// Changes is signalled when the fleet has changed. It serves one receiver.
func (s *Session) Changes() <-chan struct{} { return s.changes }

// AgentRuns reports whether an agent that governs the scope's target runs. With no scope, any agent counts.
func (s *Session) AgentRuns(ctx context.Context, scope *Scope) (bool, error) {
	agents, err := s.Agents(ctx)
	if scope == nil {
		return len(agents) > 0, err
	}
	return scope.hasAgent(agents), err
}

// Agents asks the cluster, so it also tells whether that answers.
func (s *Session) Agents(ctx context.Context) (Agents, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return s.cluster.RunningAgents(ctx)
}

func (s Scope) hasAgent(agents []kube.Coverage) bool {
	return slices.ContainsFunc(agents, func(agent kube.Coverage) bool { return agent.Covers(s.Meta) })
}

// Now is the time by the cluster's clock, which the agent goes by. This machine's may be wrong.
func (s *Session) Now() time.Time { return s.backend.Now() }
