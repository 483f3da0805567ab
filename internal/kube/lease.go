package kube

import (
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

// coverageAnnotation holds a Coverage on an agent's Lease.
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

// RunningAgents returns the Coverage of each agent whose Lease has not run out. An earlier release states none, and counts for all.
func (c *Cluster) RunningAgents(ctx context.Context) ([]Coverage, error) {
	leases, err := c.Core.CoordinationV1().Leases(c.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list the agent's Leases: %w", err)
	}
	var running []Coverage
	for _, lease := range leases.Items {
		var coverage Coverage
		text := cmp.Or(lease.Annotations[coverageAnnotation], "{}")
		if isHeldByAgent(lease) && json.Unmarshal([]byte(text), &coverage) == nil {
			running = append(running, coverage)
		}
	}
	return running, nil
}

func isHeldByAgent(lease coordinationv1.Lease) bool {
	spec := lease.Spec
	held := spec.HolderIdentity != nil && *spec.HolderIdentity != "" && spec.RenewTime != nil && spec.LeaseDurationSeconds != nil
	if !held || !strings.HasPrefix(lease.Name, LeaseName) {
		return false
	}
	duration := time.Duration(*spec.LeaseDurationSeconds) * time.Second
	return time.Since(spec.RenewTime.Time) < 2*duration
}

// Announcing returns a client for the election, which puts the Coverage on each Lease that it writes.
func Announcing(client coordinationv1client.LeasesGetter, coverage Coverage) coordinationv1client.LeasesGetter {
	text, _ := json.Marshal(coverage) // Strings always encode.
	return announcer{getter: client, coverage: string(text)}
}

type announcer struct {
	coordinationv1client.LeaseInterface
	getter   coordinationv1client.LeasesGetter
	coverage string
}

func (a announcer) Leases(namespace string) coordinationv1client.LeaseInterface {
	a.LeaseInterface = a.getter.Leases(namespace)
	return a
}

func (a announcer) Create(ctx context.Context, lease *coordinationv1.Lease, options metav1.CreateOptions) (*coordinationv1.Lease, error) {
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, coverageAnnotation, a.coverage)
	return a.LeaseInterface.Create(ctx, lease, options)
}

func (a announcer) Update(ctx context.Context, lease *coordinationv1.Lease, options metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, coverageAnnotation, a.coverage)
	return a.LeaseInterface.Update(ctx, lease, options)
}
