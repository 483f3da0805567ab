package removal

import (
	"cmp"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Near returns the test for the Applications that bear on some removals.
func Near(leaving []Member) func(*observed.Application) bool {
	clusters, namespaces := map[string]bool{}, map[string]bool{}
	for _, m := range leaving {
		if clusters[m.ClusterName()] = true; m.Deletion == nil {
			continue
		}
		for _, namespace := range list.Where(m.Deletion.Objects, manifest.Object.IsNamespace) {
			namespaces[namespace.Name] = true
		}
	}
	return func(a *observed.Application) bool {
		isTenant := len(namespaces) > 0 && slices.ContainsFunc(namespacesOf(a), func(name string) bool { return namespaces[name] })
		return clusters[a.ClusterName()] || len(a.Shared) > 0 || isTenant
	}
}

// neighbours are the Applications that stay, indexed once for any number that leave.
type neighbours struct {
	names     map[observed.Name]bool
	renderers map[objectOnCluster][]*observed.Application
	// claimants are by the Application that Argo CD tracks some of their objects for. That shows it even where
	// one gives its cluster by name and the other by URL.
	claimants map[observed.Name][]*observed.Application
	// starting has those of each cluster that are not up yet, and uncompared those that Argo CD has failed to compare.
	starting, uncompared map[string][]*observed.Application
	byDestination        map[namespaceOnCluster][]*observed.Application
	// tenants are by each namespace that they deploy to, on any cluster. So are leavingTenants, which alone do not stay.
	tenants, leavingTenants map[string][]*observed.Application
	leavingLandlords        map[string][]*observed.Application
	heard                   map[hearing]heard
}

type objectOnCluster struct {
	cluster string
	hash    uint32
}

type namespaceOnCluster struct{ cluster, namespace string }

func placeOnCluster(a *observed.Application) namespaceOnCluster {
	return namespaceOnCluster{a.ClusterName(), a.Desired.Destination.Namespace}
}

func neighboursOf(applications, leaving []*observed.Application) *neighbours {
	n := &neighbours{
		names:     make(map[observed.Name]bool, len(applications)),
		renderers: map[objectOnCluster][]*observed.Application{}, claimants: map[observed.Name][]*observed.Application{},
		starting: map[string][]*observed.Application{}, uncompared: map[string][]*observed.Application{},
		byDestination: map[namespaceOnCluster][]*observed.Application{}, heard: map[hearing]heard{},
		tenants: map[string][]*observed.Application{}, leavingTenants: map[string][]*observed.Application{}, leavingLandlords: map[string][]*observed.Application{},
	}
	for _, a := range leaving {
		if addLandlord(n.leavingLandlords, a); a.Deletion == nil || a.Deletion.IsBlind || len(a.Deletion.Objects) > 0 {
			addTenant(n.leavingTenants, a)
		}
	}
	for _, a := range applications {
		cluster := a.ClusterName()
		n.names[a.Name] = true
		for _, hash := range a.Objects {
			n.renderers[objectOnCluster{cluster, hash}] = append(n.renderers[objectOnCluster{cluster, hash}], a)
		}
		for _, owner := range a.Owners() {
			n.claimants[owner] = append(n.claimants[owner], a)
		}
		if isStarting(a) {
			n.starting[cluster] = append(n.starting[cluster], a)
		}
		if a.Error != "" {
			n.uncompared[cluster] = append(n.uncompared[cluster], a)
		}
		if n.byDestination[placeOnCluster(a)] = append(n.byDestination[placeOnCluster(a)], a); !a.Absent {
			addTenant(n.tenants, a)
		}
	}
	return n
}

// isStarting is true until an Application has been Healthy with its first deployment.
func isStarting(a *observed.Application) bool {
	hasSynced := a.Synced || len(a.History) > 0 || a.Operation.Full() && a.Operation.Phase == observed.Succeeded
	return !hasSynced || len(a.History) <= 1 && (a.IsSyncing() || a.Health != rule.Healthy)
}

// syncMarkOf changes when an Application's sync begins or ends.
func syncMarkOf(a *observed.Application) string {
	if !a.Operation.Full() {
		return a.UID
	}
	return a.UID + a.Operation.Key + string(a.Operation.Phase)
}

// heirs are the Applications that stay, and render objects of one that leaves.
type heirs struct {
	names, marks []string
	objects      []manifest.Object
	of           map[manifest.Object]*observed.Application
}

func (n *neighbours) heirsOf(a *observed.Application) heirs {
	found := heirs{of: map[manifest.Object]*observed.Application{}}
	for _, object := range a.Deletion.Objects {
		claims := func(other *observed.Application) bool { return other.OtherOwner(object) != "" }
		for _, heir := range slices.Concat(n.renderers[objectOnCluster{a.ClusterName(), observed.HashOf(object)}], list.Where(n.claimants[a.Name], claims)) {
			if found.of[object] == nil {
				found.of[object], found.objects = heir, append(found.objects, object)
			}
			found.names, found.marks = list.With(found.names, heir.Name.From(a.Name.Namespace)), list.With(found.marks, syncMarkOf(heir))
		}
	}
	return found
}

// Neighbours have comparisonPatience to be compared. No event of another target's says that they were, so that is looked at every comparisonInterval.
const (
	comparisonPatience = time.Minute
	comparisonInterval = 2 * time.Second
)

// hearOut has Argo CD compare those again that the same commit may have given the objects: all with the same destination,
// and those of the same set whose last comparison has failed. unknown has the same destination, and has not said what it renders.
func (n *neighbours) hearOut(l *leaver) (unknown *observed.Application, areHeard bool) {
	m := l.Memory
	if m.removal = m.removal.See(l.ID(), l.PassNumber()); m.removal.At == l.PassNumber() {
		m.seenAt = l.Now
	}
	if l.isDrained() || !l.Deletion.Cascades() || l.Deletion.ClusterIsGone {
		return nil, true
	}
	place := placeOnCluster(l.Application)
	tenants := n.hear(l, hearing{place: place, since: m.removal.At}, n.byDestination[place])
	siblings := n.hear(l, hearing{place: namespaceOnCluster{cluster: place.cluster}, ofSiblings: true, since: m.removal.At}, n.uncompared[place.cluster])
	areHeard = !tenants.isAwaited && !siblings.isAwaited || !l.Now.Before(m.seenAt.Add(comparisonPatience))
	if !areHeard {
		l.needs.Add(evidence.WakeAt(l.Now.Add(comparisonInterval)))
	}
	return tenants.unknown, areHeard
}

// hearing is a request for comparisons. All removals that began together in one place share it.
type hearing struct {
	place      namespaceOnCluster
	ofSiblings bool
	since      evidence.PassNumber
}

// heard is how far a hearing is. unknown is the first that is awaited, or that Argo CD has failed to compare.
type heard struct {
	isAwaited bool
	unknown   *observed.Application
}

func (n *neighbours) hear(l *leaver, h hearing, others []*observed.Application) heard {
	result, isKnown := n.heard[h]
	if isKnown {
		return result
	}
	for _, other := range others {
		if h.ofSiblings && other.Owner() != l.Target {
			continue
		}
		need := l.AwaitComparisonOf(other, h.since)
		if l.needs.Add(need); need != nil || other.Error != "" {
			result = heard{result.isAwaited || need != nil, cmp.Or(result.unknown, other)}
		}
	}
	n.heard[h] = result
	return result
}

// renameSlack is how far apart the clocks and the steps of one rename may be.
const renameSlack = time.Minute

// successorOf returns nil unless a newer Application for the same destination is not up yet. One of the same set
// counts in any namespace, if it has come at the time that this one left.
func (n *neighbours) successorOf(l *leaver) *observed.Application {
	for _, other := range n.starting[l.ClusterName()] {
		cameAsItLeft := !other.CreatedAt.Before(l.GeneratedAt.Add(-renameSlack)) && other.CreatedAt.Before(l.Since.Add(renameSlack))
		hasItsPlace := other.Desired.Destination.Namespace == l.Desired.Destination.Namespace || other.Owner() == l.Target && cameAsItLeft
		if hasItsPlace && other.CreatedAt.After(l.CreatedAt) {
			return other
		}
	}
	return nil
}

// awaitSharer returns nil unless deleting some objects would take something from an Application that stays.
func (n *neighbours) awaitSharer(l *leaver, deleted []manifest.Object, found heirs) *explain.Why {
	for _, object := range deleted {
		if heir := found.of[object]; heir != nil {
			if heir.Synced && !heir.IsSyncing() && heir.OtherOwner(object) == "" {
				l.lookAgain()
				return l.awaitOther(heir, "waits for Argo CD to confirm that "+heir.Name.From(l.Name.Namespace)+" has taken over "+l.Filter().Object(object).String())
			}
			wait := l.awaitOther(heir, heir.Name.From(l.Name.Namespace)+" renders "+l.Filter().Object(object).String()+" too, and has yet to take it over")
			if !heir.IsSyncing() && !isStarting(heir) {
				return wait.Behind(observed.Name{}, status.NeedsPerson).WithNext(wait.Next.After("sync that in Argo CD, or"))
			}
			return wait
		}
		if tenant := l.tenantOf(object, n.tenants, isSameCluster); tenant != nil {
			return l.awaitOther(tenant, tenant.Name.From(l.Name.Namespace)+" deploys to "+l.Filter().Object(object).String()+", which would go too").
				Behind(observed.Name{}, status.NeedsPerson)
		}
	}
	return nil
}

func (l *leaver) awaitOther(other *observed.Application, text string) *explain.Why {
	return explain.Because(status.StillNeeded, "%s", text).Behind(other.Name, status.NeedsSync).
		WithNext(status.Run("argosync release %s --keep-objects", l.Name).After("to delete only the Application,"))
}
