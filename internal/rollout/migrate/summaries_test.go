package migrate

import (
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

func TestAChangeThatWasStoredWithoutAKey(t *testing.T) {
	commit := "abcdef0" + strings.Repeat("1", 33)
	keys := map[string]change.Key{
		"chart":   {Part: change.ChartVersion, Revision: "1.10.10"},
		"longer":  {Part: change.ChartVersion, Revision: "1.10.100"},
		"long":    {Part: change.ChartVersion, Revision: "1.4.0-main." + commit},
		"digest":  {Part: change.ChartVersion, Revision: "sha256:" + commit},
		"commit":  {Part: change.Commit, Revision: commit},
		"inline":  {Part: change.Inline},
		"whole":   change.Create(change.Inputs{}).Key(),
		"render":  change.Render("id", []manifest.Object{{Kind: "Secret"}}).Key(),
		"options": {Part: change.Options},
		"fixed":   {Part: change.FixedSettings},
	}
	for summary, want := range map[string]string{
		"chart 1.0.0 -> 1.10.10":                         "chart",
		"chart 1.0.0 -> 1.10.10, values (a)":             "chart",
		"chart 1.4.0-m -> 1.4.0-m":                       "long",
		"chart 1111111 -> abcdef0":                       "digest",
		"values 1111111 -> abcdef0":                      "commit",
		"image 1111111 -> abcdef0 in dev.yaml, a.yaml":   "commit",
		"image and values at abcdef0 in dev.yaml":        "commit",
		"manifests 1111111 -> 2222222":                   "",
		"image 1111111 -> abcdef0":                       "inline",
		"image unset -> abcdef0, values (replicas)":      "inline",
		"values (replicas)":                              "inline",
		"create":                                         "whole",
		"source path dev -> abcdef0":                     "whole",
		"render (Secret a)":                              "render",
		"syncOptions (Prune=true)":                       "options",
		"managedNamespaceMetadata, ignoreDifferences ()": "fixed",
	} {
		for name, key := range keys {
			if got := readKeyless(summary).MayBe(key); got != (name == want) {
				t.Errorf("that %q may be the key %s is %t", summary, name, got)
			}
		}
	}
}
