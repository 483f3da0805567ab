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
		secret + "{argocd.argoproj.io/hook: PostDelete}}}":                      manifest.Blind,
		secret + "{helm.sh/hook: 'test, pre-delete'}}}":                         manifest.Blind,
		secret + "{argocd.argoproj.io/hook: Skip, helm.sh/hook: pre-install}}}": manifest.Equal,
	} {
		if got := (manifest.Render{parse(t, object[1:len(object)-1])}).Deployed().LikenessToItself(); got != want {
			t.Errorf("%s: got %q, want %q", object, got, want)
		}
	}
}

func TestATakeoverCountsEachHookThatArgoCDRuns(t *testing.T) {
	for annotation, counts := range map[string]bool{
		"argocd.argoproj.io/hook: PreSync": true, "argocd.argoproj.io/hook: PostDelete": true, "helm.sh/hook: pre-delete": true,
		"helm.sh/hook: test": false, "argocd.argoproj.io/hook: Skip": false, "team: web": false,
	} {
		render := func(image string) manifest.Render {
			return manifest.Render{parse(t, "kind: Job, metadata: {name: job, annotations: {"+annotation+"}}, image: "+image)}
		}
		if changed, same := render("new").HooksUnlike(render("old"), nil), render("old").HooksUnlike(render("old"), nil); (len(changed) == 1) != counts || len(same) > 0 {
			t.Errorf("%s: a change gives %v, and none gives %v", annotation, changed, same)
		}
	}
}
