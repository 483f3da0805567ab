package preview

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

var removalClaim = change.Claim{rule.ChangeRemove}

func (c unshipped) isRemoval() bool {
	return len(c.claims) == 1 && slices.Equal(c.claims[0], removalClaim)
}

// removalsHandedBack lists the Applications that Argo CD would delete at once if it got the set's removals back from the agent.
func removalsHandedBack(live, next document.Document, current, expected []document.Document) (releases []Release) {
	if policy.RemoverOf(live) != policy.RemoverAgent || policy.RemoverOf(next) != policy.RemoverArgoCD {
		return nil
	}
	isExpected := map[string]bool{}
	for _, application := range expected {
		isExpected[application.Name()] = true
	}
	for _, application := range current {
		isLeaving := status.IsLeaving(application) || expected != nil && !isExpected[application.Name()]
		if isLeaving && application.Get("metadata", "deletionTimestamp") == nil {
			releases = append(releases, Release{application.Name(), string(rule.ChangeRemove)})
		}
	}
	return releases
}

// freesConsentedRemoval reports whether an edit takes away what holds a removal that needs no class, as a drain or a release has consented.
func freesConsentedRemoval(before, after automation, application document.Document) bool {
	report, losesGuard := before.statusOf(application), dropsGuard(before.policy, after.policy)
	if report.Removal != nil && report.Removal.Released {
		return report.State == status.Held && losesGuard
	}
	return isDrained(application) && !after.policy.HoldsRemovals && (before.policy.HoldsRemovals || losesGuard)
}

// forecastRemovals is for the Applications that a set of some size no longer generates after a write.
func forecastRemovals(r *compile.Result, before, after automation, dropped map[string]document.Document, size int) (forecast []Consequence) {
	remover := policy.RemoverOf(r.Document)
	for name, application := range dropped {
		c := Consequence{Application: name, Effect: Removed, Outlook: Stays}
		switch remover {
		case policy.RemoverArgoCD:
			c.Effect, c.Outlook = Deleted, ""
		case policy.RemoverAgent:
			c.Wave, c.Outlook = waveOf(r.Rules.Waves(), application), after.outlookOfRemoval(before, application, len(dropped), size)
		case policy.RemoverNobody:
		}
		forecast = append(forecast, c)
	}
	return forecast
}

// allowForRenames hedges the outlooks where one Application is created and another removed with the same destination.
// Only the agent can tell whether the new one takes over objects, and what that would change.
func allowForRenames(forecast []Consequence, applications []document.Document) {
	type place struct {
		effect      Effect
		destination string
	}
	destinations, has := map[string]string{}, map[place]bool{}
	for _, application := range applications {
		destinations[application.Name()] = document.Digest(application.Canonical().Get("spec", "destination"))
	}
	for _, c := range forecast {
		has[place{c.Effect, destinations[c.Application]}] = true
	}
	for i, c := range forecast {
		switch at := destinations[c.Application]; {
		case !has[place{Created, at}] || !has[place{Removed, at}]:
		case c.Effect == Created && c.Outlook == WaitsForPerson:
			forecast[i].Outlook += ", unless it only takes over objects"
		case c.Effect == Created && c.Outlook != "":
			forecast[i].Outlook += ", unless it would change objects that it takes over"
		case c.Effect == Removed && c.Outlook != WaitsForPerson:
			forecast[i].Outlook += ", once the new one is up"
		}
	}
}

// outlookOfRemoval is for one of a number of removals. An approval in an earlier wave is taken to hold it, although that wave may have none.
func (a automation) outlookOfRemoval(before automation, application document.Document, count, size int) Outlook {
	class := a.policy.ClassFor(rule.ChangeRemove)
	report := before.statusOf(application)
	isReleased := status.IsLeaving(application) && report.Removal != nil && report.Removal.Released && report.State != status.Held
	isConsented := !a.policy.HoldsRemovals && isDrained(application)
	switch {
	case isReleased && !report.Removal.KeepsObjects:
		return GoesAsReleased + ", unless it comes to delete more"
	case isReleased, isConsented && len(a.policy.Guards) == 0:
		return GoesAsReleased
	case isConsented:
		return GoesAsReleased + ", unless a guard objects"
	case !classShips(class, application.TextMap("metadata", "labels")), count > class.LimitOfRemovals().Of(size):
		return WaitsForPerson
	case status.IsLeaving(application) && report.Reason == status.RemovalHeld && before.ships(application, removalClaim):
		return WaitsForPerson // It has left with too many others.
	case len(a.policy.Guards) > 0:
		return GoesUnlessGuarded
	}
	return GoesAfterGrace
}

// reportRemovals names what goes with each Application that the write drops, and refuses the write if the set is protected.
func (p Proposal) reportRemovals(forecast []Consequence, current []document.Document) (problems problem.List) {
	isDropped := map[string]bool{}
	for _, c := range forecast {
		isDropped[c.Application] = c.Effect == Deleted || c.Effect == Removed
	}
	set, remover := p.Result.Document, policy.RemoverOf(p.Result.Document)
	dropped := list.Where(current, func(application document.Document) bool { return isDropped[application.Name()] })
	if len(dropped) == 0 {
		return nil
	}
	// One that had left before is no fault of this write's, and must not keep a protected set from being edited.
	newly := list.Where(dropped, func(application document.Document) bool {
		return !status.IsLeaving(application) && MayRename(p.Live, set)
	})
	if p.DeletionProtection && len(newly) > 0 {
		return problem.Failure(problem.At("deletion_protection"), "Apply would delete Applications",
			"%s would no longer generate %s. Correct the generators or the template's name, or set deletion_protection = false.", set.Name(), strings.Join(document.Names(newly), ", "))
	}
	names := strings.Join(document.Names(dropped), ", ")
	switch remover {
	case policy.RemoverArgoCD:
		if len(dropped) > 1 && set.Text("spec", "strategy", "deletionOrder") == "Reverse" {
			problems.Warnf(p.At, "These deletions are not ordered",
				"Argo CD follows teardown = \"reverse\" only when the whole set is destroyed. It deletes %s in any order. "+
					"To have dependents go first, set enforcement = \"agent\".", problem.Enumerate(document.Names(dropped)))
		}
		problems.Warnf(p.At, "Applications of "+set.Name()+" are deleted", "%s no longer generates %s. %s%s", set.Name(), names, fateOfDeleted(set), ObjectsOf(dropped))
	case policy.RemoverAgent:
		problems.Warnf(p.At, "Applications of "+set.Name()+" are removed",
			"%s no longer generates %s. The agent deletes each once its rules or `argosync release` let it, with its objects, but for those that are taken over or marked to stay.%s",
			set.Name(), names, ObjectsOf(dropped))
	case policy.RemoverNobody:
		problems.Warnf(p.At, "Applications of "+set.Name()+" are left behind",
			"%s no longer generates %s, and its applicationsSync keeps Argo CD from deleting them. They stay until someone does.", set.Name(), names)
	}
	return problems
}

// ObjectsOf continues a message with a line for each of the first Applications whose objects would go with it.
func ObjectsOf(applications []document.Document) string {
	const shown = 10
	var lines []string
	for _, application := range applications {
		if report, _ := status.Of(application); status.IsLeaving(application) && report.Removal.KeepsObjects {
			continue
		}
		facts := observed.ApplicationOf(application)
		deletion := facts.DeletionOf(application)
		own := facts.OwnObjects(deletion)
		live := list.Without(own, facts.OutOfSync) // Argo CD 3 does not say which of those are missing.
		var parts []string
		if len(live) > 0 {
			parts = append(parts, "has "+facts.NameObjects(live))
		}
		if len(live) < len(own) {
			parts = append(parts, "may have "+facts.NameObjects(list.Without(own, live)))
		}
		if deletion.Cascades() && len(own) > 0 && len(lines) < shown {
			lines = append(lines, fmt.Sprintf("  %s %s", application.Name(), strings.Join(parts, "; it ")))
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return "\n\n" + strings.Join(lines, "\n")
}
