package decide

import (
	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/drift"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/outcome"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/starting"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/window"
)

// survey is all that the gates and the states know beyond the Application that they are asked about.
type survey struct {
	*waves.Survey
	requirements *waves.Requirements
	windows      map[string]window.Windows
	fleet        drift.Fleet
	// census is nil unless the agent removes the target's Applications.
	census *evidence.Census
	// staleSince is when every status last stopped being evidence.
	staleSince evidence.PassNumber
	// approved has the IDs of the pending approvals that people have given.
	approved map[string]bool
	// planningRollback has the rollouts for which this pass has planned one.
	planningRollback map[*waves.Rollout]bool
}

// judge runs the steps that need every Application of the target to have been updated.
func (p *pass) judge() *survey {
	own := &p.own.Target
	open := p.judgeOutcomes()
	facts := make([]*evidence.Facts, len(p.own.apps))
	for i, a := range p.own.apps {
		facts[i] = &a.facts
		a.Trackers, a.WaveMovedAt = pending.TrackersOf(&a.record.Pending, &a.plan, a.pendingFacts()), a.memory.pending.WaveMovedAt()
	}
	p.evidence.NoticeChanges(p.Target.PolicyDigest, facts)

	p.findStarts()
	s := &survey{
		Survey: waves.SurveyOf(own), requirements: waves.RequirementsOf(own, p.targets),
		windows: p.Windows, fleet: p.Fleet, census: p.census, approved: map[string]bool{},
	}
	p.evidence.NoticeHalts(s.Halts)
	s.staleSince = p.evidence.StaleSince()
	s.requirements.Survey(func(m *waves.Member) { p.update(p.targets.appOf(m)) })
	for _, approval := range p.Target.Commands.Approvals {
		for _, id := range approval.IDs {
			s.approved[id] = true
		}
	}

	s.planningRollback = planRollbacks(s.Rollouts, p.own)
	moves, needs := s.Finish(open, s.staleSince)
	for _, move := range moves {
		r := &p.own.appOf(move.Member).record
		r.Pending = pending.MoveWave(r.Pending, move.Key, move.Revision)
	}
	p.evidence.Meet(needs...)
	return s
}

// judgeOutcomes comes after every update, since an Application fails by what the others have yet to deploy.
// Who is left behind is worked out twice: it bears on which rollouts are open, and a new failure bears on it.
func (p *pass) judgeOutcomes() *waves.Open {
	own := &p.own.Target
	waves.LeaveBehind(own)
	open := waves.OpenOf(own)
	for _, a := range p.own.apps {
		if a.Unreadable {
			continue
		}
		r, others := &a.record, open.For(&a.Member)
		var needs evidence.Needs
		r.Results, a.Failure, needs = outcome.Advance(r.Results, others, a.Facts)
		p.evidence.Meet(needs...)
		r.Straggling = waves.EndSkip(&a.Member, others)
	}
	waves.LeaveBehind(own)
	if reach := open.Reach(own); reach != nil {
		for _, a := range list.Where(p.own.apps, func(a *app) bool { return a.IsPlaced() }) {
			a.record.Results = outcome.ForgetUndos(a.record.Results, reach[a.Group], a.Policy)
		}
	}
	return open
}

// findStarts works out what each new Application deploys first. That goes on during its sync, which a newer start may supersede.
func (p *pass) findStarts() {
	finder := starting.For(&p.own.Target, p.Target.SetError())
	for _, a := range p.own.apps {
		if a.Unreadable || !a.record.New || !a.Compared || !a.IsPlaced() || !a.Mode.AgentDecides() {
			continue
		}
		if takeover := a.record.Takeover; takeover != nil {
			a.start = starting.Over(&a.Member, takeover)
		} else {
			a.start = finder.Find(&a.Member)
		}
		if a.StartStop = a.start.Stop; a.start.Wait != nil {
			continue
		}
		if a.record.Baseline == nil && !a.IsSyncing() {
			a.record.Results = outcome.Inherit(a.record.Results, a.start.Good(a.Desired))
		}
		result, isSettled := a.start.Begin(a.record.Pending, a.plan, a.pendingFacts())
		if p.take(a, result); !isSettled {
			a.start.Wait = explain.Because(status.Refreshing, "working out what it starts on")
		}
	}
}
