package snapshot

import (
	"slices"
	"strconv"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// Hazard is what would go wrong if a drifted object were applied again as it was deployed.
type Hazard int

// The hazards.
const (
	NoHazard Hazard = iota
	// Recreates: Argo CD would delete the object, and create it again.
	Recreates
	// Cascades: a controller would delete the object or others because of the fields that are put back.
	Cascades
	// RunsAgain: the object is gone, and to create it is to run it.
	RunsAgain
	// KeepsList: Argo CD would leave the edited list as it is, or fail, because a field of its items is ignored.
	KeepsList
)

// runsOnce has the kinds that do their work when they are created, by API group.
var runsOnce = map[string][]string{
	"": {"Pod"}, "batch": {"Job"}, "argoproj.io": {"Workflow"}, "tekton.dev": {"PipelineRun", "TaskRun"}, "velero.io": {"Backup", "Restore"},
}

// hazardOf judges the repair of an object's edits, with the sync options of the deployment.
func hazardOf(r resource, applied document.Document, edits []manifest.Field, options []string) Hazard {
	if r.IsSecret() { // Its repair applies the render, and only that has masks to compare.
		applied = r.Desired
	}
	switch {
	case r.Live == nil && slices.Contains(runsOnce[r.Group], r.Kind):
		return RunsAgain
	case r.Live == nil && r.IsStatefulSet() && manifest.DeletesClaims(applied, "whenScaled"): // It may have had more replicas.
		return Cascades
	case r.Live == nil:
		return NoHazard
	case manifest.Recreates(applied, r.Live, options):
		return Recreates
	case len(manifest.ClaimsScaledAway(applied, r.Live, options)) > 0 || manifest.InvitesDeletion(applied, r.Live) || slices.ContainsFunc(edits, r.choosesApplications):
		return Cascades
	case !r.IsBuiltIn() && slices.ContainsFunc(edits, r.isInPartlyIgnoredList):
		return KeepsList
	}
	return NoHazard
}

// choosesApplications reports whether the field is one by which an ApplicationSet keeps or deletes Applications.
func (r resource) choosesApplications(field manifest.Field) bool {
	isUnder := func(pointer string) bool { return strings.HasPrefix(field.Pointer+"/", pointer+"/") }
	return r.Group == "argoproj.io" && r.Kind == document.KindApplicationSet && (isUnder("/spec/generators") || isUnder("/spec/template/metadata/name"))
}

// isInPartlyIgnoredList reports whether the field is in a list of which Argo CD leaves a part out of its comparison.
func (r resource) isInPartlyIgnoredList(field manifest.Field) bool {
	var keys []string
	for _, key := range strings.Split(field.Pointer, "/")[1:] {
		if _, err := strconv.Atoi(key); err == nil && r.Live.List(keys...) != nil {
			break
		}
		keys = append(keys, strings.NewReplacer("~1", "/", "~0", "~").Replace(key))
	}
	return r.Normalized != nil && r.Live.List(keys...) != nil && !document.Equal(r.Live.List(keys...), r.Normalized.List(keys...))
}
