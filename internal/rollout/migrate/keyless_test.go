package migrate_test

import (
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/migrate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func TestAnAttemptWithoutKeysFindsItsChangesAgain(t *testing.T) {
	long := "1.4.0-main." + strings.Repeat("a", 40)
	inputs := func(version, commit, tag string) change.Inputs {
		return change.Inputs{Sources: []change.Source{
			{RepoURL: "https://charts", Chart: "web", Revision: version, Inline: `{"helm":{"valuesObject":{"image":{"tag":"` + tag + `"}}}}`},
			{RepoURL: "https://git/config", Ref: "values", Revision: strings.Repeat(commit, 40)},
		}}
	}
	before, after := inputs("1.0.0", "a", "aaaaaaa"), inputs(long, "b", "bbbbbbb")
	changes := change.Diff(before, after, rule.DefaultImageKeys)
	attempt := record.Attempt{Inputs: after, Bypassed: "values aaaaaaa -> bbbbbbb, values (a)", Changes: record.Changes{
		{Summary: "chart 1.0.0 -> 1.4.0-m"}, {Summary: "image aaaaaaa -> bbbbbbb"}, {Summary: "image aaaaaaa -> bbbbbbb in dev.yaml"},
	}}
	for name, stored := range map[string]record.Record{
		"running":  {Syncs: record.Syncs{Baseline: &before, Attempt: attempt}},
		"deployed": {Syncs: record.Syncs{Previous: &before, Baseline: &after, Attempt: attempt}},
	} {
		got := migrate.WithKeys(stored).Attempt
		for i, c := range changes {
			if got.Changes[i].Key != c.Key() {
				t.Errorf("%s: %s has the key %+v, want %+v", name, got.Changes[i].Summary, got.Changes[i].Key, c.Key())
			}
		}
		if got.BypassedKey != changes[2].Key() {
			t.Errorf("%s: what was released has the key %+v", name, got.BypassedKey)
		}
	}
	if got := migrate.WithKeys(record.Record{Syncs: record.Syncs{Attempt: attempt}}).Attempt.Changes[2].Key; got.Part != change.Commit || got.Revision != "bbbbbbb" {
		t.Errorf("with no earlier inputs the key is %+v", got)
	}
}
