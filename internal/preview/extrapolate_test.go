package compile_test

import (
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

func TestExtrapolateOnlyWhereNamesAndLabelsAreKnown(t *testing.T) {
	live := parseLive(t, theirSet)
	current := []document.Document{live.Template().Clone()}
	result, _ := attachRules(t, live, nil, "waves")
	if expected, known := result.Extrapolate(live, current); !known || expected[0].Text("metadata", "labels", "team") != "a" {
		t.Errorf("a literal label gives %v", expected)
	}
	for _, field := range []string{"spec.template.metadata.labels.tier", "spec.template.metadata.name", "spec.templatePatch", "spec.generators"} {
		result, _ := attachRules(t, live, nil, "waves")
		result.Document.Set("{{env}}", strings.Split(field, ".")...)
		if _, known := result.Extrapolate(live, current); known {
			t.Errorf("the Applications count as known after a change of %s", field)
		}
	}
}
