package preview_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
)

func TestPatchesMustMatchAndKeepAWrittenOrder(t *testing.T) {
	result := compiled(t, plainApplication, ruleOf("ResourceDependency", "r", "resource: Deployment/api, requires: [Job/migrate]"))
	marks := map[string]string{"migrate": compile.MarkOf(0), "api": compile.MarkOf(1)}
	for _, c := range []struct {
		// renders are divided by semicolons, and each object is name/wave/hook.
		renders  string
		complete bool
		want     string
	}{
		{"api// migrate// db//", true, ""},
		{"api//; migrate//", true, ""},
		{"api//", true, "Error: rules: Dangling reference. No Application of web renders Job/migrate"},
		{"api//", false, "Warning: rules: Dangling reference"},
		{"api/7/ migrate// db//", true, "Warning: rules: Hand-written wave is overridden"},
		{"api// migrate/-1/PreSync db//", true, "Warning: rules: Hand-written wave is overridden"},
		{"api/7/ migrate// db/3/", true, "Error: rules: Hand-written order would be lost"},
		{"api// migrate//; api// migrate/-1/ db//", false, "Error: rules: Hand-written order would be lost"},
	} {
		var renders []preview.MarkedRender
		for objects := range strings.SplitSeq(c.renders, ";") {
			render := preview.MarkedRender{Application: "web"}
			for object := range strings.FieldsSeq(objects) {
				parts, manifest := strings.Split(object, "/"), document.Document{"kind": "Any"}
				manifest.Set(parts[0], "metadata", "name")
				manifest.Set(map[string]any{"argocd.argoproj.io/sync-wave": parts[1], "argocd.argoproj.io/hook": parts[2], marks[parts[0]]: "true"}, "metadata", "annotations")
				render.Manifests = append(render.Manifests, manifest)
			}
			renders = append(renders, render)
		}
		if problems := preview.CheckPatches(result, renders, c.complete); len(problems) != min(len(c.want), 1) || !strings.Contains(fmt.Sprint(problems), c.want) {
			t.Errorf("%s gives %v, want %s", c.renders, problems, c.want)
		}
	}
}
