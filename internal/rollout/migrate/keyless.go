package migrate

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// WithKeys migrates a record whose attempt an earlier release has stored without keys.
// It finds the attempt's changes again in the record's inputs. Pending approvals get their keys when they are next listed.
func WithKeys(r record.Record) record.Record {
	attempt := &r.Attempt
	lacksKey := func(c record.Change) bool { return c.Key == change.Key{} && c.Summary != "" }
	released := record.Change{Key: attempt.BypassedKey, Summary: attempt.Bypassed}
	if !lacksKey(released) && !slices.ContainsFunc(attempt.Changes, lacksKey) {
		return r
	}
	candidates := []change.Change{change.Create(attempt.Inputs), change.Render(attempt.Inputs.Render, nil)}
	for _, before := range []*change.Inputs{r.Baseline, r.Previous} {
		if before != nil {
			candidates = append(candidates, change.Diff(*before, attempt.Inputs, rule.DefaultImageKeys)...)
		}
	}
	attempt.Changes = slices.Clone(attempt.Changes)
	for i, c := range attempt.Changes {
		if lacksKey(c) {
			attempt.Changes[i].Key = keyAmong(candidates, c.Summary)
		}
	}
	if lacksKey(released) {
		attempt.BypassedKey = keyAmong(candidates, released.Summary)
	}
	return r
}

// keyAmong prefers a change that reads the same. An inspected commit does not, since its summary has its files.
func keyAmong(candidates []change.Change, summary string) change.Key {
	stored := readKeyless(summary)
	i := slices.IndexFunc(candidates, func(c change.Change) bool { return c.Summary == summary })
	if i < 0 {
		i = slices.IndexFunc(candidates, func(c change.Change) bool { return stored.MayBe(c.Key()) })
	}
	if i < 0 {
		return stored.Key()
	}
	return candidates[i].Key()
}
