package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// chartClass rolls charts out, holds all else, and soon calls Degraded a failure.
func chartClass() string {
	return withGrace(class("charts", "create, chart_version", "hold", ""), "5s")
}

// chartStack has deployed 1.0.0 under chartClass.
func chartStack(t *testing.T, envs ...string) *stack {
	t.Helper()
	s := newStack(t, envs...)
	s.Rules = []string{chartClass()}
	s.deploy()
	return s
}

// rollOut upgrades, and waits until every Application is Healthy with the version.
func (s *stack) rollOut(version string) {
	s.t.Helper()
	s.upgrade(version)
	s.awaitRuns(version, "first", s.Envs...)
	s.awaitAll(status.UpToDate)
}

// rollBack rolls the whole set back, and waits until it runs 1.0.0.
func (s *stack) rollBack(flags ...string) {
	s.t.Helper()
	s.argosync(s.t, append([]string{"rollback", s.Name}, flags...)...)
	s.awaitRuns("1.0.0", "first", s.Envs...)
	s.awaitAll(status.RolledBack)
}

// failInDev upgrades to a chart whose pods never start in dev, and waits for that failure. The chart is sound elsewhere.
func (s *stack) failInDev(version string) {
	s.t.Helper()
	const stuckInDev = `{{ if hasSuffix "-dev" .Release.Name }}{{ $_ := set .Values "image" "stuck" }}{{ $_ := set .Values "progressDeadlineSeconds" 2 }}{{ end }}`
	chart := sandboxtest.Chart()
	chart["templates/app.yaml"] = stuckInDev + "\n" + chart["templates/app.yaml"]
	s.publish(version, chart)
	s.Version = version
	s.apply()
	s.awaitRuns(version, "first", "dev")
	s.await("dev", status.Unhealthy, "-> "+version)
}

// join adds a cluster to the set's generator.
func (s *stack) join(env string) {
	s.t.Helper()
	s.Envs = append(slices.Clone(s.Envs), env)
	s.apply()
}

// leave takes a cluster out of the set's generator.
func (s *stack) leave(env string) {
	s.t.Helper()
	s.drop(env)
	s.await(env, status.RemovalHeld)
	s.argosync(s.t, "release", s.app(env))
}

func (s *stack) isGone(env string) error {
	if s.application(env) != nil {
		return fmt.Errorf("%s still exists", env)
	}
	return nil
}

// awaitCompared waits until Argo CD has compared every Application with the revision.
func (s *stack) awaitCompared(revision string) {
	s.t.Helper()
	for _, env := range s.Envs {
		sandboxtest.Eventually(s.t, func() error {
			app := s.Application(s.t, s.app(env))
			return containsAll(sandboxtest.Field(app, "status", "sync", "revision")+sandboxtest.Field(app, "status", "sync", "revisions"), revision)
		})
	}
}

// push commits a file, and waits until Argo CD has compared every Application with that commit.
func (s *stack) push(path, text string) {
	s.t.Helper()
	commit := s.commit(path, text)
	for _, env := range s.Envs {
		s.notify(env)
	}
	s.awaitCompared(commit)
}

// keepsOut returns a check that, from now on, none of the Applications starts to run a chart version or a message.
func (s *stack) keepsOut(versionOrMessage string, envs ...string) func() error {
	before := len(s.timeline.everLive())
	return func() error {
		for _, live := range s.timeline.everLive()[before:] {
			if slices.Contains(envs, live.env) && slices.Contains([]string{live.version, live.message}, versionOrMessage) {
				return fmt.Errorf("%s has run %s %s", live.env, live.version, live.message)
			}
		}
		return nil
	}
}

// syncsNothing returns a check that no operation starts from now on.
func (s *stack) syncsNothing() func() error {
	before := len(s.timeline.matching())
	return func() error {
		if since := s.timeline.matching()[before:]; len(since) > 0 {
			return fmt.Errorf("%s was synced: %s %s", since[0].env, since[0].purpose, since[0].request)
		}
		return nil
	}
}

// awaitWhile waits for the goal, and fails the test as soon as the invariant is broken.
func (s *stack) awaitWhile(invariant, goal func() error) {
	s.t.Helper()
	sandboxtest.Eventually(s.t, func() error {
		s.t.Helper()
		must(s.t, invariant())
		return goal()
	})
}

// settles waits for a reason as await does. The invariant must hold until then, and for a while after.
func (s *stack) settles(invariant func() error, env string, reason status.Reason, parts ...string) {
	s.t.Helper()
	s.awaitWhile(invariant, func() error { return s.is(env, reason, parts...) })
	s.stays(invariant)
}

// deleteSlowly deletes an Application while a finalizer keeps one of its objects. It returns once the set has made it again.
func (s *stack) deleteSlowly(env string, invariant func() error) {
	s.t.Helper()
	name := s.Name + "-" + env
	uid := s.application(env).Text("metadata", "uid")
	s.edit(configMaps, s.Name, name, `{"metadata": {"finalizers": ["example.com/slow"]}}`)
	must(s.t, s.Dynamic().Resource(sandbox.Applications).Namespace(s.Namespace).Delete(s.t.Context(), name, metav1.DeleteOptions{}))
	s.awaitWhile(invariant, func() error {
		if s.field(configMaps, name, "metadata", "deletionTimestamp") == "" {
			return errors.New("the deletion has not begun")
		}
		return nil
	})
	s.stays(invariant)
	s.edit(configMaps, s.Name, name, `{"metadata": {"finalizers": null}}`)
	s.awaitWhile(invariant, func() error {
		if now := s.application(env).Text("metadata", "uid"); now == "" || now == uid {
			return fmt.Errorf("the set has not made %s again", env)
		}
		return nil
	})
}

// withSetting adds to a class a setting such as "onNewer: finish".
func withSetting(class, setting string) string {
	return strings.Replace(class, "onMixed:", setting+", onMixed:", 1)
}
