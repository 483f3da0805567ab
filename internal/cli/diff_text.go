package cli

import (
	"encoding/json"
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const (
	objectAdded   = "added"
	objectRemoved = "removed"
	objectChanged = "changed"
)

type objectDiff struct {
	rule.Object
	Change string `json:"change"`
	// Fields is empty for a changed object whose fields cannot be known.
	Fields []manifest.Field `json:"fields,omitempty"`
	// Message says why drift is not repaired.
	Message string `json:"message,omitempty"`
}

// pendingDiff tells what a full sync would do to an object.
func pendingDiff(r manifest.Resource) (objectDiff, bool) {
	diff := objectDiff{Object: r.Object, Change: objectChanged}
	switch {
	case r.Live == nil:
		diff.Change = objectAdded
	case r.Desired == nil:
		diff.Change = objectRemoved
	default:
		diff.Fields = manifest.Mask(r.Object, manifest.Diff(r.Normalized, r.Predicted))
		return diff, len(diff.Fields) > 0
	}
	return diff, true
}

func (d objectDiff) lines() []string {
	heading := fmt.Sprintf("  %s: %s", d.Object, d.Change)
	if d.Change == objectChanged && len(d.Fields) == 0 {
		heading += ", in fields that cannot be known"
	}
	lines := []string{heading}
	for _, field := range d.Fields {
		lines = append(lines, fmt.Sprintf("    %s: %s -> %s", field.Pointer, shown(field.From), shown(field.To)))
	}
	if d.Message != "" {
		lines = append(lines, "    not repaired: "+d.Message)
	}
	return lines
}

func shown(value any) string {
	switch value {
	case nil:
		return "(absent)"
	case manifest.Masked:
		return manifest.Masked
	}
	text, _ := json.Marshal(value) // It was decoded from JSON.
	return string(text)
}
