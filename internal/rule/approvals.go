package rule

import (
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Approvals are the approval rules of a target, read against what each wave deploys.
// A listed revision approves something only if it can mean just one chart or repository of its wave.
// The zero value approves nothing.
type Approvals struct {
	listings []listing
	// unused has the rules whose source names nothing in a wave that has Applications.
	unused []*Approval
}

// listing is one revision of one rule, with each origin that it can mean.
type listing struct {
	rule     *Approval
	revision string
	origins  []Origin
}

// ApprovalsOf takes a function that lists the sources of a wave's Applications, with the revisions that they desire.
func ApprovalsOf(rules []Approval, desiredIn func(wave string) []Artifact) Approvals {
	var approvals Approvals
	byWave := map[string][]Artifact{}
	for i := range rules {
		r := &rules[i]
		if _, listed := byWave[r.Wave]; !listed {
			byWave[r.Wave] = distinct(desiredIn(r.Wave), func(a Artifact) Artifact { return a })
		}
		named := slices.DeleteFunc(slices.Clone(byWave[r.Wave]), func(a Artifact) bool { return !r.names(a.Origin) })
		if len(named) == 0 && len(byWave[r.Wave]) > 0 {
			approvals.unused = append(approvals.unused, r)
		}
		for _, revision := range r.Revisions {
			approvals.listings = append(approvals.listings, listing{r, revision, originsOf(revision, named)})
		}
	}
	return approvals
}

// originsOf lists what a revision can be of. Any chart may come to have a version, but a commit
// or a digest stands for its content, and so is only of what desires it.
func originsOf(revision string, artifacts []Artifact) []Origin {
	isVersion := !commitOrDigest.MatchString(revision)
	var origins []Origin
	for _, a := range artifacts {
		if isVersion && a.IsChart() || !isVersion && a.Revision == revision {
			origins = append(origins, a.Origin)
		}
	}
	return distinct(origins, Origin.canonical)
}

func distinct[T, Key comparable](items []T, keyOf func(T) Key) []T {
	seen := map[Key]bool{}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		key := keyOf(item)
		defer func() { seen[key] = true }()
		return seen[key]
	})
}

func (l listing) mayMean(wave string, a Artifact) bool {
	return l.revision == a.Revision && l.rule.Wave == wave && l.rule.names(a.Origin)
}

// Of returns the rule that approves an artifact for a wave, or nil.
func (as Approvals) Of(wave string, a Artifact) *Approval {
	for _, l := range as.listings {
		if l.mayMean(wave, a) && !slices.ContainsFunc(l.origins, func(o Origin) bool { return !o.Is(a.Origin) }) {
			return l.rule
		}
	}
	return nil
}

// Listing returns a rule that lists an artifact for a wave, even if it may mean another one, or nil.
func (as Approvals) Listing(wave string, a Artifact) *Approval {
	if i := slices.IndexFunc(as.listings, func(l listing) bool { return l.mayMean(wave, a) }); i >= 0 {
		return as.listings[i].rule
	}
	return nil
}

// Check warns of each rule that approves less than it lists. pathOf gives a rule's place.
func (as Approvals) Check(pathOf func(Rule) problem.Path) problem.List {
	var problems problem.List
	for _, r := range as.unused {
		problems.Warnf(pathOf(r), "Approval has no effect",
			"No chart or repository of wave %q is called %q, so approval %q approves nothing. Correct its source.", r.Wave, r.Source, r.Name)
	}
	var reported *Approval
	for _, l := range as.listings {
		if len(l.origins) < 2 || l.rule == reported {
			continue
		}
		names := make([]string, len(l.origins))
		for i, origin := range l.origins {
			names[i] = origin.FullName()
		}
		slices.SortFunc(names, strings.Compare)
		problems.Warnf(pathOf(l.rule), "Approval is ambiguous",
			"Approval %q does not approve %s, since wave %q deploys %s, and it could mean any of them. "+
				"Set its source to the end of one of those names, and write an approval for each that you mean.", l.rule.Name, l.revision, l.rule.Wave, problem.Enumerate(names))
		reported = l.rule
	}
	return problems
}
