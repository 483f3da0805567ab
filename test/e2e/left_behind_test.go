package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func TestWaveGoesOnWithoutWhatItMayLeaveBehind(t *testing.T) {
	s := newStack(t, "dev1", "dev2", "dev3", "prod")
	s.SyncPolicy = "retry: {limit: 0}"
	s.Rules = []string{strings.Replace(class("all", "any", "hold", ""), "{env: dev}", "{env: dev}, maxFailures: 1", 1)}
	s.deploy()
	failIn := func(ids string) {
		s.Values = fmt.Sprintf(`message: first, hook: {image: 'migrate-{{if has .id (list %s)}}fail{{else}}ok{{end}}'}`, ids)
	}

	failIn(`"dev1"`)
	s.upgrade("1.1.0")
	s.awaitRuns("1.1.0", "first", "prod")
	s.await("dev1", status.SyncFailed, "left behind, within the max_failures of wave dev")
	awaitMetric(t, s.agent, "argosync_left_behind_applications", s.Name, " 1")
	must(t, containsAll(s.argosync(t, "status", s.Name), "1 failed, 1 left behind"))

	failIn(`"dev1" "dev2"`)
	s.upgrade("1.2.0")
	s.await("dev2", status.SyncFailed)
	s.await("prod", status.RolloutHalted)
	s.argosync(t, "skip", s.app("dev2"), "--reason", "being rebuilt")
	s.awaitRuns("1.2.0", "first", "dev3", "prod")
	s.await("dev2", status.SyncFailed, "skipped by", "being rebuilt")

	failIn(`"none"`)
	s.apply()
	s.awaitRuns("1.2.0", "first", s.Envs...)
	awaitMetric(t, s.agent, "argosync_left_behind_applications", s.Name, " 0")
	s.await("prod", status.UpToDate)
	if r := s.try(t, "skip", s.app("prod")); r.code != 1 || !strings.Contains(r.stderr, "nothing waits for it") {
		t.Errorf("a skip of one that is up to date gives %+v", r)
	}
}
