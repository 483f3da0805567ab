package decide

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/bookkeeping"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// startGate is closed until it is known what a new Application starts on.
func startGate(_ *survey, a *app) *explain.Why { return a.start.Wait }

// verdictGate is closed to a change that has failed or was rejected, wherever and whenever that was.
func verdictGate(_ *survey, c claimed) *explain.Why {
	for _, stop := range c.change.Stops() {
		if !stop.Resembles || !isCuredAtCause(c, stop) {
			return explainStop(c.app, c.change, stop, status.RolloutHalted).Behind(observed.Name{}, status.NeedsPerson)
		}
	}
	return nil
}

func explainStop(a *app, c *pending.Item, stop pending.Stop, reason status.Reason) *explain.Why {
	subject := c.Summary
	if stop.Resembles {
		subject += " deploys the same as " + change.Short(stop.Key.Revision) + ", which"
	}
	return explain.Because(reason, "%s %s", subject, stop.Describe(stop.Cause)).
		WithNext(status.Run("argosync retry %s", a.target.Ref.Name).After("push a fix, or"))
}

// isRetriedAlone reports whether a person has let the Application try a change that others keep rolled back. Only verdicts stop it then.
func (c claimed) isRetriedAlone() bool {
	return len(c.Stops) > 0 && slices.ContainsFunc(c.Stops.On(c.change.Marks()), func(v *ledger.Verdict) bool {
		own := v.CauseOf(c.Name.Name)
		return own != nil && own.Retried
	})
}

// isCuredAtCause reports whether the commit is another change to the Application where the earlier one has failed,
// as with a fix in that one's own files.
func isCuredAtCause(c claimed, stop pending.Stop) bool {
	cause := c.target.Member(observed.Name{Namespace: c.Name.Namespace, Name: stop.Cause.Application})
	if cause == nil || cause == &c.Member || !cause.Compared || !cause.Syncs.RunsBaseline() || cause.Failure != nil {
		return false
	}
	isStopped := func(other *pending.Item) bool { // One that is held has not been compared with what was stopped.
		return other.IsCommit() && (other.IsUnjudged() || other.NeedsPerson() || other.IsRolledBack() || len(other.Stops()) > 0)
	}
	desired := c.Desired.Sources[c.change.Moves()[0].Position]
	return slices.Contains(cause.Desired.Marks(), desired.Mark()) && !cause.Plan.Has(isStopped)
}

// proofGate is closed while an earlier wave only seems to have passed a change: Applications have left it, or the set
// cannot update them. The wave must then have passed the change before, or have a member that has deployed it.
func proofGate(s *survey, c claimed) *explain.Why {
	if !c.class.HasWaves() || c.change.IsProven() || len(c.Ledger.Vacancies) == 0 && c.target.given.SetError() == "" {
		return nil
	}
	passed := c.Ledger.Passes[passKeyOf(c.app, c.change)]
	for i, wave := range c.class.Waves[:c.Wave()] {
		if doubt := doubtAbout(s, c, i); doubt != nil && !slices.Contains(passed, wave.Name) {
			return doubt
		}
	}
	return nil
}

func passKeyOf(a *app, c *pending.Item) string { return ledger.PassKey(a.Group, c.RolloutKey(), c.IDs) }

// doubtAbout says why the members of an earlier wave do not speak for it, or returns nil.
func doubtAbout(s *survey, c claimed, position int) *explain.Why {
	w, name := s.RolloutOf(&c.Member, c.class).Waves[position], c.class.Waves[position].Name
	// A wave that finishes revisions hands on only what a member has run.
	if c.change.IsOfWave() && len(w.Members) > 0 {
		return nil
	}
	if problem := c.target.given.SetError(); problem != "" && !w.HasHeardOf(c.change) {
		return explain.Because(status.EarlierWave, "waits for wave %s: the set may have failed to give it %s: %s", name, c.change.Summary, problem).
			Behind(observed.Name{}, status.NeedsPerson).Advising("correct the set")
	}
	vacancy := c.Ledger.VacancyOf(c.Group, name)
	if vacancy == nil || w.HasDeployed(c.change) {
		return nil
	}
	wait := explain.Because(status.EarlierWave, "waits for wave %s: %s left it at %s, and no Application there has passed %s",
		name, vacancy.Who(), record.FormatTime(vacancy.At), c.change.Summary).
		WithNext(status.Run("argosync skip %s --wave %s", c.target.Ref.Name, name).After("to go on without that,"))
	if len(w.Members) == 0 || slices.Contains(vacancy.Unproven, c.change.Key().Subject()) {
		return wait.Behind(observed.Name{}, status.NeedsPerson)
	}
	if end := vacancy.At.Add(bookkeeping.Doubt); c.Now.Before(end) {
		return wait.Noting("it goes on at " + record.FormatTime(end)).Needing(evidence.WakeAt(end))
	}
	return nil
}

// isPassedBy reports whether an earlier wave has members, and all that the gates ask of those holds for a change now.
func isPassedBy(s *survey, a *app, c *pending.Item, position int) bool {
	for _, class := range list.Where(c.Classes, (*rule.RolloutClass).HasWaves) {
		of, w := claimed{a, c, class}, s.RolloutOf(&a.Member, class).Waves[position]
		if len(w.Members) == 0 || c.IsProven() || c.Part == change.Content || s.Misplaced != nil {
			return false
		}
		if c.IsOfWave() && a.WhyRevisionWaits() != nil {
			return false
		} else if c.IsOfWave() {
			continue
		}
		if w.LaggingFor(c) != nil || haltOf(w, of, false) != nil || w.Unchecked != nil || w.AwaitSoak() != nil {
			return false
		}
		since, _ := evidenceWanted(s, of)
		if a.SetProvenAt() < since || w.Stalest.ProvenAt() < since || doubtAbout(s, of, position) != nil {
			return false
		}
	}
	return len(c.Stops()) == 0 && slices.ContainsFunc(c.Classes, (*rule.RolloutClass).HasWaves)
}
