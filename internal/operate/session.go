// Package operate has the reports and the commands for a running fleet, for every front end. It takes and returns
// plain values, and prints nothing. A command is stored for the agent, which carries it out.
//
// It may import agent/cache, agent/store, kube, rollout and what rollout may.
package operate

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/internal/agent/cache"
	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// requestTimeout bounds the first listing, and then each request.
const requestTimeout = time.Minute

// Session is a view of the cluster that stays current until its context ends. It acts with its user's rights.
type Session struct {
	cluster *kube.Cluster
	fleet   *cache.Fleet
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

// stamp names the user as the cluster knows them.
func (s *Session) stamp(ctx context.Context, reason string) record.Stamp {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stamp := record.Stamp{By: os.Getenv("USER"), At: time.Now().UTC().Truncate(time.Second), Reason: reason}
	reviews := s.cluster.Core.AuthenticationV1().SelfSubjectReviews()
	if review, err := reviews.Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{}); err == nil {
		stamp.By = review.Status.UserInfo.Username
	}
	return stamp
}

// command stores a command, and drops those for Applications that no longer exist.
// The entry gets an ID and goes into the journal, unless the edit changes nothing.
func (s *Session) command(ctx context.Context, target observed.Ref, entry record.Command, edit func(*record.Commands)) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	exists := func(name string) bool {
		return s.fleet.Meta(observed.Ref{Name: observed.Name{Namespace: target.Name.Namespace, Name: name}}) != nil
	}
	entry.ID = rand.Text()
	err := store.In(s.cluster).EditCommands(ctx, target, func(commands *record.Commands) {
		if meta := s.fleet.Meta(target); meta != nil {
			*commands = commands.For(meta.UID)
		}
		if target != store.Everything {
			commands.Keep(exists)
		}
		before := commands.Encode()
		if edit(commands); commands.Encode() != before {
			commands.Journal = commands.Journal.With(entry)
		}
	})
	if err != nil {
		return fmt.Errorf("nothing was changed: %w. Commands need the role argosync-operator in namespace %s", err, s.cluster.Namespace)
	}
	return nil
}

// maxRepeatedBytes keeps a reason that each request repeats from filling the ConfigMap.
const maxRepeatedBytes = 64 << 10

// request stores a command that the agent carries out once for each Application.
func (s *Session) request(ctx context.Context, target observed.Ref, verb record.Verb, members []decide.Member, reason string) error {
	if len(members) == 0 {
		return nil
	}
	stamp := s.stamp(ctx, reason)
	entry := record.Command{Stamp: stamp, Verb: verb, Applications: namesOf(members)}
	if len(reason)*len(members) > maxRepeatedBytes { // The journal has it all the same.
		stamp.Reason = ""
	}
	return s.command(ctx, target, entry, func(commands *record.Commands) {
		for _, member := range members {
			commands.Requests[member.Name.Name] = record.Request{Stamp: stamp, ID: rand.Text(), Verb: verb, Attempt: member.Record.Attempt.Key}
		}
	})
}

func namesOf(members []decide.Member) []string {
	names := make([]string, len(members))
	for i, member := range members {
		names[i] = member.Name.Name
	}
	return names
}
