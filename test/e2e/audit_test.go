package e2e

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// pastRollout is a part of what `history -o json` prints.
type pastRollout struct {
	Outcome string
	EndedAt time.Time
	Entries []struct{ Kind string }
}

// rollouts lists the set's rollouts, newest first.
func (s *stack) rollouts(flags ...string) []pastRollout {
	s.t.Helper()
	var report struct{ Rollouts []pastRollout }
	must(s.t, json.Unmarshal([]byte(s.argosync(s.t, append([]string{"history", s.Name, "-o", "json"}, flags...)...)), &report))
	return report.Rollouts
}

// latestKinds lists the entries of the newest rollout, oldest first.
func (s *stack) latestKinds() (kinds []string) {
	s.t.Helper()
	for _, entry := range s.rollouts()[0].Entries {
		kinds = append(kinds, entry.Kind)
	}
	return kinds
}

// awaitOutcomes waits until the set has had exactly these rollouts, newest first.
func (s *stack) awaitOutcomes(want ...string) {
	s.t.Helper()
	sandboxtest.Eventually(s.t, func() error {
		if got := s.rollouts(); !slices.EqualFunc(got, want, func(r pastRollout, outcome string) bool { return r.Outcome == outcome }) {
			return fmt.Errorf("the rollouts are %+v, want %q", got, want)
		}
		return nil
	})
}

// expectRows checks that `history -o csv` has a header and then exactly these rows, in any order. Each is given by parts of its cells.
func (s *stack) expectRows(flags []string, want ...[]string) {
	s.t.Helper()
	printed := s.argosync(s.t, append([]string{"history", s.Name, "-o", "csv"}, flags...)...)
	rows, err := csv.NewReader(strings.NewReader(printed)).ReadAll()
	if must(s.t, err); len(rows) != len(want)+1 {
		s.t.Fatalf("with %q, want a header and %d rows:\n%s", flags, len(want), printed)
	}
	for _, parts := range want {
		if !slices.ContainsFunc(rows[1:], func(row []string) bool { return containsAll(strings.Join(row, "\t"), parts...) == nil }) {
			s.t.Errorf("with %q, no row has %q:\n%s", flags, parts, printed)
		}
	}
	for _, cell := range slices.Concat(rows...) {
		if strings.IndexAny(cell, "=+-@") == 0 {
			s.t.Errorf("a spreadsheet would take %q for a formula", cell)
		}
	}
}

func TestHistoryByClusterAndTimeAsCSV(t *testing.T) {
	t.Parallel()
	w := sharedWorld(t)
	remote := w.NewCluster(t).Name
	s := w.stack(t, "dev", "prod")
	s.Destination = `name: '{{if eq .id "prod"}}` + remote + `{{else}}in-cluster{{end}}'`
	s.SyncPolicy, s.Rules = "syncOptions: [CreateNamespace=true]", []string{chartClass()}
	s.deploy()
	s.awaitOutcomes("Finished")
	// Times may be stored in whole seconds.
	between := s.rollouts()[0].EndedAt.Truncate(time.Second).Add(time.Second)
	sandboxtest.Eventually(t, func() error {
		if time.Now().Before(between) {
			return fmt.Errorf("it is not %s yet", between)
		}
		return nil
	})

	const formula = `=SUM(1,2)&"x"`
	s.Rules = []string{class("charts", "create, chart_version", "hold", "approval: true")}
	s.upgrade("1.1.0")
	s.await("prod", status.AwaitingApproval)
	s.argosync(t, "approve", s.Name, "--wave", "prod", "--reason", formula)
	s.awaitOutcomes("Finished", "Finished")

	dev, prod := s.Name+"-dev", s.Name+"-prod"
	devCreated, devUpgraded := []string{dev, "in-cluster", "create"}, []string{dev, "in-cluster", "1.1.0"}
	prodCreated, prodUpgraded := []string{prod, remote, "create"}, []string{prod, remote, "1.1.0", formula}
	s.expectRows(nil, devCreated, devUpgraded, prodCreated, prodUpgraded)
	s.expectRows([]string{"--cluster", remote}, prodCreated, prodUpgraded)
	s.expectRows([]string{"--since", between.Format(time.RFC3339)}, devUpgraded, prodUpgraded)
	s.expectRows([]string{"--since", "24h", "--cluster", "in-cluster"}, devCreated, devUpgraded)
	s.expectExit(0, "the name or the URL", "history", s.Name, "--cluster", "unknown")
	for since, want := range map[string]int{between.Format(time.RFC3339): 1, between.AddDate(0, 0, -2).Format(time.DateOnly): 2} {
		if got := s.rollouts("--since", since); len(got) != want {
			t.Errorf("since %s, want %d rollouts, got %+v", since, want, got)
		}
	}
	s.expectExit(2, "--since", "history", s.Name, "--since", "yesterday")
}
