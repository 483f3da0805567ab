package provider

import (
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// checkReleases refuses an action that would ship what the previous rules hold, unless allowed is true.
// Expected is nil while the Applications after the action are not known.
func checkReleases(live, next document.Document, previous *compile.Result, current, expected []document.Document, allowed types.Bool, action string) problem.List {
	var held []string
	for _, release := range slices.Concat(preview.Releases(live, next, current, expected), preview.HeldByArgoCD(previous, next, current, expected)) {
		held = append(held, release.String())
	}
	var problems problem.List
	switch at := problem.At("release_held"); {
	case len(held) == 0 || allowed.IsUnknown():
	case allowed.ValueBool():
		problems.Warnf(at, "Held changes will ship", "The rules of %s hold %s, and %s releases that.", live.Name(), problem.Enumerate(held), action)
	default:
		problems.Errorf(at, "This would ship a held change",
			"The rules of %s hold %s, and after %s nothing would. Sync or revert that first (`argocd app diff` shows all of it but hooks), or apply with release_held = true.",
			live.Name(), problem.Enumerate(held), action)
	}
	return problems
}

// starterChange warns when someone else is about to start a target's syncs.
func starterChange(before, after document.Document) problem.List {
	var problems problem.List
	if now, next := compile.StarterOf(before), compile.StarterOf(after); now != next {
		problems.Warnf(nil, "Who starts syncs changes for "+after.Name(), "Syncs of %s are started by %s now, and by %s after this apply.", after.Name(), now, next)
	}
	return problems
}
