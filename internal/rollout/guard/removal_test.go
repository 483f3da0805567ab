package guard_test

import (
	"slices"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func TestARemovalDeletesWhatGoesWithTheApplication(t *testing.T) {
	for name, c := range map[string]struct{ live, desired, kept, deleted, want string }{
		"no claim":          {live: "Service Deployment Pod<Deployment", deleted: "Deployment Service"},
		"a claim":           {live: "PVC Service", deleted: "PVC Service", want: "delete PVC a"},
		"Prune=false":       {live: "PVC,spared", deleted: "PVC", want: "delete PVC a"},
		"Delete=false":      {live: "PVC,undying Service", deleted: "Service"},
		"a CRD":             {live: "CRD Service", deleted: "Service"},
		"an heir's claim":   {live: "PVC Service", kept: "PVC", deleted: "Service"},
		"never deployed":    {live: "Service", desired: "PVC Service", deleted: "Service"},
		"an owner":          {live: "Widget PVC<Widget", deleted: "Widget", want: "delete PVC a (with Widget a)"},
		"a child":           {live: "App:db,finalizer", deleted: "App:db", want: "delete PVC data (with Application db)"},
		"a child, not read": {live: "App:down,finalizer", want: "no answer"},
		"the Namespace of an heir's claim": {
			live: "NS:shop PVC", kept: "PVC", deleted: "NS:shop", want: "delete PVC a (with Namespace shop), delete all that is in Namespace shop",
		},
	} {
		// Pruning is off, which spares nothing here.
		removal := guard.Sync{Purpose: guard.Removal, Policy: &policy.Policy{Guards: []rule.ChangeGuard{onClaims}}, Kept: objectsOf(c.kept)}
		verdict, err := removal.Judge(render, cluster(c.live, c.desired))
		if got := said(verdict, err); got != c.want || !slices.Equal(verdict.Deleted, objectsOf(c.deleted)) {
			t.Errorf("%s: it deletes %v and says %q, want %q and %q", name, verdict.Deleted, got, c.deleted, c.want)
		}
	}
}
