package e2e

import (
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

var claims = corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims")

// It stays Pending, as the sandbox has no storage.
const volumeClaim = `{apiVersion: v1, kind: PersistentVolumeClaim,
  metadata: {name: "{{ .Release.Name }}-data", annotations: {argocd.argoproj.io/ignore-healthcheck: "true"}},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}`

func guardOf(spec string) string { return ruleOf("ChangeGuard", "data", spec) }

func (s *stack) hasClaim(env string) error {
	if claim := s.Get(s.t, claims, s.Name+"/"+s.Name+"-"+env+"-data"); claim == nil || claim.GetDeletionTimestamp() != nil {
		return fmt.Errorf("the claim of %s is deleted", env)
	}
	return nil
}

func TestAGuardHoldsADeletionUntilAPersonSyncs(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.SyncPolicy = "automated: {prune: true}"
	s.Rules = []string{class("all", "any", "hold", ""), guardOf("hold: [{kind: PersistentVolumeClaim, actions: [delete, update]}]")}
	s.publish("1.0.1", chartWith("data.yaml", volumeClaim))
	s.publish("1.0.2", chartWith("data.yaml", volumeClaim))
	s.deploy() // Argo CD 2.14 does not say that an object with no health check is missing, so the claim cannot come with the create.
	s.Version = "1.0.1"
	s.apply()
	s.awaitRuns("1.0.1", "first", s.Envs...)
	s.awaitAll(status.UpToDate)
	s.Version, s.Values = "1.0.2", "message: second" // Neither touches the claim.
	s.apply()
	s.awaitRuns("1.0.2", "second", s.Envs...)

	s.upgrade("1.1.0")
	s.await("dev", status.Guarded, `guard "data"`, "delete PersistentVolumeClaim "+s.Name+"/"+s.Name+"-dev-data", "argosync release")
	s.await("prod", status.EarlierWave)
	s.stays(func() error { return errors.Join(s.hasClaim("dev"), s.runs("dev", "1.0.2", "second")) })
	s.Sync(t, s.app("dev"))
	s.awaitRuns("1.1.0", "second", "dev")
	sandboxtest.Eventually(t, func() error {
		if s.hasClaim("dev") == nil {
			return errors.New("the person's sync has not deleted the claim")
		}
		return nil
	})
	// No controller of the sandbox lets a claim go, and Argo CD 2.14 is Progressing until one does.
	s.edit(claims, s.Name, s.Name+"-dev-data", `{"metadata": {"finalizers": null}}`)
	s.await("prod", status.Guarded, "-prod-data")
	must(t, s.hasClaim("prod"))

	must(t, containsAll(s.argosync(t, "release", s.Name), `overrules: guard "data"`))
	s.awaitRuns("1.1.0", "second", "prod")
}

func TestAGuardJudgesASplitAndNotWhatIsHeld(t *testing.T) {
	s := newStack(t, "dev")
	optional := chartWith("extra.yaml", `{{ if .Values.extra }}{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}-extra"}}{{ end }}`)
	s.publish("1.0.1", optional)
	s.publish("1.0.2", optional)
	s.useUmbrella("")
	s.commit("web/values.yaml", "app: {message: first, extra: true}")
	s.depend("1.0.1")
	s.SyncPolicy, s.Rules = "automated: {prune: true}", append(s.Rules, guardOf("maxDeletions: 0"))
	s.deploy()

	s.commit("web/values.yaml", "app: {message: held, extra: false}")
	s.depend("1.0.2")
	s.notify("dev")
	s.awaitRuns("1.0.2", "first", "dev")
	s.bump("1.1.0")
	s.notify("dev")
	s.await("dev", status.Guarded, "max_deletions 0", "delete ConfigMap "+s.Name+"/"+s.Name+"-dev-extra")
	must(t, s.runs("dev", "1.0.2", "first"))
}

func TestAGuardHoldsWhatItCannotRender(t *testing.T) {
	s := newStack(t, "dev")
	s.Rules = []string{class("charts", "create, chart_version", "split", ""), guardOf("maxDeletions: 5")}
	s.deploy()
	s.Values = "message: held"
	s.upgrade("1.1.0")
	s.await("dev", status.Guarded, "cannot get the render", "inline settings that are pinned")
	s.stays(func() error { return s.runs("dev", "1.0.0", "first") })
}
