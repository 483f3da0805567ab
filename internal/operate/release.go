package operate

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// ReleaseOptions say what to release, and how.
type ReleaseOptions struct {
	// Selector, which may be nil, sees an Application's labels and those of its set.
	Selector labels.Selector
	// Revision is a chart version or a commit that each released Application must get. It may be empty.
	Revision string
	// Expected is the ReleaseID that the release must have. It may be empty.
	Expected string
	// Class is the one whose waves the held changes take. If it is empty, the most careful one is picked.
	Class         string
	ThroughFreeze bool
	// KeepsObjects releases only removals, and has only their Applications deleted.
	KeepsObjects bool
}

// ReleasePlan is what a release of one target would ship.
type ReleasePlan struct {
	Scope Scope
	// Class is nil if no class has waves, or if every change is automatic and so keeps its own.
	Class *rule.RolloutClass
	// Parts are in order of wave.
	Parts []ReleasePart

	// pause and rejection each describe one that keeps a part from starting, with the command that ends it.
	pause, rejection string
	// needed is one that is removed, and waits for another Application. frozen is one that waits for a freeze.
	needed, frozen observed.Name

	request  record.ReleaseRequest
	removals record.RemovalRelease
	// starts has the releases of a ledger.Position that let new Applications start.
	starts []string
}

// Obstacles says what the release does not end, although it keeps a part from starting.
func (p ReleasePlan) Obstacles() (lines []string) {
	if p.pause != "" {
		lines = append(lines, "A release waits for the end of a pause, and "+p.pause)
	}
	if p.rejection != "" {
		lines = append(lines, "A release ships nothing that is rejected, and "+p.rejection)
	}
	if p.frozen.Name != "" {
		lines = append(lines, fmt.Sprintf("A release waits for the end of a freeze, unless it has --through-freeze, and one covers %s", p.frozen.Name))
	}
	if p.needed.Name != "" {
		lines = append(lines, fmt.Sprintf("A release takes nothing from another Application, and %s waits for one; to see which, run: argosync status %s", p.needed.Name, p.needed))
	}
	return lines
}

// ReleasePart is one Application's part of a release.
type ReleasePart struct {
	Impact
	Wave string
	// Objection is that of a guard which the release overrules.
	Objection string
	// Deleted is what goes with an Application that is removed.
	Deleted record.Effect
}

// PlanReleases finds what is held in the scopes, from the agent's records, and leaves out the targets that hold nothing.
func PlanReleases(scopes []Scope, options ReleaseOptions) ([]ReleasePlan, error) {
	var plans []ReleasePlan
	for _, scope := range scopes {
		plan, err := planRelease(scope, options)
		if err != nil {
			return nil, fmt.Errorf("nothing was released: %w", err)
		}
		if len(plan.Parts) > 0 {
			plans = append(plans, plan)
		}
	}
	switch {
	case len(plans) > 0 && options.Expected != "" && options.Expected != ReleaseID(plans):
		return nil, fmt.Errorf("nothing was released: %q is not the ID of what is held now. To see that, run the command with --dry-run in place of --change", options.Expected)
	case len(plans) > 0:
		return plans, nil
	case options.KeepsObjects:
		return nil, errors.New("nothing was released: --keep-objects is for Applications that their set no longer generates, and there is none. Take it out of the generator first")
	case options.Selector == nil && (scopes[0].Policy == nil || !scopes[0].Policy.AgentSyncs()):
		return nil, fmt.Errorf("the agent does not start the syncs of %s. Sync it in Argo CD, or set enforcement = \"agent\"", scopes[0].Ref)
	}
	for _, scope := range scopes {
		if err := whyReleaseCannotHelp(scope, options); err != nil {
			return nil, err
		}
	}
	if options.Selector != nil {
		return nil, fmt.Errorf("no Application with the labels %s has anything to release: see 'argosync status -l'", options.Selector)
	}
	return nil, fmt.Errorf("%s has nothing to release: run 'argosync status %s' to see what is pending", scopes[0].Named, scopes[0].Named.Name)
}

// ReleaseID names exactly what the plans ship and overrule. It may be shown, since no Helm value can be guessed from it without the target.
func ReleaseID(plans []ReleasePlan) string {
	seen := map[string]string{}
	for _, plan := range plans {
		for _, part := range plan.Parts {
			seen[part.Application+" "+plan.Scope.Meta.UID] = document.Digest(plan.request.Seen[part.Application]+strings.Join(plan.starts, ""), plan.request.ReleaseOptions)
			if removal, isRemoved := plan.removals.Seen[part.Application]; isRemoved {
				seen[part.Application+" "+plan.Scope.Meta.UID] = document.Digest(removal, plan.removals.ReleaseOptions, plan.removals.KeepsObjects)
			}
		}
	}
	return document.Digest(seen)
}

// whyReleaseCannotHelp is for a scope with nothing to release. It names the first Application that waits for another command, or is nil.
func whyReleaseCannotHelp(scope Scope, options ReleaseOptions) error {
	for _, a := range scope.answerAll() {
		if !scope.has(a.Member) || !options.selects(scope, a.Member) {
			continue
		}
		if pause := scope.pauseOf(a.Member); pause != "" && !a.answer.IsRolledOut() {
			return fmt.Errorf("nothing was released, since a release ends no pause: %s", pause)
		}
		if a.answer.Removal != nil && a.answer.Reason == status.RemovalGrace {
			return fmt.Errorf("%s has nothing held, but %s. To end that grace, run: argosync release %s", scope.Named, describe(a.answer), a.Name)
		}
		waitsForOtherCommand := slices.Contains([]status.Reason{status.AwaitingApproval, status.Frozen, status.RolledBack}, a.answer.Reason)
		if waitsForOtherCommand {
			return fmt.Errorf("%s has nothing to release, but %s", scope.Named, describe(a.answer))
		}
	}
	return nil
}

// pauseOf describes the pause that covers an Application, with the command that ends it. It is empty if there is none.
func (s Scope) pauseOf(m decide.Member) string {
	const format = "%s is %s; run: argosync resume %s"
	own, isPaused := s.Commands.Pauses[m.Name.Name]
	switch {
	case s.PauseAll.InForce(s.Now):
		return fmt.Sprintf(format, "everything", s.PauseAll, "--all")
	case s.Commands.Pause.InForce(s.Now):
		return fmt.Sprintf(format, s.Ref.Name.Name, s.Commands.Pause, s.Ref.Name)
	case isPaused && own.InForce(s.Now):
		return fmt.Sprintf(format, m.Name.Name, &own, m.Name)
	}
	return ""
}

// rejectionOf describes a rollback that keeps something pending from an Application, with the command that ends it. It is empty if there is none.
func (s Scope) rejectionOf(m decide.Member) string {
	pending := m.Desired.Marks()
	if baseline := m.Record.Baseline; baseline != nil {
		pending = list.Without(pending, baseline.Marks())
	}
	for _, v := range s.ledger().VerdictsOf(groupOf(s, m)).On(pending) {
		if v.Rejected && v.Stops(m.Name.Name) {
			return fmt.Sprintf("%s %s; run: argosync retry %s", v.Summary, v.Describe(v.Causes[0]), s.Ref.Name)
		}
	}
	return ""
}

func (o ReleaseOptions) selects(scope Scope, m decide.Member) bool {
	return o.Selector == nil || o.Selector.Matches(labels.Merge(scope.Meta.Labels, m.Labels))
}

func planRelease(scope Scope, options ReleaseOptions) (ReleasePlan, error) {
	plan := ReleasePlan{Scope: scope, request: record.ReleaseRequest{Seen: map[string]string{}}, removals: record.RemovalRelease{Seen: map[string]record.SeenRemoval{}}}
	isSelected := func(m decide.Member) bool { return options.selects(scope, m) }
	if err := scope.checkReadable(); err != nil && (options.Selector == nil || slices.ContainsFunc(scope.members(), isSelected)) {
		return plan, err
	}
	if scope.Policy == nil || !scope.Policy.AgentSyncs() {
		return plan, nil
	}
	waves, selectors := scope.Waves(), rule.SelectorsOf(scope.Waves())
	var held []change.Claim
	for _, member := range scope.members() {
		if isSelected(member) {
			plan.addRemoval(member, options)
		}
		if member.IsLeaving() || !isSelected(member) || options.KeepsObjects {
			continue
		}
		name, releasable := member.Name.Name, member.Record.Releasable
		if plan.request.Seen[name] = ""; options.Revision == "" && plan.addStart(member) || releasable == nil {
			continue
		}
		changes := releasable.Covered(options.ThroughFreeze)
		if len(changes.IDs) == 0 && (releasable.Deletion == nil || options.Revision != "") {
			continue
		}
		part := ReleasePart{Impact: Impact{name, changes.Summary}, Objection: releasable.Guarded}
		if deletion := releasable.Deletion; deletion != nil { // A guard holds either that or the changes.
			part.Summary, part.Objection = strings.TrimSuffix(deletion.Summary+", "+changes.Summary, ", "), deletion.Objection
		}
		if options.Revision != "" && !slices.ContainsFunc(releasable.Revisions, func(revision string) bool { return change.IsRevision(options.Revision, revision) }) {
			return plan, fmt.Errorf("%s would get %s, which is not at revision %s. If Argo CD has yet to see that, run: argocd app get %s --refresh",
				name, part.Summary, options.Revision, member.Name)
		}
		if matched := selectors.Matching(member.Labels); len(matched) == 1 {
			part.Wave = waves[matched[0]].Name
		}
		plan.pause, plan.rejection = cmp.Or(plan.pause, scope.pauseOf(member)), cmp.Or(plan.rejection, scope.rejectionOf(member))
		plan.Parts, plan.request.Seen[name], held = append(plan.Parts, part), releasable.Digest(), append(held, releasable.Claims...)
	}
	slices.SortStableFunc(plan.Parts, func(a, b ReleasePart) int { return scope.Policy.WaveNamed(a.Wave) - scope.Policy.WaveNamed(b.Wave) })
	class, err := classForRelease(scope, options.Class, held)
	if class != nil {
		plan.request.Class = class.Name
	}
	if plan.request.ThroughFreeze = options.ThroughFreeze; len(held) > 0 {
		plan.Class = class
	}
	if len(plan.Parts) == 0 {
		return plan, nil
	}
	return plan, cmp.Or(err, plan.routeRemovals(options))
}

// addStart lets a new Application start with what those that it replaces had pending, and reports whether it waits for that.
// Its revisions are released only once its inline values are no obstacle, since a pin may well leave them out.
func (p *ReleasePlan) addStart(m decide.Member) bool {
	if !m.Record.New || status.Read(m.Application, p.Scope.PolicyDigest).Reason != status.NoStartingPoint {
		return false
	}
	known := p.Scope.ledger().Members[m.Name.Name]
	var ofInline, ofRevisions, revisions []string
	for _, source := range m.Desired.Sources {
		former := p.Scope.ledger().PositionOf(known.Group, known.Wave, source.Name())
		switch {
		case former == nil || former.LeftAt.IsZero():
		case !former.HasInlineOf(source):
			ofInline = append(ofInline, former.InlineRelease(source))
		case former.Revision != source.Revision:
			ofRevisions, revisions = append(ofRevisions, former.RevisionRelease(source)), list.With(revisions, source.Name()+" "+change.Short(source.Revision))
		}
	}
	releases, with := ofInline, "its inline values"
	if len(ofInline) == 0 {
		releases, with = ofRevisions, problem.Enumerate(revisions)
	}
	if len(releases) > 0 {
		p.starts = append(list.Without(p.starts, releases), releases...)
		p.Parts = append(p.Parts, ReleasePart{Impact: Impact{m.Name.Name, "create, with " + with + ", which the Applications before it had not deployed"}, Wave: known.Wave})
	}
	return len(releases) > 0
}

// classForRelease prefers the manual classes that claim the held changes, and then the one with the most approvals, checks and soak.
func classForRelease(scope Scope, name string, held []change.Claim) (*rule.RolloutClass, error) {
	var all, claiming []*rule.RolloutClass
	var names []string
	for i := range scope.Policy.Classes {
		class := &scope.Policy.Classes[i]
		if len(class.Waves) == 0 {
			continue
		}
		if class.Name == name {
			return class, nil
		}
		all, names = append(all, class), append(names, class.Name)
		if !class.IsAutomatic() && slices.ContainsFunc(held, func(claim change.Claim) bool { return scope.Policy.ClassFor(claim...) == class }) {
			claiming = append(claiming, class)
		}
	}
	switch {
	case name != "" && len(all) == 0:
		return nil, fmt.Errorf("no class of %s has waves: leave out --class", scope.Ref)
	case name != "":
		return nil, fmt.Errorf("%s has no class %q with waves. %s", scope.Ref, name, problem.Suggest(name, names))
	case len(all) == 0:
		return nil, nil
	case len(claiming) > 0:
		all = claiming
	}
	return slices.MaxFunc(all, func(a, b *rule.RolloutClass) int { return slices.Compare(careOf(a), careOf(b)) }), nil
}

func careOf(class *rule.RolloutClass) []int64 {
	var approvals, checks, soak int64
	for _, wave := range class.Waves {
		approvals, checks, soak = approvals+int64(oneIf(wave.Approval)), checks+int64(len(wave.Checks)), soak+int64(wave.Soak.Value())
	}
	return []int64{approvals, checks, soak}
}

// Release has the agent send exactly what the plan lists through the waves.
func (s *Session) Release(ctx context.Context, plan ReleasePlan, reason string) error {
	stamp, err := s.stamp(ctx, reason)
	if err != nil {
		return err
	}
	request := plan.request
	request.ID, request.Stamp = rand.Text(), stamp
	changes := make([]Impact, len(plan.Parts))
	for i, part := range plan.Parts {
		changes[i] = part.Impact
	}
	entry := entryFor(record.Ship, request.Stamp, changes)
	entry.OnlyHeld = !request.ThroughFreeze && len(plan.starts) == 0 && !slices.ContainsFunc(plan.Parts, func(part ReleasePart) bool { return part.Objection != "" })
	if entry.OnlyHeld = entry.OnlyHeld || len(plan.removals.Seen) == len(plan.Parts); request.ThroughFreeze {
		entry.Summary += ", through any freeze"
	}
	return s.command(ctx, plan.Scope.Ref, entry, func(commands *record.Commands) {
		if len(plan.removals.Seen) < len(plan.Parts) {
			commands.AddRelease(request)
		}
		if plan.removals.Stamp = stamp; plan.HasRemovals() {
			commands.AddRemovals(plan.removals)
		}
		commands.Ended = append(list.Without(commands.Ended, plan.starts), plan.starts...)
	})
}
