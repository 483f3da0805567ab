// Package doctor checks an installation, and gives a fix for each fault. Start at Run. Each check has a file.
//
// It only reads, access reviews aside, and needs no more rights than the agent has. Every call has a deadline, a check
// that fails hides no other, and no result holds a credential. What counts is the agent's view, so anywhere but in its
// Pod a check says what it could not see, and goes by the agent's statuses.
//
// It may import argocd, endpoint, git, kube, rollout and what rollout may.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/kube"
)

const (
	// DefaultTimeout bounds each call.
	DefaultTimeout = 10 * time.Second
	// DefaultServiceAccount is the agent's in deploy/.
	DefaultServiceAccount = "argosync-agent"
	// parallelCalls bounds the load that one check puts on a server.
	parallelCalls = 8
	// timeoutsPerCheck bounds a check of many servers, of which none answers.
	timeoutsPerCheck = 6
)

// Options are the agent's settings, as far as they are known.
type Options struct {
	// Version is the CLI's.
	Version string
	// InPod is true where the settings, the rights and the network are the agent's own.
	InPod   bool
	Cluster kube.Options
	// ArgoCD has the credentials already.
	ArgoCD                        argocd.Config
	GitCredentials, EndpointsFile string
	// Shard and Selector narrow the checks to the targets of one agent.
	Shard, Selector string
	// ServiceAccount is the agent's. Its rights are reviewed by that name, unless the caller is the agent.
	ServiceAccount string
	Timeout        time.Duration
}

// examination has what several checks need. They only read it.
type examination struct {
	Options
	now time.Time

	// cluster is nil if it does not answer, and clusterErr says why.
	cluster    *kube.Cluster
	clusterErr error
	fleet      fleet
	fleetErr   error
	leases     leases
	// own are the targets that the agent in question governs: all of them, unless that is one shard.
	own []*target

	api         *argocd.Client
	greeting    argocd.Greeting
	greetingErr error
}

var checks = []struct {
	name string
	run  func(*examination, context.Context) []Result
}{
	{"cluster", (*examination).checkCluster},
	{"versions", (*examination).checkVersions},
	{"agent", (*examination).checkAgent},
	{"rights", (*examination).checkRights},
	{"argocd-api", (*examination).checkAPI},
	{"progressive-syncs", (*examination).checkProgressiveSyncs},
	{"git", (*examination).checkGit},
	{"endpoints", (*examination).checkEndpoints},
}

// Run makes every check. Each has at least one result.
func Run(ctx context.Context, options Options) Report {
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	options.ServiceAccount = cmp.Or(options.ServiceAccount, DefaultServiceAccount)
	options.ArgoCD.RequestTimeout = options.Timeout
	e := &examination{Options: options, api: argocd.New(options.ArgoCD), now: time.Now()}
	defer e.api.Close()

	var running sync.WaitGroup
	running.Go(func() { e.readCluster(ctx) })
	if e.ArgoCD.ServerAddr != "" {
		running.Go(func() { e.greeting, e.greetingErr = e.api.Greet(ctx) })
	}
	running.Wait()

	ctx, cancel := context.WithTimeout(ctx, timeoutsPerCheck*e.Timeout)
	defer cancel()
	results := make([][]Result, len(checks))
	for i, check := range checks {
		running.Go(func() {
			results[i] = check.run(e, ctx)
			for j := range results[i] {
				results[i][j].Check = check.name
			}
		})
	}
	running.Wait()
	return reportOf(e.InPod, slices.Concat(results...))
}

// call gives one call its deadline.
func (e *examination) call(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, e.Timeout)
}

// inParallel keeps the order of the items.
func inParallel[Item, Answer any](items []Item, ask func(Item) Answer) []Answer {
	answers := make([]Answer, len(items))
	var group errgroup.Group
	group.SetLimit(parallelCalls)
	for i, item := range items {
		group.Go(func() error {
			answers[i] = ask(item)
			return nil
		})
	}
	_ = group.Wait() // A failure is an answer too.
	return answers
}

// deployment names the agent's as deploy/ and the chart do, which is as its Lease is named.
func (e *examination) deployment() string {
	name := kube.LeaseOf(e.Shard)
	if running := e.leases.running(); e.Shard == "" && len(running) > 0 {
		name = running[0].Lease
	}
	return "deploy/" + name
}

func (e *examination) kubectl(format string, args ...any) string {
	return "kubectl -n " + e.Cluster.Namespace + " " + fmt.Sprintf(format, args...)
}

// runInPod is how to have the agent's own view checked.
func (e *examination) runInPod() string {
	return "run: " + e.kubectl("exec %s -- argosync doctor", e.deployment())
}

// fromHere marks the results of calls that were made with another machine's network and credentials than the agent's.
func (e *examination) fromHere(results []Result) []Result {
	if !e.InPod {
		for i := range results {
			results[i].Message = "from this machine: " + results[i].Message
		}
	}
	return results
}
