package preview_test

import (
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/compile/attach"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
)

func TestExtrapolateOnlyWhereNamesAndLabelsAreKnown(t *testing.T) {
	live := parse(t, strings.Replace(plainSet, `, labels: {env: "{{env}}"}`, "", 1))
	attachWaves := func() *compile.Result {
		wanted := attach.Attachment{Owner: "test", Labels: map[string]string{"team": "a"}, Rules: []string{attachable["waves"]}}
		result, problems := wanted.Attach(live, nil)
		if result == nil {
			t.Fatal(problems)
		}
		return result
	}
	current := []document.Document{live.Template().Clone()}
	result := attachWaves()
	if expected, known := preview.Extrapolate(result, live, current); !known || expected[0].Text("metadata", "labels", "team") != "a" {
		t.Errorf("a literal label gives %v", expected)
	}
	for _, field := range []string{"spec.template.metadata.labels.tier", "spec.template.metadata.name", "spec.templatePatch", "spec.generators"} {
		result := attachWaves()
		result.Document.Set("{{env}}", strings.Split(field, ".")...)
		if _, known := preview.Extrapolate(result, live, current); known {
			t.Errorf("the Applications count as known after a change of %s", field)
		}
	}
}
