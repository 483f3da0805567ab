package snapshot

import (
	"maps"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// The agent sees a Secret's values only as masks, which can be compared within one answer of Argo CD's and no further.

// secretData compares a Secret's deployed keys with the cluster and with the newest render.
type secretData struct {
	// edits are the keys that someone has changed or removed.
	edits []manifest.Field
	// rerendered are the keys to which the render gives another value than was deployed.
	rerendered []string
	// blind is true if a key was edited, and nothing shows whether the render still has its deployed value.
	blind bool
}

func compareSecretData(r resource, live manifest.Live, entry Entry, deployed document.Document) secretData {
	var result secretData
	applied := live.LastApplied().Object("data")
	for _, key := range slices.Sorted(maps.Keys(deployed.Object("data"))) {
		now, rendered := r.Live.Get("data", key), r.Desired.Get("data", key)
		isIgnored := now != nil && r.Normalized != nil && r.Normalized.Get("data", key) == nil ||
			now == nil && rendered != nil && r.Predicted != nil && r.Predicted.Get("data", key) == nil
		if isIgnored {
			continue
		}
		was, known := applied[key]
		edited := now == nil || known && now != was
		if !known && !edited {
			edited = r.version() != entry.Fingerprint && live.WrittenByOthers("data", key) && now != rendered
		}
		if !known && !edited {
			was, known = now, true
		}
		if edited {
			result.edits = append(result.edits, manifest.Field{Pointer: "/data/" + key, From: manifest.Masked, To: now})
		}
		if result.blind = result.blind || !known; known && rendered != was {
			result.rerendered = append(result.rerendered, key)
		}
	}
	return result
}
