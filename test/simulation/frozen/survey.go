package frozen

import (
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// survey is what the Applications of a target need to know of each other, worked out once for all of them.
// The states and the gates only read it.
type survey struct {
	*Input
	own *target
	// staleSince is when every status last stopped being evidence.
	staleSince passNumber
	// rollouts has one for each group and each automatic class, in order.
	rollouts []*rollout
	byKey    map[rolloutKey]*rollout
	// misplaced is an Application that is not in exactly one wave and one group.
	misplaced *app
	// requirements has those of each Application, if any Application has one.
	requirements map[*app][]requirement
	// cycles has, for each Application on a cycle of requirements, that cycle.
	cycles map[observed.Name]string
	// approved has the IDs of the pending approvals that people have given.
	approved map[string]bool
}

// cohort is Applications that others wait for: a wave, or all that fit one requirement.
type cohort struct {
	apps []*app
	// stalest is the member with the oldest evidence.
	stalest *app
	// clusters has one member for each cluster, which stands for it when the agent asks whether it answers.
	clusters []*app
	// unmet describes the first member that is not ready to be required.
	unmet *lack
	// needed is the latest pass that a follow-up wants every member to reflect.
	needed passNumber
	// oldestTree is the member whose health was read longest ago, of those that Argo CD calls Missing.
	// A follow-up wants each such read to be from treesNeeded or later.
	oldestTree  *app
	treesNeeded time.Time
}

func (g *cohort) findStalest() {
	for _, a := range g.apps {
		if g.stalest == nil || a.memory.provenAt < g.stalest.memory.provenAt {
			g.stalest = a
		}
		if a.healthOfExisting != "" && (g.oldestTree == nil || a.treeReadAt().Before(g.oldestTree.treeReadAt())) {
			g.oldestTree = a
		}
	}
}

func (p *pass) survey() *survey {
	s := &survey{Input: &p.Input, own: p.own, approved: map[string]bool{}}
	for _, approval := range p.own.Commands.Approvals {
		for _, id := range approval.IDs {
			s.approved[id] = true
		}
	}
	p.surveyWaves(s)
	p.surveyRequirements(s)
	s.staleSince = p.memory.staleSince
	return s
}

func (p *pass) surveyRequirements(s *survey) {
	declares := func(a *app) bool { return len(a.DependsOn) > 0 }
	if len(p.own.Policy.Dependencies) == 0 && !slices.ContainsFunc(p.own.apps, declares) {
		return
	}
	s.cycles, s.requirements = findCycles(p.resolver), p.resolver.requirements
	for _, a := range p.own.apps {
		// To update another target's Applications may cost a refresh, so it is done only for one that could start.
		if a.policy().AgentStarts && a.has((*pendingChange).isAutomatic) {
			for _, r := range s.requirements[a] {
				p.surveyRequired(r.cohort)
			}
		}
	}
}

// surveyRequired updates a cohort's members, which may belong to other targets, and notes the first that is not ready.
func (p *pass) surveyRequired(g *cohort) {
	if g.stalest != nil {
		return
	}
	for _, a := range g.apps {
		p.update(a)
		if g.unmet == nil {
			// Within a target, what is deferred for one is for the other too.
			g.unmet = a.whyNotReady(func(c *pendingChange) bool { return c.mayBeAutomatic() && (!c.deferred || a.target != p.own) })
		}
	}
	g.findStalest()
	g.findClusters()
}
