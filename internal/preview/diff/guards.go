package diff

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/conceal"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// ClusterReader reads an Application's live objects. It must be safe for concurrent use.
type ClusterReader func(ctx context.Context, namespace, name string) (guard.Cluster, error)

func (c Comparison) guards() []rule.ChangeGuard {
	if c.Policy == nil {
		return nil
	}
	return c.Policy.Guards
}

// objection asks the guards what the agent will ask them once the move is desired. modified has the objects that it changes.
func (c Comparison) objection(ctx context.Context, m Move, before, after manifest.Render, modified map[manifest.Object]bool, filter *conceal.Filter) (string, error) {
	if len(c.guards()) == 0 {
		return "", nil
	}
	cluster, err := c.Cluster(ctx, m.Application.Namespace(), m.Application.Name())
	if err != nil {
		return "", err
	}
	// Argo CD has compared the cluster with what is desired now.
	compared := cluster.Resources
	cluster.Resources = func(yield func(manifest.Resource) bool) {
		for r := range compared {
			r.Modified = r.Modified || modified[r.Object]
			if !yield(r) {
				return
			}
		}
	}

	desired := observed.ApplicationOf(m.Application).Desired
	baseline, next := desired.WithSources([]change.Source{{Revision: "before"}}), desired.WithSources([]change.Source{{Revision: "after"}})
	sync := guard.Sync{Baseline: &baseline, Next: next, Desired: next, Policy: c.Policy, Filter: filter}
	if kept := keptHashes(m); len(kept) > 0 {
		for r := range compared {
			if slices.Contains(kept, observed.HashOf(r.Object)) {
				sync.Kept = append(sync.Kept, r.Object)
			}
		}
	}
	verdict, err := sync.Judge(func(inputs change.Inputs) (manifest.Render, error) {
		if inputs.Equal(baseline) {
			return before, nil
		}
		return after, nil
	}, cluster)
	return verdict.Objection, err
}

// keptHashes are those of the objects that the agent says its syncs will not prune.
func keptHashes(m Move) []uint32 {
	report, _ := status.Of(m.Application)
	return report.Kept
}

// noteSecrets says that the render has Secrets whose values may change, and which guards would hold that.
func (d *Difference) noteSecrets(guards []rule.ChangeGuard, namespace string, after manifest.Render) {
	for _, m := range after {
		object := manifest.ObjectOf(m)
		if !object.IsSecret() || slices.ContainsFunc(d.Objects, func(o Object) bool { return o.Object == object && o.Change == Added }) {
			continue
		}
		d.HasSecrets, object.Namespace = true, cmp.Or(object.Namespace, namespace)
		for _, g := range guards {
			holds := g.Holds(rule.ActionUpdate, object) || manifest.IsForced(m) && g.Holds(rule.ActionDelete, object)
			if note := fmt.Sprintf("Guard %q holds it if a Secret's values change.", g.Name); holds && !slices.Contains(d.Notes, note) {
				d.Notes, d.GuardsSecrets = append(d.Notes, note), true
			}
		}
	}
}
