package removal

import (
	"cmp"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// A Namespace takes along all that is in it, so its removal concerns its tenants: the Applications that deploy there.
// Their landlord is the one that has the Namespace itself.

func namespacesOf(a *observed.Application) []string {
	return list.With(a.Namespaces, a.Desired.Destination.Namespace)
}

func addTenant(tenants map[string][]*observed.Application, a *observed.Application) {
	for _, namespace := range namespacesOf(a) {
		tenants[namespace] = append(tenants[namespace], a)
	}
}

func addLandlord(landlords map[string][]*observed.Application, a *observed.Application) {
	if a.Deletion == nil || !a.Deletion.Cascades() {
		return
	}
	for _, namespace := range list.Where(a.OwnObjects(a.Deletion), manifest.Object.IsNamespace) {
		landlords[namespace.Name] = append(landlords[namespace.Name], a)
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

// awaitLandlord is for a removal whose objects a person has kept. It returns nil unless another would delete their Namespace.
// That one waits for its tenant too, so nothing goes until a person settles it.
func (n *neighbours) awaitLandlord(l *leaver) *explain.Why {
	for _, namespace := range l.Namespaces {
		for _, landlord := range n.leavingLandlords[namespace] {
			if landlord.Name != l.Name && isSameCluster(l.Application, landlord) {
				name := landlord.Name.From(l.Name.Namespace)
				return explain.Because(status.StillNeeded, "the removal of %s would delete Namespace %s, with the objects that are to be kept", name, l.Filter().Text(namespace)).
					Behind(observed.Name{}, status.NeedsPerson).Needing(evidence.WakeAt(l.Now.Add(otherSetInterval))).
					WithNext(status.Run("argosync release %s --keep-objects", landlord.Name).After("restore " + name + " in its generator, or"))
			}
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
