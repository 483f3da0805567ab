package preview

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Fate is what becomes of a revision in one Application.
type Fate string

// The fates.
const (
	NoChange Fate = "NoChange"
	// Automatic syncs once the earlier waves are through.
	Automatic Fate = "Automatic"
	// BehindPerson is Automatic once a person has let the change through an earlier wave.
	BehindPerson  Fate = "BehindPerson"
	NeedsApproval Fate = "NeedsApproval"
	// PartlyHeld ships its automatic files, and holds the others.
	PartlyHeld Fate = "PartlyHeld"
	Held       Fate = "Held"
	Unknown    Fate = "Unknown"
)

func (f Fate) needsPerson() bool { return f != NoChange && f != Automatic && f != Unknown }

// Subject is an Application whose syncs the agent starts, with the status that the agent has written to it.
type Subject struct {
	Application *observed.Application
	Policy      *policy.Policy
	Approvals   rule.Approvals
}

func (a automation) subjectOf(application document.Document) Subject {
	return Subject{observed.ApplicationOf(application), a.policy, a.approvals}
}

// report may be out of date, since a held change that it lists must not be overlooked.
func (s Subject) report() status.Status {
	report, _ := status.Parse(s.Application.StatusText)
	return report
}

// planWith returns the plan that the agent will have once some changes of revision are desired, and those changes in it.
// Beside them it has what is pending now and stays so: as the agent has judged it, or else by the policy alone.
func (s Subject) planWith(changes []change.Change) (_ pending.Plan, proposed pending.Items) {
	report, p := s.report(), pending.WithReleaseClasses(s.Policy)
	undeployed := undeployedOf(s.Application, report, p.ImageKeys())
	newer := slices.Clone(changes)
	for _, c := range undeployed {
		isJudged := slices.ContainsFunc(report.Pending, func(shown status.PendingChange) bool { return shown.Key == c.Key() })
		// History shows the files that a split has pinned as inline settings. Only the agent can tell those from real ones.
		mayBeSplit := c.Part == change.Inline && (c.Moves()[0].Before.HadPinnedValues() || p.Inspects() && report.Version != 0)
		if !isJudged && !mayBeSplit && !replaces(changes, c.Key()) {
			newer = append(newer, c)
		}
	}
	plan := pending.PlanOf(p, policy.ModeOf(p, false, false), s.Application.Desired, newer)
	for _, shown := range report.Pending {
		if replaces(newer, shown.Key) {
			continue
		}
		var known *change.Change
		if i := slices.IndexFunc(undeployed, shown.Is); i >= 0 {
			known = &undeployed[i]
		}
		plan = plan.WithShown(shown, known)
	}
	return plan, plan.Items()[:len(changes)]
}

// replaces reports whether one of the changes is to the same input as another change.
func replaces(changes []change.Change, other change.Key) bool {
	return slices.ContainsFunc(changes, func(c change.Change) bool { return c.Part == other.Part && c.Key().Origin == other.Origin })
}

// FateOf says what becomes of some changes of revision, as far as that depends on the rules and on what is pending now.
// An inspected commit is given as its parts. isGuarded is true if a guard objects to a sync of all the changes.
func (s Subject) FateOf(changes []change.Change, isGuarded bool) (_ Fate, because string) {
	plan, proposed := s.planWith(changes)
	automatic, report := proposed.Where((*pending.Item).IsAutomatic), s.report()
	place := s.Policy.Placer().Place(s.Application.Labels)
	isPartlyHeld := len(automatic) < len(proposed)
	shippable, _ := plan.Shippable()
	switch isLeftOut := len(list.Without(automatic, shippable)) > 0; {
	case isPartlyHeld && awaitsOnlyCreation(report):
		return Unknown, "it ships with the first sync, unless the Application was deleted and is being made again"
	case len(automatic) == 0:
		return Held, "no automatic class covers it"
	case s.Policy.Observe:
		return Held, "the agent only observes"
	case len(place.Waves) != 1:
		return Held, "it is not in exactly one wave"
	case isLeftOut:
		return Held, whyLeftOut(&plan, proposed)
	case isGuarded && !isPartlyHeld:
		return Held, "a guard objects"
	}
	if because := cmp.Or(s.whyStopped(&plan, automatic, report), s.whyGuarded(&plan, shippable, report)); because != "" {
		return Held, because
	}
	if fate, because := fateBeside(list.Without(shippable, proposed), changes, report); fate != "" {
		return fate, because
	}
	switch need := s.needOf(automatic, shippable, place); {
	case need == policy.NeedsSync:
		return Held, "the wave has max_update 0"
	case report.Paused:
		return Held, "it is paused"
	case need == policy.NeedsApproval:
		return NeedsApproval, ""
	case isPartlyHeld:
		return PartlyHeld, ""
	case need == policy.NeedsEarlierWave:
		return BehindPerson, ""
	}
	return Automatic, ""
}

// awaitsOnlyCreation is true before an automatic first sync. That deploys all that is desired, unless the agent's record
// has what an earlier Application of the name ran.
func awaitsOnlyCreation(report status.Status) bool {
	return len(report.Pending) == 1 && report.Pending[0].Key == change.CreateKey && !report.Pending[0].Held
}

func whyLeftOut(plan *pending.Plan, proposed pending.Items) string {
	beside := list.Without(plan.Where((*pending.Item).BlocksAutomatic), proposed)
	if proposed.Has((*pending.Item).NeedsPerson) && !beside.BringAll() {
		return "it has automatic and held files, and is not split"
	}
	return "it comes with " + beside.Summary() + ", which is held"
}

// whyStopped says what in the Application's present status keeps automatic changes from shipping, or returns "".
func (s Subject) whyStopped(plan *pending.Plan, automatic pending.Items, report status.Status) string {
	isStopped := func(shown status.PendingChange) bool {
		isProposed := automatic.Has(func(c *pending.Item) bool { return shown.Is(c.Change) })
		return isProposed && (shown.Held || report.State == status.Failed || report.Reason == status.RolloutHalted)
	}
	isHalted := func(class *rule.RolloutClass) bool {
		return class.HasWaves() && plan.Has(func(c *pending.Item) bool { return c.IsRolledBack() && c.IsOf(class) })
	}
	switch {
	case slices.ContainsFunc(report.Pending, isStopped):
		return "it is pending already, with the reason " + string(report.Reason)
	case slices.ContainsFunc(automatic.Classes(), isHalted):
		return "a rollback has halted its class"
	case report.Reason.HoldsEveryChange():
		return "nothing ships under the reason " + string(report.Reason)
	}
	return ""
}

// whyGuarded says why the guards cannot judge a sync of the shippable changes, and so hold it, or returns "".
func (s Subject) whyGuarded(plan *pending.Plan, shippable pending.Items, report status.Status) string {
	// The Argo CD API renders only the inline settings of the spec. A split of files can be uploaded, but only for one source.
	hasSeveralSources := len(s.Application.Desired.Sources) > 1
	pinnedInline := list.Without(plan.Items(), shippable).Where(func(c *pending.Item) bool {
		return c.Part == change.Inline || c.HasOverlay() && hasSeveralSources
	})
	switch {
	case len(s.Policy.Guards) == 0:
	case report.Faults.NoAccount:
		return "a guard cannot judge it, because the agent has no Argo CD account"
	case len(pinnedInline) > 0:
		return "a guard cannot judge it without " + pinnedInline.Summary() + ", which is held"
	}
	return ""
}

// fateBeside is for a sync that the agent holds for what it renders, and that would have the proposed changes beside
// others. The cause may be a change that they replace. It returns "" where there is no such sync.
func fateBeside(beside pending.Items, changes []change.Change, report status.Status) (_ Fate, because string) {
	cause := map[status.Reason]string{status.Guarded: "a guard holds", status.WouldPruneEverything: "renders no objects"}[report.Reason]
	switch {
	case len(beside) == 0 || cause == "":
		return "", ""
	case slices.ContainsFunc(report.Pending, func(shown status.PendingChange) bool { return replaces(changes, shown.Key) }):
		return Unknown, "it comes with " + beside.Summary() + ", and replaces a part of a sync that " + cause
	}
	return Held, "it comes with " + beside.Summary() + ", which " + cause
}

// needOf says what a person must do before some automatic changes ship. That is more than they need themselves where
// they cannot go ahead of another shippable change.
func (s Subject) needOf(automatic, shippable pending.Items, place policy.Place) policy.Need {
	ownNeed := func(c *pending.Item) (need policy.Need) {
		for _, class := range c.Classes {
			need = max(need, policy.NeedOf(new(approvedBy(s.Approvals, *class, []change.Change{c.Change})), place.Wave()))
		}
		return need
	}
	for granted := policy.NeedsNobody; granted < policy.NeedsSync; granted++ {
		if open := shippable.Open(func(c *pending.Item) bool { return ownNeed(c) > granted }); len(list.Without(automatic, open)) == 0 {
			return granted
		}
	}
	return policy.NeedsSync
}
