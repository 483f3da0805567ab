package simulation_test

import (
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
)

// partKind is a way in which content can change. It is an index into parts.
type partKind int

const (
	chartPart partKind = iota
	// gitPart is the setting in Git, whichever commit has it.
	gitPart
	inlinePart
)

// part is a piece of content that rolls out as one. For inline values, number is the image.
type part struct {
	kind            partKind
	number, message int
}

func (p part) String() string {
	if p.kind == inlinePart {
		return fmt.Sprintf("inline image %d with message %d", p.number, p.message)
	}
	return fmt.Sprint([]string{"chart ", "setting "}[p.kind], p.number)
}

// parts is content, with one part of each kind.
type parts [3]part

func (c content) parts() parts {
	return parts{{chartPart, c.chart, 0}, {gitPart, c.setting, 0}, {inlinePart, c.image, c.message}}
}

func (ps parts) has(p part) bool { return ps[p.kind] == p }

func (ps parts) hasAll(others []part) bool {
	return !slices.ContainsFunc(others, func(p part) bool { return !ps.has(p) })
}

// since lists the parts that other content lacks.
func (ps parts) since(other parts) []part { return slices.DeleteFunc(ps[:], other.has) }

// desired is what the repositories and the set's template have.
func (c *argo) desired() parts { return c.renderOf(c.head).parts() }

// publishPart makes a part that has never been there the desired one of its kind.
func (c *argo) publishPart(kind partKind) part {
	p := c.desired()[kind]
	p.number = max(p.number, c.highest[kind]) + 1
	c.highest[kind] = p.number
	c.desire(p)
	return p
}

// desire puts a part into the repositories or the template. In Git that takes a new commit.
func (c *argo) desire(p part) {
	switch p.kind {
	case chartPart:
		c.head.chart = p.number
	case gitPart:
		c.commitValues(func(v *values) { v.setting = p.number })
		c.say(byPerson, c.set.Name.Name, "commit %d has %v", c.head.commit, p)
	case inlinePart:
		c.head.image, c.head.message = p.number, p.message
	}
}

// effect is what a flaw does.
type effect string

const (
	failsToSync   effect = "fails to sync"
	turnsDegraded effect = "turns Degraded"
	failsChecks   effect = "fails its checks"
)

// flaw shows in every Application, unless onlyIn names one.
type flaw struct {
	effect effect
	onlyIn string
}

func (c *argo) spoil(p part, f flaw) {
	c.flaws[p] = f
	if f.onlyIn == "" {
		c.say(byCluster, c.set.Name.Name, "%v %s", p, f.effect)
	} else {
		c.say(byCluster, f.onlyIn, "%v %s here", p, f.effect)
	}
}

func (c *argo) hasFlaw(a *application, in content, effect effect) bool {
	if len(c.flaws) == 0 {
		return false
	}
	for _, p := range in.parts() {
		if f := c.flaws[p]; f.effect == effect && (f.onlyIn == "" || f.onlyIn == a.Name.Name) {
			return true
		}
	}
	return false
}

// readFlaws gives a check's reading by the flaws of what is live.
func (c *argo) readFlaws(a *application) check.Outcome {
	if c.hasFlaw(a, a.live.content, failsChecks) {
		return check.Bad
	}
	return check.Good
}
