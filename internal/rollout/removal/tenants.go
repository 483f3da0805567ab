package removal

import (
	"cmp"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// A Namespace takes along all that is in it, so its removal concerns its tenants: the Applications that deploy there.

func namespacesOf(a *observed.Application) []string {
	return list.With(a.Namespaces, a.Desired.Destination.Namespace)
}

func addTenant(tenants map[string][]*observed.Application, a *observed.Application) {
	for _, namespace := range namespacesOf(a) {
		tenants[namespace] = append(tenants[namespace], a)
	}
}

func isSameCluster(a, b *observed.Application) bool {
	return a.ClusterName() == b.ClusterName() || a.IsInCluster() && b.IsInCluster()
}

// mayBeSameCluster is true where one is given by name and the other by URL. Only Argo CD's cluster Secrets would tell.
func mayBeSameCluster(a, b *observed.Application) bool {
	return !isSameCluster(a, b) && (a.Desired.Destination.Name == "") != (b.Desired.Destination.Name == "")
}

// tenantOf returns nil unless an object is a Namespace with another tenant, whose cluster passes a test.
func (l *leaver) tenantOf(object manifest.Object, tenants map[string][]*observed.Application, test func(a, b *observed.Application) bool) *observed.Application {
	if !object.IsNamespace() {
		return nil
	}
	for _, tenant := range tenants[object.Name] {
		if tenant.Name != l.Name && test(l.Application, tenant) {
			return tenant
		}
	}
	return nil
}

// awaitLeavingTenant returns nil unless a Namespace would go that another removal, with gates of its own, still has objects in.
func (n *neighbours) awaitLeavingTenant(l *leaver, deleted []manifest.Object) *explain.Why {
	for _, object := range deleted {
		if tenant := l.tenantOf(object, n.leavingTenants, isSameCluster); tenant != nil {
			return l.awaitOther(tenant, tenant.Name.From(l.Name.Namespace)+" deploys to "+l.Filter().Object(object).String()+", and goes first")
		}
	}
	return nil
}

// possibleTenant returns one of a Namespace that would go, if it is not known whether they are on the same cluster.
func (n *neighbours) possibleTenant(l *leaver, deleted []manifest.Object) (found *observed.Application) {
	for _, object := range deleted {
		found = cmp.Or(found, l.tenantOf(object, n.tenants, mayBeSameCluster), l.tenantOf(object, n.leavingTenants, mayBeSameCluster))
	}
	return found
}
