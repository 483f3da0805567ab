package manifest

import (
	"cmp"
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// IsStatefulSet reports whether the object may have claims that Kubernetes deletes by a retention policy.
func (o Object) IsStatefulSet() bool { return o.Group == "apps" && o.Kind == "StatefulSet" }

// IsClaim reports whether the object is a PersistentVolumeClaim.
func (o Object) IsClaim() bool { return o.Group == "" && o.Kind == claimKind }

const claimKind = "PersistentVolumeClaim"

// DeletesClaims reports whether a StatefulSet has the retention policy Delete for an event, "whenDeleted" or "whenScaled".
func DeletesClaims(set document.Document, event string) bool {
	return retention(set, event) == "Delete"
}

func retention(set document.Document, event string) string {
	return set.Text("spec", "persistentVolumeClaimRetentionPolicy", event)
}

// ClaimsOf lists the claims of a live StatefulSet's replicas. A last one without a name stands for any that are too many to list.
func ClaimsOf(live document.Document) []Object { return claimsOutside(live, 0, 0) }

// ClaimsScaledAway lists, as ClaimsOf does, the claims that Kubernetes deletes once the desired object is applied to the live one.
// It is empty but for a StatefulSet that loses replicas under whenScaled: Delete. options are the operation's sync options.
func ClaimsScaledAway(desired, live document.Document, options []string) []Object {
	if !ObjectOf(desired).IsStatefulSet() || cmp.Or(retention(desired, "whenScaled"), retention(live, "whenScaled")) != "Delete" {
		return nil
	}
	first, count := ordinalsOf(desired)
	// Replicas that the manifest has never set are someone else's, such as an autoscaler's, and an apply leaves them.
	if desired.Get("spec", "replicas") == nil && NewLive(live).WrittenByOthers("spec", "replicas") && !isReplaced(desired, live, options) {
		_, count = ordinalsOf(live)
	}
	return claimsOutside(live, first, count)
}

func ordinalsOf(set document.Document) (first, count int64) {
	first, _ = set.Get("spec", "ordinals", "start").(int64)
	count, isSet := set.Get("spec", "replicas").(int64)
	if !isSet {
		count = 1
	}
	return first, count
}

// listedClaims bounds the work for one StatefulSet.
const listedClaims = 1000

func claimsOutside(live document.Document, firstKept, kept int64) []Object {
	var claims []Object
	first, count := ordinalsOf(live)
	for _, template := range live.Objects("spec", "volumeClaimTemplates") {
		for ordinal := first; ordinal < first+count; ordinal++ {
			switch {
			case firstKept <= ordinal && ordinal-firstKept < kept:
				ordinal += min(kept-(ordinal-firstKept), count) - 1
			case len(claims) == listedClaims:
				return append(claims, Object{Kind: claimKind, Namespace: live.Namespace()})
			default:
				claims = append(claims, Object{Kind: claimKind, Namespace: live.Namespace(), Name: fmt.Sprintf("%s-%s-%d", template.Name(), live.Name(), ordinal)})
			}
		}
	}
	return claims
}
