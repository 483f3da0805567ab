package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/document"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const (
	lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
	masked      = "(masked)"

	objectAdded   = "added"
	objectRemoved = "removed"
	objectChanged = "changed"
)

type objectDiff struct {
	rule.Object
	Change string `json:"change"`
	// Fields is empty for a changed object whose fields cannot be known.
	Fields []fieldDiff `json:"fields,omitempty"`
}

// fieldDiff has nil on a side where the field is absent.
type fieldDiff struct {
	Pointer string `json:"pointer"`
	From    any    `json:"from"`
	To      any    `json:"to"`
}

// pendingDiff tells what a full sync would do to an object.
func pendingDiff(r argocd.ManagedResource) (objectDiff, bool) {
	diff := objectDiff{Object: rule.Object(r.ResourceKey), Change: objectChanged}
	switch {
	case r.Live == nil:
		diff.Change = objectAdded
	case r.Target == nil:
		diff.Change = objectRemoved
	default:
		diff.compare("", r.NormalizedLive, r.Predicted)
		return diff, len(diff.Fields) > 0
	}
	return diff, true
}

// driftDiff tells how an object has left the baseline. Behind a pending change, Argo CD compares with
// something else, and only the record that client-side apply leaves on the object tells what was deployed.
func driftDiff(r argocd.ManagedResource, atBaseline bool) objectDiff {
	diff := objectDiff{Object: rule.Object(r.ResourceKey), Change: objectChanged}
	switch {
	case r.Live == nil:
		diff.Change = objectRemoved
	case atBaseline:
		diff.compare("", r.Predicted, r.NormalizedLive)
	default:
		if applied, err := document.FromJSON([]byte(document.Document(r.Live).Annotation(lastApplied))); err == nil {
			diff.compare("", map[string]any(applied), r.Live)
			diff.Fields = slices.DeleteFunc(diff.Fields, func(f fieldDiff) bool { return f.From == nil }) // Defaults.
		}
	}
	return diff
}

var (
	pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")
	serverFields   = []string{
		"/status", "/metadata/managedFields", "/metadata/resourceVersion", "/metadata/generation",
		"/metadata/annotations/" + pointerEscapes.Replace(lastApplied),
	}
)

func (d *objectDiff) compare(pointer string, from, to any) {
	if slices.Contains(serverFields, pointer) || document.Equal(from, to) {
		return
	}
	fromObject, wasObject := from.(map[string]any)
	toObject, isObject := to.(map[string]any)
	fromList, wasList := from.([]any)
	toList, isList := to.([]any)
	switch {
	case (wasObject || from == nil) && (isObject || to == nil):
		for _, key := range document.Keys(fromObject, toObject) {
			d.compare(pointer+"/"+pointerEscapes.Replace(key), fromObject[key], toObject[key])
		}
	case wasList && isList && len(fromList) == len(toList):
		for i := range fromList {
			d.compare(pointer+"/"+strconv.Itoa(i), fromList[i], toList[i])
		}
	case d.Group == "" && d.Kind == "Secret": // Argo CD masks data, and this does not rely on it.
		d.Fields = append(d.Fields, fieldDiff{pointer, mask(from), mask(to)})
	default:
		d.Fields = append(d.Fields, fieldDiff{pointer, from, to})
	}
}

func mask(value any) any {
	if value == nil {
		return nil
	}
	return masked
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
	return lines
}

func shown(value any) string {
	switch value {
	case nil:
		return "(absent)"
	case masked:
		return masked
	}
	text, _ := json.Marshal(value) // It was decoded from JSON.
	return string(text)
}
