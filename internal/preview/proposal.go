// Package preview tells what a write would do to the live Applications: which wave each is in, what is created,
// synced or deleted, and whether a held change would ship. It is given the live objects, and answers with problems.
//
// It is pure, and may import compile, rollout and what those may.
package preview

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Consent is a person's answer to whether held changes may ship.
type Consent int

// The answers.
const (
	Refused Consent = iota
	Given
	// NotKnownYet is for a plan whose answer depends on the apply. That apply checks again.
	NotKnownYet
)

// Proposal is a write that plan shows and apply makes. Both check it, since the server can change between them.
type Proposal struct {
	Result *compile.Result
	// Previous is what the last apply compiled, if anything.
	Previous *compile.Result
	// Live is nil until the target exists.
	Live document.Document
	// At is the argument that gives the target.
	At problem.Path

	ReleaseHeld        Consent
	DeletionProtection bool
}

// CheckReleases refuses a write that would ship what the previous rules hold, unless there is consent.
// Expected is nil while the Applications after the write are not known.
func (p Proposal) CheckReleases(current, expected []document.Document) problem.List {
	next := p.Result.Document
	releases := slices.Concat(Releases(p.Live, next, current, expected), HeldByArgoCD(p.Previous, next, current, expected))
	return judgeReleases(p.Live.Name(), releases, p.ReleaseHeld, "this edit")
}

// CheckDetach is CheckReleases for the removal of an attachment, which turns live into restored.
func CheckDetach(live, restored document.Document, attached *compile.Result, current []document.Document, consent Consent) problem.List {
	releases := slices.Concat(Releases(live, restored, current, nil), HeldByArgoCD(attached, restored, current, nil))
	return append(StarterChange(live, restored), judgeReleases(live.Name(), releases, consent, "the attachment's removal")...)
}

func judgeReleases(name string, releases []Release, consent Consent, action string) problem.List {
	var held []string
	for _, release := range releases {
		held = append(held, release.String())
	}
	var problems problem.List
	switch at := problem.At("release_held"); {
	case len(held) == 0 || consent == NotKnownYet:
	case consent == Given:
		problems.Warnf(at, "Held changes will ship", "The rules of %s hold %s, and %s releases that.", name, problem.Enumerate(held), action)
	default:
		problems.Errorf(at, "This would ship a held change",
			"The rules of %s hold %s, and after %s nothing would. Sync or revert that first (`argocd app diff` shows all of it but hooks), or apply with release_held = true.",
			name, problem.Enumerate(held), action)
	}
	return problems
}

// StarterChange warns when someone else is about to start a target's syncs.
func StarterChange(before, after document.Document) problem.List {
	var problems problem.List
	if now, next := policy.StarterOf(before), policy.StarterOf(after); now != next {
		problems.Warnf(nil, "Who starts syncs changes for "+after.Name(), "Syncs of %s are started by %s now, and by %s after this apply.", after.Name(), now, next)
	}
	return problems
}
