package kube

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	coordinationv1client "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// coverageAnnotation holds an Announcement on an agent's Lease.
const coverageAnnotation = "argosync.io/covers"

// Coverage says which targets an agent governs. The zero value is all of them.
type Coverage struct {
	Selector   string   `json:"selector,omitempty"`
	Namespaces []string `json:"namespaces,omitempty"`
}

// Covers reports whether the agent governs a set or a standalone Application.
func (c Coverage) Covers(target *observed.Meta) bool {
	selector, err := labels.Parse(c.Selector)
	watched := len(c.Namespaces) == 0 || slices.Contains(c.Namespaces, target.Name.Namespace)
	return err == nil && watched && selector.Matches(labels.Set(target.Labels))
}

// Announcement is what the leader says of itself.
type Announcement struct {
	Coverage
	Version string `json:"version,omitempty"`
}

// Agent is one shard, as its Lease shows it.
type Agent struct {
	Announcement
	Lease string
	// Holder is the host, and so the Pod, of the last leader. It is empty if that has resigned.
	Holder string
	// Renewed is by the API server's clock.
	Renewed time.Time
	Running bool
}

// LeaseOf names the Lease of a shard, which is "" for an agent that is not one.
func LeaseOf(shard string) string { return strings.TrimSuffix(LeaseName+"-"+shard, "-") }

// RunningAgents returns the Coverage of each agent whose Lease has not run out.
func (c *Cluster) RunningAgents(ctx context.Context) ([]Coverage, error) {
	agents, err := c.Agents(ctx)
	var running []Coverage
	for _, agent := range agents {
		if agent.Running {
			running = append(running, agent.Coverage)
		}
	}
	return running, err
}

// Agents returns every shard that has a Lease, whether it runs or not.
func (c *Cluster) Agents(ctx context.Context) ([]Agent, error) {
	leases, err := c.Core.CoordinationV1().Leases(c.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list the agent's Leases: %w", err)
	}
	var agents []Agent
	for _, lease := range leases.Items {
		if strings.HasPrefix(lease.Name, LeaseName) {
			agents = append(agents, agentOf(lease, c.Now()))
		}
	}
	return agents, nil
}

// Agent returns one shard, which is all that the agent's own role allows.
func (c *Cluster) Agent(ctx context.Context, shard string) (Agent, error) {
	lease, err := c.Core.CoordinationV1().Leases(c.Namespace).Get(ctx, LeaseOf(shard), metav1.GetOptions{})
	if err != nil {
		return Agent{}, fmt.Errorf("get the agent's Lease: %w", err)
	}
	return agentOf(*lease, c.Now()), nil
}

func agentOf(lease coordinationv1.Lease, now time.Time) Agent {
	agent := Agent{Lease: lease.Name, Renewed: renewalOf(lease)}
	err := json.Unmarshal([]byte(lease.Annotations[coverageAnnotation]), &agent.Announcement)
	agent.Running = err == nil && isHeld(lease.Spec, now.Sub(agent.Renewed))
	if holder := lease.Spec.HolderIdentity; holder != nil {
		agent.Holder, _, _ = strings.Cut(*holder, "_")
	}
	return agent
}

// renewalOf prefers the time that the API server has noted for the write, since renewTime is by the agent's own clock.
func renewalOf(lease coordinationv1.Lease) time.Time {
	for _, write := range lease.ManagedFields {
		if write.Time != nil && write.FieldsV1 != nil && bytes.Contains(write.FieldsV1.Raw, []byte(`"f:renewTime"`)) {
			return write.Time.Time
		}
	}
	return cmp.Or(lease.Spec.RenewTime, &metav1.MicroTime{}).Time
}

func isHeld(spec coordinationv1.LeaseSpec, sinceRenewal time.Duration) bool {
	hasHolder := spec.HolderIdentity != nil && *spec.HolderIdentity != ""
	return hasHolder && spec.LeaseDurationSeconds != nil && sinceRenewal < 2*time.Duration(*spec.LeaseDurationSeconds)*time.Second
}

// ForElection returns a client that puts the Announcement on each Lease that it writes.
// It gives each call a timeout, since a candidate would otherwise wait for ever for one that gets no answer.
func ForElection(client coordinationv1client.LeasesGetter, announcement Announcement, timeout time.Duration) coordinationv1client.LeasesGetter {
	text, _ := json.Marshal(announcement) // Strings always encode.
	return electionClient{getter: client, text: string(text), timeout: timeout}
}

type electionClient struct {
	coordinationv1client.LeaseInterface
	getter  coordinationv1client.LeasesGetter
	text    string
	timeout time.Duration
}

func (c electionClient) Leases(namespace string) coordinationv1client.LeaseInterface {
	c.LeaseInterface = c.getter.Leases(namespace)
	return c
}

func (c electionClient) Get(ctx context.Context, name string, options metav1.GetOptions) (*coordinationv1.Lease, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	return c.LeaseInterface.Get(ctx, name, options)
}

func (c electionClient) Create(ctx context.Context, lease *coordinationv1.Lease, options metav1.CreateOptions) (*coordinationv1.Lease, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, coverageAnnotation, c.text)
	return c.LeaseInterface.Create(ctx, lease, options)
}

func (c electionClient) Update(ctx context.Context, lease *coordinationv1.Lease, options metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, coverageAnnotation, c.text)
	return c.LeaseInterface.Update(ctx, lease, options)
}
