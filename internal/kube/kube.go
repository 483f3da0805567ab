// Package kube connects the agent and package operate to the cluster that Argo CD runs in.
//
// It may import clock, and rollout for the names of objects.
package kube

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/argosync/terraform-provider-argosync/internal/clock"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// LeaseName is the Lease of an agent that is not a shard, and the start of any shard's.
const LeaseName = "argosync-agent"

// DefaultTimeout is that of Options.
const DefaultTimeout = time.Minute

// Argo CD's resources.
var (
	Applications    = argoResource("applications")
	ApplicationSets = argoResource("applicationsets")
	Projects        = argoResource("appprojects")
)

func argoResource(name string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: name}
}

// Options say which cluster to use, and where things are in it.
type Options struct {
	// Kubeconfig and Context default as they do for kubectl, and then to the Pod's own account.
	Kubeconfig, Context string
	// Namespace holds the agent's records and Leases.
	Namespace string
	// ArgoCDNamespace holds the projects, and the objects that are named without a namespace.
	ArgoCDNamespace string
	// Watched are the namespaces whose Applications and sets count. Empty means all.
	Watched []string
	// Timeout bounds the wait for one page of a Collection, and for its watch to open. The default is DefaultTimeout.
	Timeout time.Duration
}

// Cluster holds the clients.
type Cluster struct {
	Options
	Dynamic dynamic.Interface
	Core    kubernetes.Interface
	clock   clock.Server
}

// Connect builds the clients. It makes no request.
func Connect(options Options) (*Cluster, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = options.Kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: options.Context}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: set KUBECONFIG, or pass --kubeconfig")
	} else if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	// Callers bound how many requests run at once, and the server's priority and fairness does the rest.
	config.QPS, config.UserAgent, config.WarningHandler = -1, observed.AgentName, rest.NoWarnings{}
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	c := &Cluster{Options: options}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return clockReader{next, &c.clock} })
	if c.Dynamic, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	if c.Core, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	return c, nil
}
