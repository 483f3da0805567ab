// Package agent is the Kubernetes controller that carries out what package decide works out.
// It holds no rollout logic: it watches, writes, and reports. Start at reconcile.
// A ledger and a record are stored before the action that depends on it, and an action has the judged resourceVersion as its precondition.
//
// It may import agent/cache, agent/store, argocd, endpoint, git, kube, rollout and what rollout may.
package agent

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/budget"
	"github.com/argosync/terraform-provider-argosync/internal/endpoint"
	"github.com/argosync/terraform-provider-argosync/internal/git"
	"github.com/argosync/terraform-provider-argosync/internal/kube"
)

// DefaultLeaseDuration is how long a standby waits for a leader that has died.
const DefaultLeaseDuration = 15 * time.Second

// Options configure an agent.
type Options struct {
	// Version is announced on the Lease.
	Version string
	Cluster *kube.Cluster
	// ArgoCD serves reads only. Without it, what needs renders, health or live objects says so in its status.
	ArgoCD argocd.Config
	// CredentialsDir may hold the files token and ca.crt, which are read again when they change.
	CredentialsDir string
	// Git is read for targets whose classes inspect commits, and where a render could hide what a commit changes.
	Git git.Options
	// EndpointsFile has the addresses that checks may read. It may be empty, or not exist.
	EndpointsFile string
	// Selector picks the sets and standalone Applications of this shard. Nil picks all.
	Selector labels.Selector
	// Shard names this shard's Lease.
	Shard         string
	LeaseDuration time.Duration
	// Streams is how many Applications may be watched by a stream. The rest are polled in turn.
	Streams int
	// Listen is the address of the probes and metrics, or empty for none.
	Listen string
	Log    *slog.Logger
}

// agent is what outlives a term as the leader.
type agent struct {
	Options
	metrics   *metrics
	api       *api
	git       *git.Cache
	pool      *budget.Pool
	endpoints *endpoint.File
	health    health
}

// Run takes part in the election, and does the work while it leads, until ctx ends.
func Run(ctx context.Context, options Options) error {
	options.LeaseDuration = cmp.Or(options.LeaseDuration, DefaultLeaseDuration)
	if options.Selector == nil {
		options.Selector = labels.Everything()
	}
	a := &agent{Options: options, metrics: newMetrics(), endpoints: endpoint.NewFile(options.EndpointsFile)}
	a.api = &api{config: options.ArgoCD, credentialsDir: options.CredentialsDir, metrics: a.metrics}
	defer a.api.close()
	options.Git.Fetched = a.metrics.fetched
	a.git = git.NewCache(options.Git)
	a.pool = budget.NewPool(queryShare(debug.SetMemoryLimit(-1)))
	if err := a.checkAccess(ctx); err != nil {
		return err
	}
	if a.api.offline() {
		a.Log.Warn("The agent has no Argo CD account, so drift control, resource timeouts and render comparison are limited")
	}
	stopServing, err := a.serve()
	if err != nil {
		return err
	}
	defer stopServing()
	for ctx.Err() == nil {
		if err := a.campaign(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (a *agent) leaseName() string { return kube.LeaseOf(a.Shard) }

// checkAccess turns a missing installation into an error, where the election would only retry.
func (a *agent) checkAccess(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: a.leaseName()}}
	_, err := a.Cluster.Core.CoordinationV1().Leases(a.Cluster.Namespace).Create(ctx, lease, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsInvalid(err) {
		return fmt.Errorf("the agent cannot keep its Lease in namespace %q: %w. Install the namespace and the roles from deploy/, or pass --namespace", a.Cluster.Namespace, err)
	}
	return nil
}

// campaign returns when a term has ended. The Lease is given up only after the last write.
func (a *agent) campaign(ctx context.Context) error {
	host, _ := os.Hostname() // It only helps people to find the holder.
	election, resign := context.WithCancel(context.WithoutCancel(ctx))
	defer resign()
	var term sync.Mutex
	defer context.AfterFunc(ctx, func() {
		term.Lock()
		defer term.Unlock()
		resign()
	})()

	coverage := kube.Coverage{Selector: a.Selector.String(), Namespaces: a.Cluster.Watched}
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Namespace: a.Cluster.Namespace, Name: a.leaseName()},
			Client:     kube.ForElection(a.Cluster.Core.CoordinationV1(), kube.Announcement{Coverage: coverage, Version: a.Version}, a.LeaseDuration/3),
			LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + rand.String(8)},
		},
		LeaseDuration: a.LeaseDuration, RenewDeadline: a.LeaseDuration * 2 / 3, RetryPeriod: a.LeaseDuration * 2 / 15,
		ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(leading context.Context) {
				term.Lock()
				defer term.Unlock()
				leading, stop := context.WithCancel(leading)
				defer stop()
				defer context.AfterFunc(ctx, stop)()
				a.lead(leading)
			},
			OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		return fmt.Errorf("set up the election: %w", err)
	}
	elector.Run(election)
	term.Lock()
	defer term.Unlock()
	return nil
}

// lead starts from nothing each time, so that a new leader and a restarted one are the same case.
func (a *agent) lead(ctx context.Context) {
	a.Log.Info("Leading", "lease", a.leaseName())
	a.metrics.leader.Set(1)
	defer a.metrics.stepDown()
	defer a.health.stepDown()
	for ctx.Err() == nil {
		err := newController(a).run(ctx)
		if ctx.Err() != nil {
			return
		}
		a.health.fail(err)
		a.Log.Error("Cannot read the cluster", "error", err)
		select {
		case <-ctx.Done():
		case <-time.After(2 * time.Second):
		}
	}
}
