package preview

import (
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// among returns the automation with its approval rules read against all the Applications of its target.
func (a automation) among(applications, current []document.Document) automation {
	if a.policy != nil {
		a.approvals = approvalsOf(a.policy.Approvals, a.policy.Waves(), applications, current)
	}
	return a
}

// approvalsOf takes an Application's revisions from the current one of that name, if that has the same sources and Argo CD has resolved them.
func approvalsOf(rules []rule.Approval, waves []rule.Wave, applications, current []document.Document) rule.Approvals {
	return rule.ApprovalsOf(rules, func(wave string) []rule.Artifact {
		existing := map[string]document.Document{}
		for _, application := range current {
			existing[application.Name()] = application
		}
		var artifacts []rule.Artifact
		for _, application := range applications {
			if waveOf(waves, application) != wave {
				continue
			}
			artifacts = append(artifacts, writtenInputs(application).Artifacts()...)
			if now := existing[application.Name()]; now != nil && deploysTheSame(now, application) {
				artifacts = append(artifacts, observed.ApplicationOf(now).Desired.Artifacts()...)
			}
		}
		return artifacts
	})
}

// approving returns the automation as the changes meet it: a wave asks for no approval if the rules have one for all that are automatic.
func (a automation) approving(changes []change.Change) automation {
	if a.policy == nil || len(a.policy.Approvals) == 0 {
		return a
	}
	automatic := slices.DeleteFunc(slices.Clone(changes), a.isHeld)
	next := *a.policy
	next.Classes = slices.Clone(next.Classes)
	for i, class := range next.Classes {
		next.Classes[i] = approvedBy(a.approvals, class, automatic)
	}
	a.policy = &next
	return a
}

// approvedBy returns a class whose waves ask for no approval where the rules have one for each of some changes.
func approvedBy(approvals rule.Approvals, class rule.RolloutClass, changes []change.Change) rule.RolloutClass {
	class.Waves = slices.Clone(class.Waves)
	for i, wave := range class.Waves {
		lacksOne := func(c change.Change) bool { return approvals.Of(wave.Name, c.Brings()) == nil || isTag(c) }
		class.Waves[i].Approval = wave.Approval && (len(changes) == 0 || slices.ContainsFunc(changes, lacksOne))
	}
	return class
}

// isTag is true of an OCI artifact's revision that the agent will see as a digest.
func isTag(c change.Change) bool {
	return c.Part == change.ChartVersion && c.Moves()[0].Before.IsOCI() && !strings.HasPrefix(c.Revision(), "sha256:")
}

func (a automation) isHeld(c change.Change) bool {
	plan := pending.PlanOf(a.policy, policy.ModeOf(a.policy, false, false), change.Inputs{}, []change.Change{c})
	return plan.Has((*pending.Item).NeedsPerson)
}

// undeployed lists what leads from an Application's last sync to what it desires.
func (a automation) undeployed(application document.Document) []change.Change {
	return undeployedOf(observed.ApplicationOf(application), a.statusOf(application), a.imageKeys())
}

func undeployedOf(application *observed.Application, report status.Status, imageKeys []string) []change.Change {
	deployed := lastDeployed(application)
	if !application.Compared || deployed == nil {
		return nil
	}
	return slices.DeleteFunc(change.Diff(application.Desired.WithSources(deployed), application.Desired, imageKeys), func(c change.Change) bool {
		return c.Cosmetic || rendersTheSame(c, application.Desired, report.Unchanged)
	})
}

// edited lists what a write changes in an Application's sources, with each targetRevision taken as exact.
func (a automation) edited(now, next document.Document) []change.Change {
	return change.Diff(writtenInputs(now), writtenInputs(next), a.imageKeys())
}

// writtenInputs are the sources, the destination and the project of a spec, whose revisions Argo CD has yet to resolve.
func writtenInputs(application document.Document) change.Inputs {
	destination := application.Object("spec", "destination")
	inputs := change.Inputs{
		Project:     application.Text("spec", "project"),
		Destination: change.Destination{Server: destination.Text("server"), Name: destination.Text("name"), Namespace: destination.Text("namespace")},
	}
	for _, source := range application.Sources() {
		inputs.Sources = append(inputs.Sources, change.NewSource(source, source.Text("targetRevision")))
	}
	return inputs
}
