package observed

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// ObjectHealth is one node of an Application's resource tree.
type ObjectHealth struct {
	manifest.Object
	Status    rule.Health
	Message   string
	CreatedAt time.Time
	// Root is the object at the top of its owners, such as a Pod's Deployment. It is zero for one with no owner.
	Root manifest.Object
}

// Cause is the object that keeps an Application from being Healthy, or a sync from going on.
type Cause struct {
	// Object has passed the Application's Filter. It is zero where only the Application's own health is known.
	Object manifest.Object
	Health rule.Health
	// Message is the object's own, with that of what it owns.
	Message string
	// Others counts the further objects with the same health.
	Others int
}

// CauseIn finds the first object in the tree that has the Application's health.
// It passes over hooks and what others own, since Argo CD does too.
func (a *Application) CauseIn(tree []ObjectHealth) Cause {
	var found []manifest.Object
	for _, node := range tree {
		if node.Status == a.Health && (a.Renders(node.Object) || slices.Contains(a.LeftOver, node.Object)) {
			found = append(found, node.Object)
		}
	}
	if len(found) == 0 {
		return Cause{Health: a.Health}
	}
	cause := a.CauseAt(slices.MinFunc(found, manifest.Object.Compare), tree)
	cause.Others = len(found) - 1
	return cause
}

// CauseAt describes one object of the tree. A Deployment only says that it waits, so the word of a Pod is added.
func (a *Application) CauseAt(object manifest.Object, tree []ObjectHealth) Cause {
	cause := Cause{Object: a.Filter().Object(object)}
	var owned []ObjectHealth
	for _, node := range tree {
		if node.Is(object) {
			cause.Health, cause.Message = node.Status, a.Filter().Text(Brief(node.Message))
		} else if node.Root.Is(object) && node.Status != rule.Healthy && node.Message != "" {
			owned = append(owned, node)
		}
	}
	if len(owned) == 0 {
		return cause
	}
	worst := slices.MinFunc(owned, func(a, b ObjectHealth) int { return cmp.Or(a.rank()-b.rank(), a.Compare(b.Object)) })
	cause.Message = strings.TrimSpace(fmt.Sprintf("%s (%s: %s)", cause.Message, a.Filter().Object(worst.Object), a.Filter().Text(Brief(worst.Message))))
	return cause
}

// rank is lowest for the object whose message is likely to say most.
func (h ObjectHealth) rank() int {
	switch {
	case h.Kind == "Pod" && h.Status == rule.Degraded:
		return 0
	case h.Kind == "Pod":
		return 1
	case h.Status == rule.Degraded:
		return 2
	}
	return 3
}

func (c Cause) String() string { return c.After("") }

// After reads like "Deployment shop/web is Degraded after chart 1.0.0 -> 1.1.0: ProgressDeadlineExceeded". The change may be empty.
func (c Cause) After(change string) string {
	text := "it"
	if c.Object.Name != "" {
		text = c.Object.String()
	}
	if c.Others > 0 {
		text += fmt.Sprintf(" (with %d more)", c.Others)
	}
	text += " is " + string(cmp.Or(c.Health, "not ready"))
	if change != "" {
		text += " after " + change
	}
	if c.Message != "" {
		text += ": " + c.Message
	}
	return text
}

// HowToEndSuspension is the way on from an object that is Suspended.
const HowToEndSuspension = `resume that object, or annotate it with argocd.argoproj.io/ignore-healthcheck: "true" to go on without it`
