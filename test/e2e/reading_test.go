package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/gittest"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// ownChart is a chart in the folder web whose one ConfigMap has the chart's version and a message.
func (s *stack) ownChart(version, message string) map[string]string {
	return map[string]string{
		"web/Chart.yaml": "{apiVersion: v2, name: web, version: " + version + "}",
		"web/templates/a.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}"},
  data: {chartVersion: "{{ .Chart.Version }}", message: {{ ` + message + ` | quote }} }}`,
	}
}

func (s *stack) useOwnChart(message, helm string) {
	s.MustCommit(s.t, s.Name, s.ownChart("1.0.0", message))
	s.Sources = fmt.Sprintf("source: {repoURL: %q, targetRevision: main, path: web, helm: {%s}}", s.RepoURL(s.Name), helm)
	s.Rules = []string{inspecting("create, chart_version", "")}
}

func TestAFileThatOnlyATplReadsStaysHeld(t *testing.T) {
	const message = `tpl (.Files.Get "outer.txt") . | trim`
	s := newStack(t, "dev")
	s.useOwnChart(message, "")
	s.MustCommit(t, s.Name, map[string]string{"web/outer.txt": `{{ .Files.Get "inner.txt" }}`, "web/inner.txt": "first"})
	s.deploy()
	s.commit("web/inner.txt", "held")
	s.MustCommit(t, s.Name, s.ownChart("1.1.0", message))
	s.notify("dev")
	s.await("dev", status.MixedChange, "web/inner.txt")
	must(t, s.runs("dev", "1.0.0", "first"))
}

func TestValuesThatASingleSourceNamesWithADollarStayHeld(t *testing.T) {
	s := newStack(t, "dev")
	s.useOwnChart(".Values.message", "valueFiles: [$values/x.yaml]")
	s.commit("x.yaml", "message: first")
	s.deploy()
	s.commit("x.yaml", "message: held")
	s.MustCommit(t, s.Name, s.ownChart("1.1.0", ".Values.message"))
	s.notify("dev")
	s.await("dev", status.ManualChange, "x.yaml")
	s.awaitRuns("1.1.0", "first", "dev")
}

func TestASplitKeepsWhatRepeatedValueFilesGave(t *testing.T) {
	s := newStack(t, "dev")
	s.useOwnChart(".Values.message", "valueFiles: [a.yaml, b.yaml, a.yaml]")
	s.MustCommit(t, s.Name, map[string]string{"web/a.yaml": "message: a", "web/b.yaml": "message: b"})
	s.deploy()
	winner := s.field(configMaps, s.Name+"-dev", "data", "message") // It depends on the release.
	s.commit("web/b.yaml", "message: held")
	s.MustCommit(t, s.Name, s.ownChart("1.1.0", ".Values.message"))
	s.notify("dev")
	s.awaitRuns("1.1.0", winner, "dev")
	s.await("dev", status.ManualChange, "web/b.yaml")
}

func TestOneRepositoryInTwoSpellingsMovesAsOne(t *testing.T) {
	s := newStack(t, "dev")
	s.useOwnChart(".Values.message", "")
	s.commit("x.yaml", "message: first")
	url := s.RepoURL(s.Name)
	s.Sources = fmt.Sprintf(`sources: [{repoURL: %q, targetRevision: main, path: web, helm: {valueFiles: [$values/x.yaml]}},
		{repoURL: %q, targetRevision: main, ref: values}]`, url, strings.TrimSuffix(url, ".git"))
	s.deploy()
	s.commit("x.yaml", "message: held")
	s.MustCommit(t, s.Name, s.ownChart("1.1.0", ".Values.message"))
	s.notify("dev")
	s.awaitRuns("1.1.0", "first", "dev")
	s.await("dev", status.ManualChange, "x.yaml")
}

// It is not parallel, because the setting holds for all of Argo CD.
func TestAFolderIsReadAsPlainManifestsWhereKustomizeIsOff(t *testing.T) {
	s := sharedWorld(t).stack(t, "dev")
	s.edit(configMaps, sandbox.Namespace, "argocd-cm", `{"data":{"kustomize.enable":"false"}}`)
	defer s.edit(configMaps, sandbox.Namespace, "argocd-cm", `{"data":{"kustomize.enable":null}}`)
	const configMap = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s-dev}, data: {chartVersion: none, message: %s}}"
	s.MustCommit(t, s.Name, map[string]string{"web/Kustomization": "resources: []", "web/unlisted.yaml": fmt.Sprintf(configMap, s.Name, "first")})
	s.Sources = fmt.Sprintf("source: {repoURL: %q, targetRevision: main, path: web}", s.RepoURL(s.Name))
	s.Rules = []string{inspecting("create, manifests", "")}
	s.deploy()
	s.commit("web/unlisted.yaml", fmt.Sprintf(configMap, s.Name, "second"))
	s.notify("dev")
	s.awaitRuns("none", "second", "dev")
}

// expectGuardedSplit deploys a chart with a claim, which the next version leaves out where the value drop is set.
func (s *stack) expectGuardedSplit() {
	s.t.Helper()
	s.SyncPolicy, s.Rules = "automated: {prune: true}", append(s.Rules, guardOf("hold: [{kind: PersistentVolumeClaim, actions: [delete]}]"))
	s.commit("web/values.yaml", "message: first")
	s.deploy() // Argo CD 2.14 does not say that an object with no health check is missing, so the claim cannot come with the create.
	s.commit("web/templates/data.yaml", volumeClaim)
	s.notify("dev")
	sandboxtest.Eventually(s.t, func() error { return s.hasClaim("dev") })
	s.await("dev", status.UpToDate)
	s.commit("web/values.yaml", "message: held")
	s.commit("web/templates/data.yaml", "{{ if not .Values.drop }}"+volumeClaim+"{{ end }}")
	s.notify("dev")
	s.await("dev", status.Guarded, "delete PersistentVolumeClaim")
	must(s.t, s.hasClaim("dev"))
}

func TestAGuardRendersASplitWithTheOverridesOfAnotherNamespace(t *testing.T) {
	s := newStack(t, "dev")
	s.Namespace = "team-" + s.Name
	s.CreateNamespace(t, s.Namespace)
	s.ownAgent("--watch-namespace=" + s.Namespace)
	s.useOwnChart(".Values.message", "")
	s.commit("web/.argocd-source-"+s.Namespace+"_"+s.Name+"-dev.yaml", "helm: {parameters: [{name: drop, value: 'true'}]}")
	s.expectGuardedSplit()
}

func TestAGuardRendersASplitOfAFolderWithLinks(t *testing.T) {
	s := newStack(t, "dev")
	s.useOwnChart(".Values.message", "valueFiles: [A.yaml]")
	repository := &gittest.Repository{Dir: s.git("rev-parse", "--absolute-git-dir")}
	repository.Rewind(s.git("rev-parse", "main"))
	_, err := repository.Commit(map[string]string{
		"web/A.yaml": gittest.Link + "../z/drop.yaml", "z/drop.yaml": "drop: true",
		"web/templates/more": gittest.Link + "../../z/templates", "z/templates/_none.tpl": "",
	})
	must(t, err)
	s.expectGuardedSplit()
}
