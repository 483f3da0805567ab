package operate

import (
	"fmt"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

func TestWhatRuns(t *testing.T) {
	failsAfter := func(results ...observed.Result) func(*decide.Member) {
		return func(m *decide.Member) {
			m.Desired.Sources[0].Revision = "1.1.0"
			m.Record.Attempt = record.Attempt{Key: "1", Outcome: record.Failed, Inputs: m.Desired}
			m.Operation = &observed.Operation{Key: "1", Phase: observed.Failed, Results: results}
		}
	}
	hook := observed.Result{Hook: true, Applied: true, Failed: true}
	for name, c := range map[string]struct {
		edit func(*decide.Member)
		want string
	}{
		"a hook that fails first": {failsAfter(hook), "1.0.0 false eu: web 1.0.0>1.1.0"},
		"a hook that fails last":  {failsAfter(observed.Result{Applied: true}, hook), "1.1.0 true eu: web 1.1.0>1.1.0"},
		"a held repository":       {func(m *decide.Member) { m.Desired.Sources[0].RepoURL = "https://mirror" }, "1.0.0 false eu: web >1.0.0 web 1.0.0>"},
		"a held cluster":          {func(m *decide.Member) { m.Desired.Destination.Name = "us" }, "1.0.0 false eu: web 1.0.0>1.0.0"},
		"a held chart before it": {func(m *decide.Member) {
			m.Desired.Sources = []change.Source{{Chart: "db", Revision: "9.0.0"}, webChart}
		}, "1.0.0 false eu: db >9.0.0 web 1.0.0>1.0.0"},
		"no sync yet": {func(m *decide.Member) { m.Record = record.Record{Syncs: record.Syncs{New: true}} }, " false eu: web >1.0.0"},
	} {
		m := settledAt("prod", webChart)
		m.Desired.Destination.Name, m.Record.Baseline.Destination.Name = "eu", "eu"
		c.edit(&m)
		running := runningOf(m)
		got := fmt.Sprintf("%s %t %s:", running.Version, running.Partly, running.Cluster)
		for _, source := range running.Sources {
			got += fmt.Sprintf(" %s %s>%s", source.Name, source.Runs, source.Desires)
		}
		if got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}
