package preview

import (
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// ReportGates warns when a write takes away a check or a freeze, or divides the groups further, while changes are pending.
// Those waits end without a person, so ending them early needs no release_held.
func (p Proposal) ReportGates(current []document.Document) problem.List {
	before, after := automationsOf(p.Live, p.Result.Document)
	if before.starter != policy.StarterAgent || before.policy == nil {
		return nil
	}
	var waiting []string
	for _, application := range current {
		if len(before.statusOf(application).Pending) > 0 {
			waiting = append(waiting, application.Name())
		}
	}
	next := &policy.Policy{}
	if after.starter == policy.StarterAgent && after.policy != nil {
		next = after.policy
	}
	var problems problem.List
	lost := slices.Concat(lostChecks(before.policy, next), lostFreezes(before.policy, next))
	if slices.ContainsFunc(next.GroupBy(), func(key string) bool { return !slices.Contains(before.policy.GroupBy(), key) }) {
		lost = append(lost, "the wait for other groups")
	}
	if len(lost) > 0 && len(waiting) > 0 {
		problems.Warnf(problem.At("rules"), "Pending changes of "+p.Live.Name()+" may ship sooner",
			"This edit removes or changes %s. Changes are pending for %s, and one that waits only for that may go on at once.", problem.Enumerate(lost), problem.Enumerate(waiting))
	}
	return problems
}

func lostChecks(before, after *policy.Policy) []string {
	var lost []string
	for _, class := range before.Classes {
		for _, wave := range class.Waves {
			for _, name := range wave.Checks {
				if !namesCheck(after, class.Name, wave.Name, name) || !document.Equal(before.Check(name), after.Check(name)) {
					lost = append(lost, fmt.Sprintf("check %q of wave %q", name, wave.Name))
				}
			}
		}
	}
	slices.Sort(lost)
	return slices.Compact(lost)
}

func namesCheck(p *policy.Policy, class, wave, check string) bool {
	return slices.ContainsFunc(p.Classes, func(c rule.RolloutClass) bool {
		return c.Name == class && slices.ContainsFunc(c.Waves, func(w rule.Wave) bool { return w.Name == wave && slices.Contains(w.Checks, check) })
	})
}

func lostFreezes(before, after *policy.Policy) []string {
	var lost []string
	for _, freeze := range before.Freezes {
		keeps := func(next rule.Freeze) bool {
			keepsWaves := len(next.Waves) == 0 || len(freeze.Waves) > 0 && !slices.ContainsFunc(freeze.Waves, func(wave string) bool { return !next.Covers(wave) })
			return keepsWaves && !next.From.Value().After(freeze.From.Value()) && !next.Until.Value().Before(freeze.Until.Value())
		}
		if !slices.ContainsFunc(after.Freezes, keeps) {
			lost = append(lost, fmt.Sprintf("freeze %q", freeze.Name))
		}
	}
	return lost
}

// freezesOf qualifies a forecast, which has no clock and so says "syncs" during a freeze too.
func (p Proposal) freezesOf(forecast []Consequence) (text string) {
	for _, freeze := range p.Result.Rules.Freezes {
		maySync := func(c Consequence) bool {
			return c.Outlook != "" && c.Outlook != WaitsForPerson && freeze.Covers(c.Wave)
		}
		if p.Result.Starter == policy.StarterAgent && slices.ContainsFunc(forecast, maySync) {
			text += fmt.Sprintf("\n\nFrom %s until %s, freeze %q delays the syncs in its waves.", freeze.From, freeze.Until, freeze.Name)
		}
	}
	return text
}
