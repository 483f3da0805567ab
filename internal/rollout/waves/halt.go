package waves

import (
	"cmp"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// halt is one Application's stop to the rollout of one class.
type halt struct {
	class *rule.RolloutClass
	why   *explain.Why
	// artifacts are the charts and commits that it has failed with, or that were rolled back.
	artifacts []string
	// whole is false once the class has something newer for the Application. Only those artifacts are then stopped.
	whole bool
}

func (m *Member) halts() []halt {
	if m.Unreadable {
		return nil
	}
	var halts []halt
	for _, class := range m.BlamedClasses() {
		var artifacts []string
		for _, source := range m.Syncs.Attempt.Inputs.Sources {
			artifacts = append(artifacts, source.Artifact())
		}
		hasNewer := m.Plan.Has(func(c *pending.Item) bool { return c.IsAutomatic() && c.IsOf(class) && m.IsUntried(c) })
		halts = append(halts, halt{class, m.explainBlame(), artifacts, !hasNewer})
	}
	for _, c := range m.Plan.Where((*pending.Item).IsRolledBack) {
		why := explain.Because(status.RolloutHalted, "halted by %s, which was rolled back", m.ShortName()).
			WithNext(m.HowToEndRollback()).Behind(m.Name, status.NeedsSync)
		for _, class := range c.Classes {
			halts = append(halts, halt{class, why, []string{c.Artifact()}, true})
		}
	}
	return halts
}

// explainBlame tells the others why a class that is blamed here goes no further.
func (m *Member) explainBlame() *explain.Why {
	if m.Failure == nil {
		return explain.Because(status.AwaitingRecovery, "waits for %s: %s", m.ShortName(), m.DescribeGrace()).Behind(m.Name, status.NeedsHealth)
	}
	return explain.Because(status.RolloutHalted, "halted by %s: %s", m.ShortName(), m.Failure.Message).
		WithNext(m.Failure.Next).Behind(m.Name, status.NeedsHealth)
}

// note keeps the first halt of each kind. A failure replaces an Application that may still recover.
func (w *Wave) note(h halt) {
	isGraver := w.Halt == nil || w.Halt.Reason == status.AwaitingRecovery && h.why.Reason != w.Halt.Reason
	if h.whole && isGraver {
		w.Halt = h.why
	}
	for _, artifact := range h.artifacts {
		if artifact != "" {
			w.FailedWith[artifact] = cmp.Or(w.FailedWith[artifact], h.why)
		}
	}
}
