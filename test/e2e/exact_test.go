package e2e

import (
	"errors"
	"fmt"
	"regexp"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

var printedID = regexp.MustCompile(`pass --change (\w+)`)

// awaitNewID waits until a dry run prints another ID than the one given.
func (s *stack) awaitNewID(earlier string, args ...string) (id string) {
	s.t.Helper()
	sandboxtest.Eventually(s.t, func() error {
		r := run(s.t, s.command(s.t.Context(), append(args, "--dry-run")...))
		found := printedID.FindStringSubmatch(r.stdout)
		if found == nil || found[1] == earlier {
			return fmt.Errorf("there is no new ID: %+v", r)
		}
		id = found[1]
		return nil
	})
	return id
}

func TestAnIDLetsThroughNoNewerEditThatReadsTheSame(t *testing.T) {
	s := newStack(t, "prod")
	s.Rules = []string{class("all", "create, chart_version", "hold", "")}
	s.deploy()
	s.Rules[0] = class("all", "create, chart_version", "hold", "approval: true")
	release, approve := []string{"release", s.Name}, []string{"approve", s.Name, "--wave", "prod"}
	edit := func(message string) {
		s.Values = "message: " + message
		s.apply()
	}

	edit("second")
	seen := s.awaitNewID("", release...)
	edit("third")
	current := s.awaitNewID(seen, release...)
	s.expectExit(1, "nothing was released", append(release, "--change", seen)...)
	s.argosync(t, append(release, "--change", current)...)

	seen = s.awaitNewID("", approve...)
	s.Rules[0] = class("all", "any", "hold", "approval: true")
	s.apply()
	seen = s.awaitNewID(seen, approve...)
	edit("fourth")
	current = s.awaitNewID(seen, approve...)
	s.expectExit(1, "a newer edit could also read", append(approve, "--change", "values (message)")...)
	s.expectExit(1, "nothing was approved", append(approve, "--change", seen)...)
	sandboxtest.Eventually(t, func() error {
		return errors.Join(s.is("prod", status.AwaitingApproval), s.runs("prod", "1.0.0", "first"))
	})
	s.argosync(t, append(approve, "--change", current)...)
	s.awaitRuns("1.0.0", "fourth", "prod")
}
