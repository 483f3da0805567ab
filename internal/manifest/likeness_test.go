package manifest_test

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
)

func TestWhatAnEqualRenderProves(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, data: {key: ++++++++}, metadata: {annotations: "
	for object, want := range map[string]manifest.Likeness{
		"{apiVersion: v1, kind: ConfigMap, data: {key: value}}":                 manifest.Equal,
		"{kind: Job, metadata: {annotations: {argocd.argoproj.io/hook: Sync}}}": manifest.Equal,
		"{apiVersion: v1, kind: Secret}":                                        manifest.Equal,
		secret + "{}}}":                                                         manifest.EqualButSecrets,
		secret + "{helm.sh/hook: crd-install}}}":                                manifest.EqualButSecrets,
		secret + "{argocd.argoproj.io/hook: PreSync}}}":                         manifest.Blind,
		secret + `{helm.sh/hook: "test, pre-upgrade"}}}`:                        manifest.Blind,
		secret + "{helm.sh/hook: test}}}":                                       manifest.Equal,
		secret + "{argocd.argoproj.io/hook: PostDelete}}}":                      manifest.Equal,
		secret + "{argocd.argoproj.io/hook: Skip, helm.sh/hook: pre-install}}}": manifest.Equal,
	} {
		if got := (manifest.Render{parse(t, object[1:len(object)-1])}).Synced().LikenessToItself(); got != want {
			t.Errorf("%s: got %q, want %q", object, got, want)
		}
	}
}
