package operate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/outcome"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// rollbackPatience is how long the agent gets to take a request up.
const rollbackPatience = 5 * time.Second

// RollbackPlan is what a rollback would do.
type RollbackPlan struct {
	Changes []Impact
	// Staying are the Applications that have the change and cannot go back, each with the reason.
	Staying []Impact
	// Following are those that desire another chart version than they take back, which the rollback does not hold.
	Following []Impact
	target    observed.Ref
	order     order
	// These are explained last, once it is known what the others reject.
	withNothingGood []outcome.Past
	newer           []newerChart
}

type newerChart struct {
	application string
	change.Change
}

// RollBack has the agent deploy what the plan lists, and hold the changes that it takes back.
func (s *Session) RollBack(ctx context.Context, plan RollbackPlan, reason string) error {
	if err := s.give(ctx, plan.target, plan.order, reason); err != nil {
		return err
	}
	return s.awaitRollbacks(ctx, plan.target, plan.order.members)
}

// PlanRollback takes an Application back to its last good deployment, or to the last with a revision if to is not empty.
// Of a set, it takes the Applications that the ledger says took the most recent change, or with to all of that change's group.
func PlanRollback(scope Scope, to string) (RollbackPlan, error) {
	plan := RollbackPlan{target: scope.Ref, order: order{verb: record.RollBack, wish: record.Wish{To: to}}}
	switch err := scope.checkReadable(); {
	case err != nil:
		return plan, err
	case scope.Policy == nil || !scope.Policy.AgentSyncs():
		return plan, fmt.Errorf("%w of %s, so it cannot keep a change from coming back. Revert it in Git, or set enforcement = \"agent\"", outcome.ErrOthersSync, scope.Ref)
	case scope.isHeldForLoss():
		return plan, fmt.Errorf("nothing was rolled back, because %s is held: %s. Pause it if nothing else should start, and run 'argosync resume %s' first", scope.Ref, scope.ledger().Loss.What, scope.Ref.Name)
	}
	members := scope.staying()
	if !scope.Named.IsSet && len(members) == 0 {
		return plan, fmt.Errorf("nothing was rolled back, because %s is being removed. Restore it in the generator first", scope.Named.Name.Name)
	}
	if scope.Named.IsSet {
		var err error
		if members, err = plan.narrow(scope, members); err != nil {
			return plan, err
		}
	}
	for _, m := range members {
		if err := plan.add(scope, m); err != nil {
			return plan, err
		}
	}
	for _, n := range plan.newer {
		if !plan.order.rejects.HaveAny(n.Marks()) {
			plan.Following = append(plan.Following, Impact{n.application, "chart " + n.Revision()})
		}
	}
	for _, past := range plan.withNothingGood {
		plan.Staying = append(plan.Staying, Impact{past.Application.Name.Name, plan.whyNothingGood(past)})
	}
	if len(plan.Changes) == 0 {
		return plan, plan.refusal(scope)
	}
	return plan, nil
}

// narrow returns the members of a set that the rollback is about.
func (p *RollbackPlan) narrow(scope Scope, members []decide.Member) ([]decide.Member, error) {
	isMember := map[string]bool{}
	for _, m := range members {
		isMember[m.Name.Name] = true
	}
	last, took := scope.ledger().History.LastChange(func(name string) bool { return isMember[name] })
	switch {
	case last == nil && p.order.wish.To != "":
		return members, nil
	case last == nil || last.Key == change.Key{}:
		return nil, fmt.Errorf("the ledger of %s has no change to roll back. To take one Application back to its last good deployment, run 'argosync rollback APP'", scope.Ref)
	}
	members = list.Where(members, func(m decide.Member) bool { return groupOf(scope, m) == last.Group })
	if p.order.wish.To != "" {
		return members, nil
	}
	p.order.wish.Change = last.Key
	slices.Sort(took)
	return list.Where(members, func(m decide.Member) bool {
		_, hasTaken := slices.BinarySearch(took, m.Name.Name)
		wasCreated := slices.ContainsFunc(m.Record.Attempt.Changes, func(c record.Change) bool { return c.Key == change.CreateKey })
		if !hasTaken && wasCreated && m.Record.Baseline != nil && slices.Contains(m.Record.Baseline.Marks(), last.Key.Mark()) {
			p.Staying = append(p.Staying, Impact{m.Name.Name, "its first deployment had the change"})
		}
		return hasTaken
	}), nil
}

func groupOf(scope Scope, m decide.Member) string {
	group, _ := scope.Policy.GroupOf(m.Labels)
	return group
}

// add lists an Application among those that go back or those that stay, unless it is where it should be already.
func (p *RollbackPlan) add(scope Scope, m decide.Member) error {
	wish, r := p.order.wish, &m.Record
	if tried := r.Tried(); wish.To != "" && tried != nil && tried.HasRevision(wish.To) || wish.To == "" && r.Rollback != nil {
		return nil
	}
	past := outcome.Past{Application: m.Application, Syncs: &r.Syncs, Results: &r.Results, Stops: scope.ledger().VerdictsOf(groupOf(scope, m))}
	switch rollback, err := outcome.RollbackOf(scope.Policy, past, wish); {
	case errors.Is(err, outcome.ErrRolledBack):
	case errors.Is(err, outcome.ErrNothingGood):
		p.withNothingGood = append(p.withNothingGood, past)
	case err != nil:
		return fmt.Errorf("%s: %w, which a sync cannot undo. Revert that in its spec", m.Name, err)
	default:
		var summaries []string
		for _, c := range change.Diff(rollback.From, rollback.To, scope.Policy.ImageKeys()) {
			summaries = append(summaries, c.Summary)
		}
		for _, c := range change.Diff(rollback.To, rollback.From, scope.Policy.ImageKeys()) {
			p.reject(c, r.Attempt.Changes)
		}
		p.Changes, p.order.members = append(p.Changes, Impact{m.Name.Name, strings.Join(summaries, ", ")}), append(p.order.members, m)
		for _, c := range change.Diff(rollback.From, m.Desired, scope.Policy.ImageKeys()) {
			if c.Part == change.ChartVersion && !rollback.To.HasRevision(c.Revision()) && len(past.Stops.On(c.Marks())) == 0 {
				p.newer = append(p.newer, newerChart{m.Name.Name, c})
			}
		}
	}
	return nil
}

// reject notes a change for the journal. It leaves out a commit that has only come along with the last sync.
func (p *RollbackPlan) reject(c change.Change, synced record.Changes) {
	const maxRejects = 10
	isAlike := func(other record.Change) bool { return other.Key.Subject() == c.Key().Subject() }
	isListed := slices.ContainsFunc(p.order.rejects, func(other record.Change) bool { return other.Key == c.Key() })
	if !isListed && len(p.order.rejects) < maxRejects && !c.Cosmetic && len(c.Marks()) > 0 && (!c.IsCommit() || slices.ContainsFunc(synced, isAlike)) {
		p.order.rejects = append(p.order.rejects, record.Change{Key: c.Key(), Summary: c.Summary, Marks: c.Marks()})
	}
}

// whyNothingGood lists what could be given in place of a revision that is not good.
func (p *RollbackPlan) whyNothingGood(past outcome.Past) string {
	to := p.order.wish.To
	if to == "" {
		return "the agent knows no earlier deployment of it that turned Healthy, passed its checks and has not failed or been rolled back"
	}
	var revisions []string
	for good := range past.Good() {
		for _, revision := range good.Revisions() {
			if !past.Syncs.Tried().HasRevision(revision) && !p.order.rejects.HaveAny(good.Marks()) {
				revisions = list.With(revisions, change.Short(revision))
			}
		}
	}
	return fmt.Sprintf("the agent knows no good deployment of it at %s (earlier good revisions: %s)", to, cmp.Or(problem.Enumerate(revisions), "none"))
}

// refusal is for a plan that rolls nothing back.
func (p *RollbackPlan) refusal(scope Scope) error {
	switch to := p.order.wish.To; {
	case len(p.Staying) > 0:
		return fmt.Errorf("nothing was rolled back. %s stays, because %s. Revert the change in Git, or roll back from the history in Argo CD", p.Staying[0].Application, p.Staying[0].Summary)
	case to != "":
		return fmt.Errorf("nothing was rolled back, because %s runs %s already", scope.Named.Name.Name, to)
	}
	return fmt.Errorf("the last change of %s is rolled back already, was withdrawn, or reached only Applications that have left. To go further back, pass --to with a revision", scope.Named.Name.Name)
}

// awaitRollbacks gives the agent a moment to take the requests up, since one lapses if another sync gets in first.
// They are stored, so to stop waiting is no failure.
func (s *Session) awaitRollbacks(ctx context.Context, target observed.Ref, asked []decide.Member) error {
	earlierRequests := map[observed.Name]string{}
	for _, member := range asked {
		earlierRequests[member.Name] = member.Record.Request
	}
	ctx, cancel := context.WithTimeout(ctx, rollbackPatience)
	defer cancel()
	for {
		view, _ := s.backend.View(target)
		taken := 0
		for _, member := range view.Members {
			r := member.Record
			if earlier, wasAsked := earlierRequests[member.Name]; !wasAsked || r.Request == earlier {
				continue
			}
			if r.Rollback == nil && r.Attempt.Purpose != record.Rollback {
				return fmt.Errorf("%s was not rolled back, because a newer sync began first. Check 'argosync status', and run this again", member.Name)
			}
			taken++
		}
		if taken == len(asked) || !sleep(ctx, lookInterval) {
			return nil
		}
	}
}
