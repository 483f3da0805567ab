package removal

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Argo CD renders delete hooks from the spec as it is then, held changes included. So the write that precedes
// a deletion puts what was deployed in the place of the spec's sources. The set's controller no longer undoes that,
// unless it comes to generate the Application again: see lockingSpec.

// finalizersToKeep leaves Argo CD nothing to do where no object is to go. Delete hooks may uninstall what another
// Application has, so those run only for one that has deployed something, and has kept its objects to itself.
func (l *leaver) finalizersToKeep() []string {
	neverSynced := l.deployed() == nil && len(l.History) == 0 && l.Operation == nil
	mayHaveLostAll := l.Error != "" && len(l.Deletion.Objects) == 0 // Without a render, Argo CD names no other owner.
	switch {
	case l.isHarmless():
		return l.Deletion.WithoutArgoCD()
	case len(l.Effect.Heirs)+len(l.Shared) > 0 || neverSynced || mayHaveLostAll:
		return l.Deletion.WithoutHooks()
	}
	return l.Deletion.Finalizers
}

// lockingSpec gives the finalizer of the objects its other name. The set's controller puts the usual one back with each
// update, and Kubernetes refuses a new finalizer once the deletion has begun. So no update gets past the pin.
func lockingSpec(finalizers []string) []string {
	finalizers = slices.Clone(finalizers)
	if i := slices.Index(finalizers, observed.ResourcesFinalizer); i >= 0 {
		finalizers[i] += "/foreground"
	}
	return finalizers
}

// deployed returns the inputs of the last deployment, or of a first one that has not finished. It is nil if none are known.
func (l *leaver) deployed() *change.Inputs {
	if l.Syncs.Baseline == nil && l.Syncs.Attempt.Inputs.IsResolved() {
		return &l.Syncs.Attempt.Inputs
	}
	return l.Syncs.Baseline
}

// pinHooks returns the sources that the delete hooks are to be rendered from, or an objection if there are none that would do.
func (l *leaver) pinHooks() ([]change.Source, []record.Objection) {
	if !slices.ContainsFunc(l.finalizersToKeep(), observed.RunsHooks) {
		return nil, nil
	}
	inputs := l.deployed()
	if inputs == nil || !inputs.IsResolved() || !l.CanDeploy(*inputs) || l.IsRerendered {
		return nil, []record.Objection{{ID: unpinned, Text: "its delete hooks may run with changes that it has not deployed"}}
	}
	sources := slices.Clone(inputs.Sources)
	for i := range sources {
		sources[i].TargetRevision = sources[i].Revision
	}
	return sources, nil
}
