package change_test

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func TestTheGuidesImageKeysFitImageUpdater(t *testing.T) {
	guide, err := os.ReadFile("../../../templates/guides/rollouts.md.tmpl")
	if err != nil {
		t.Fatal(err)
	}
	var keys []string
	if listed := regexp.MustCompile(`image_keys = (\[.*\])`).FindSubmatch(guide); listed == nil || json.Unmarshal(listed[1], &keys) != nil {
		t.Fatal("the guide has no list of image_keys")
	}
	source := document.Document{"repoURL": "r", "chart": "web"}
	before := change.Inputs{Sources: []change.Source{change.NewSource(source, "1.0.0")}}
	source.Set([]any{
		map[string]any{"name": "image.name", "value": "registry.example.com/web", "forceString": true},
		map[string]any{"name": "image.tag", "value": "2", "forceString": true},
	}, "helm", "parameters")
	after := before.WithSources([]change.Source{change.NewSource(source, "1.0.0")})

	if kinds := change.Diff(before, after, keys)[0].Kinds(); !slices.Equal(kinds, []rule.Change{rule.ChangeImage}) {
		t.Errorf("with the guide's keys it is %v", kinds)
	}
	if kinds := change.Diff(before, after, rule.DefaultImageKeys)[0].Kinds(); !slices.Contains(kinds, rule.ChangeValues) {
		t.Errorf("with the default keys it is %v, so an upgrade would ship what was held", kinds)
	}
}
