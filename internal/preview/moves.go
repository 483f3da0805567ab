package preview

import (
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/preview/diff"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// needsWrite ends the reason why something is not rendered.
const needsWrite = "Argo CD renders other revisions on request, and anything else only once it is written."

// Moves lists what a write does to the Applications that it creates or whose sources it changes, in order of wave.
func (p Proposal) Moves(current, expected []document.Document) []diff.Move {
	existing, next := byName(current), byName(expected)
	var moves []diff.Move
	for _, c := range Forecast(p.Result, p.Live, current, expected) {
		switch {
		case c.Effect == Changed:
			moves = append(moves, moveOfEdit(existing[c.Application], next[c.Application]))
		case c.Effect == Created && len(current) > 0: // Of a new set there is nothing to say.
			moves = append(moves, diff.Move{Application: next[c.Application], Summary: "create", Note: "Argo CD renders only an Application that exists."})
		}
	}
	return slices.DeleteFunc(moves, func(m diff.Move) bool { return m.Summary == "" })
}

func byName(applications []document.Document) map[string]document.Document {
	named := make(map[string]document.Document, len(applications))
	for _, application := range applications {
		named[application.Name()] = application
	}
	return named
}

func moveOfEdit(now, next document.Document) diff.Move {
	before, after := writtenInputs(now), writtenInputs(next)
	var others []string
	changes := slices.DeleteFunc(change.Diff(before, after, nil), func(c change.Change) bool { return c.Cosmetic })
	for _, c := range changes {
		if c.Revision() == "" && c.Part != change.Commit {
			others = append(others, c.Summary)
		}
	}
	if len(others) == len(changes) || slices.ContainsFunc(changes, change.Change.BringsAll) {
		return diff.Move{Application: now, Summary: summaryOf(changes), Note: needsWrite}
	}
	move, _ := moveTo(now, func(i int) (string, bool) {
		return after.Sources[i].TargetRevision, after.Sources[i].TargetRevision != before.Sources[i].TargetRevision
	})
	if len(others) > 0 {
		move.Summary = strings.TrimPrefix(move.Summary+", "+problem.Enumerate(others), ", ")
		move.Note = "This leaves out " + problem.Enumerate(others) + ". " + needsWrite
	}
	return move
}

// movedInputs are those of a Move: the sources of the spec, at the revisions before and after.
type movedInputs struct{ before, after change.Inputs }

// moveTo starts from the revisions that are deployed. revisionOf says where a source goes, if it moves.
func moveTo(application document.Document, revisionOf func(position int) (revision string, moves bool)) (diff.Move, movedInputs) {
	move := diff.Move{Application: application}
	before, seen := writtenInputs(application), observed.ApplicationOf(application)
	deployed := lastDeployed(seen)
	isSameArtifact := func(a, b change.Source) bool { return a.Origin() == b.Origin() }
	switch {
	case slices.EqualFunc(deployed, before.Sources, isSameArtifact):
		if move.Pinned = slices.ContainsFunc(deployed, change.Source.HadPinnedValues); move.Pinned {
			move.Note = "Both renders have the held value files, which the last sync did not have."
		} else if !before.WithSources(deployed).SameInline(before) {
			move.Note = "Both renders have the inline values of the spec, which the last sync did not have."
		}
	case seen.Compared && len(seen.Desired.Sources) == len(before.Sources):
		deployed, move.Note = seen.Desired.Sources, "It has no sync of these sources, so this starts from what it desires now."
	default:
		deployed, move.Note = before.Sources, "It has no sync of these sources, so this starts from its spec."
	}
	after := before.WithSources(slices.Clone(before.Sources))
	for i := range before.Sources {
		from := orHead(deployed[i].Revision)
		to := from
		if revision, moves := revisionOf(i); moves {
			to = orHead(revision)
		}
		before.Sources[i].Revision, after.Sources[i].Revision = from, to
	}
	move.From, move.To, move.Summary = before.Revisions(), after.Revisions(), summaryOf(change.Diff(before, after, nil))
	return move, movedInputs{before, after}
}

// orHead spells out an empty targetRevision, which a request would take for no pin.
func orHead(revision string) string {
	if revision == "" {
		return "HEAD"
	}
	return revision
}

func summaryOf(changes []change.Change) string {
	summaries := make([]string, len(changes))
	for i, c := range changes {
		summaries[i] = c.Summary
	}
	return problem.Enumerate(summaries)
}

// planLines bounds the objects and fields that one set adds to a plan.
const planLines = 150

// ReportDifferences gives the rendered differences as a warning. An attribute would void a saved plan once the fleet has moved on.
func (p Proposal) ReportDifferences(differences []diff.Difference) problem.List {
	var problems problem.List
	if len(differences) > 0 {
		// Terraform does not wrap a line that is indented.
		text := strings.ReplaceAll("  "+strings.Join(diff.Text(differences, planLines), "\n  "), "\n  \n", "\n\n")
		problems.Warnf(nil, "Rendered difference of "+p.Result.Document.Name(), "%s", text)
	}
	return problems
}
