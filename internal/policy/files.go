package policy

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Inspects reports whether commits are judged by their files, for which the agent reads Git.
func (p *Policy) Inspects() bool {
	return p.AgentStarts && p.firstClass((*rule.RolloutClass).Inspects) != nil
}

// classForFile goes by the path, and then by the kind among the classes that inspect.
// A class that does not inspect gets what is left, as if it were the whole commit.
func (p *Policy) classForFile(file rule.FileChange) *rule.RolloutClass {
	byKind := func(kind rule.Change, inspects bool) *rule.RolloutClass {
		return p.firstClass(func(c *rule.RolloutClass) bool { return c.Inspects() == inspects && slices.Contains(c.Changes, kind) })
	}
	class := cmp.Or(
		p.firstClass(func(c *rule.RolloutClass) bool { return !c.IsAutomatic() && c.ClaimsPath(file.Path) }),
		p.firstClass(func(c *rule.RolloutClass) bool { return c.ClaimsPath(file.Path) }),
	)
	for _, kind := range file.Kinds {
		class = cmp.Or(class, byKind(kind, true))
	}
	return cmp.Or(class, byKind(file.Uninspected, false), p.ClassFor())
}

func (p *Policy) firstClass(fits func(*rule.RolloutClass) bool) *rule.RolloutClass {
	for i := range p.Classes {
		if fits(&p.Classes[i]) {
			return &p.Classes[i]
		}
	}
	return nil
}

// FileClaimants lists the automatic classes that may claim a file of a commit which has not been read.
// uninspected is what that commit counts as to a class that does not inspect.
func (p *Policy) FileClaimants(uninspected []rule.Change) []*rule.RolloutClass {
	var classes []*rule.RolloutClass
	takesTheRest := func(kind rule.Change) bool { return kind == rule.ChangeAny || slices.Contains(uninspected, kind) }
	for i := range p.Classes {
		if class := &p.Classes[i]; class.IsAutomatic() && (class.Inspects() || slices.ContainsFunc(class.Changes, takesTheRest)) {
			classes = append(classes, class)
		}
	}
	return classes
}

// Finishers returns the automatic classes that claim the revisions of one chart or repository, if each of them finishes
// a revision in waves, and otherwise nil. kinds are what a revision counts as, unless it is inspected. One that is not
// ships whole, so one class must have all of its kinds.
func (p *Policy) Finishers(kinds []rule.Change, inspected bool) []*rule.RolloutClass {
	classes := []*rule.RolloutClass{p.ClassFor(kinds[0])}
	if inspected {
		classes = p.FileClaimants(kinds)
	} else if slices.ContainsFunc(kinds, func(kind rule.Change) bool { return p.ClassFor(kind) != classes[0] }) {
		return nil
	}
	for _, class := range classes {
		if class == nil || !class.IsAutomatic() || !class.Finishes() || !class.HasWaves() {
			return nil
		}
	}
	return classes
}
