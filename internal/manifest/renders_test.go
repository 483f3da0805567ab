package manifest_test

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

func TestDiffersOnlyInImages(t *testing.T) {
	pod := func(image, label string) document.Document {
		object := document.Document{}
		object.Set([]any{map[string]any{"image": image}}, "spec", "template", "spec", "initContainers")
		object.Set(label, "metadata", "labels", "image")
		return object
	}
	secret := document.Document{"apiVersion": "v1", "kind": "Secret", "data": map[string]any{"key": "++++++++"}}
	for name, c := range map[string]struct {
		before, after manifest.Render
		want          bool
	}{
		"an image":        {manifest.Render{pod("a", "x"), pod("a", "x")}, manifest.Render{pod("b", "x"), pod("a", "x")}, true},
		"nothing":         {manifest.Render{pod("a", "x")}, manifest.Render{pod("a", "x")}, false},
		"a label too":     {manifest.Render{pod("a", "x")}, manifest.Render{pod("b", "y")}, false},
		"another object":  {manifest.Render{pod("a", "x")}, manifest.Render{pod("b", "x"), pod("a", "x")}, false},
		"a masked Secret": {manifest.Render{pod("a", "x"), secret}, manifest.Render{pod("b", "x"), secret}, false},
	} {
		if got := c.before.DiffersOnlyInImages(c.after); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
