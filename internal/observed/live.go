package observed

import (
	"maps"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/document"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// optOutKeys exempt an object from drift control, as a label or an annotation with the value "disabled".
var optOutKeys = []string{"argosync.io/drift-detection", "helm.toolkit.fluxcd.io/driftDetection"}

// LiveObject is what drift control needs to know of one object. It holds none of the object's data.
type LiveObject struct {
	rule.Object
	Labels   map[string]string
	OptedOut bool
	// Digest changes when the object is edited, and is empty if it does not exist.
	Digest string
	// EditedAt is when anyone but Argo CD last set a field outside status.
	EditedAt time.Time
}

// LiveObjectOf reads the states that Argo CD reports for an object, any of which may be nil.
// The normalized one is the live one without its ignored fields.
func LiveObjectOf(object rule.Object, live, normalized, target document.Document) LiveObject {
	o := LiveObject{Object: object, Labels: map[string]string{}}
	for _, state := range []document.Document{target, live} {
		maps.Copy(o.Labels, state.TextMap("metadata", "labels"))
		for _, key := range optOutKeys {
			o.OptedOut = o.OptedOut || state.Annotation(key) == "disabled" || o.Labels[key] == "disabled"
		}
	}
	if live == nil {
		return o
	}
	for _, entry := range live.Objects("metadata", "managedFields") {
		at := timeAt(entry, "time")
		if !strings.HasPrefix(entry.Text("manager"), "argocd") && entry.Text("subresource") != "status" && at.After(o.EditedAt) {
			o.EditedAt = at
		}
	}
	switch {
	case object.Group == "" && object.Kind == "Secret": // Its data is masked.
		o.Digest = live.Text("metadata", "resourceVersion")
	case normalized != nil:
		o.Digest = contentDigest(normalized)
	default:
		o.Digest = contentDigest(live)
	}
	return o
}

func contentDigest(state document.Document) string {
	content, annotations := maps.Clone(state), state.TextMap("metadata", "annotations")
	delete(content, "status")
	delete(content, "metadata")
	delete(annotations, "deployment.kubernetes.io/revision")
	return document.Digest(content, state.Get("metadata", "labels"), annotations)
}

// ExemptFrom reports whether the policy leaves the object alone.
func (o LiveObject) ExemptFrom(drift *rule.DriftPolicy) bool {
	for _, exclusion := range drift.Exclude {
		if exclusion.Matches(o.Object) && (rule.Selector{MatchLabels: exclusion.Labels}).Matches(o.Labels) {
			return true
		}
	}
	return o.OptedOut
}

// ObjectHealth is one node of an Application's resource tree.
type ObjectHealth struct {
	rule.Object
	Status    rule.Health
	CreatedAt time.Time
}
