package preview

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/preview/diff"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Review is what a revision would do to a target. It is the output of 'diff --revision -o json'.
type Review struct {
	Version   int    `json:"version"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Source    string `json:"source"`
	Revision  string `json:"revision"`
	// Commit is what a branch or a tag has resolved to.
	Commit string `json:"commit,omitempty"`
	// NeedsPerson is true if it is for any Application.
	NeedsPerson bool `json:"needsPerson"`
	// Applications are those that have the source, in order of wave.
	Applications []Prospect        `json:"applications"`
	Differences  []diff.Difference `json:"differences"`
	Notes        []string          `json:"notes,omitempty"`
}

// Reviewer has what a Review needs.
type Reviewer struct {
	// Target is the set, or any Application that has its policy.
	Target       document.Document
	Applications []document.Document
	// Siblings are the set's other Applications, where the review is of only one.
	Siblings []document.Document
	Render   diff.Renderer
	// Cluster is read only where the policy has guards.
	Cluster diff.ClusterReader
	// Git is read only where a class inspects commits.
	Git commit.Repositories
	// SkipsRepeats is that of commit.Question.
	SkipsRepeats func() (bool, error)
	Now          time.Time
	// ShowValues is that of diff.Comparison.
	ShowValues bool
}

// reviewedRenders is higher than a plan's limit, since someone has asked for nothing else.
const reviewedRenders = 50

// Review fills in what a revision of one origin would do. The review's Commit, if it has one, is what is rendered.
func (r Reviewer) Review(ctx context.Context, review Review, revision Revision, origin rule.Origin) (Review, error) {
	all := slices.Concat(r.Applications, r.Siblings)
	a := automationOf(r.Target).among(all, all)
	applications := slices.Clone(r.Applications)
	slices.SortStableFunc(applications, func(x, y document.Document) int { return a.positionOf(x) - a.positionOf(y) })

	var moves []diff.Move
	var inputs []movedInputs
	for _, application := range applications {
		sources := writtenInputs(application).Sources
		if slices.ContainsFunc(sources, func(s change.Source) bool { return revision.moves(s, origin) }) {
			move, moved := moveTo(application, func(i int) (string, bool) {
				return cmp.Or(review.Commit, revision.Name), revision.moves(sources[i], origin)
			})
			moves, inputs = append(moves, move), append(inputs, moved)
		}
	}
	if len(moves) == 0 {
		return review, fmt.Errorf("no source of %s has the targetRevision %s: correct --follows", origin, strings.Join(revision.Follows, " or "))
	}

	comparison := diff.Comparison{Render: r.Render, Policy: a.policy, Cluster: r.Cluster, Limit: reviewedRenders, ShowValues: r.ShowValues}
	moving := slices.DeleteFunc(slices.Clone(moves), func(m diff.Move) bool { return m.Summary == "" })
	review.Source, review.Differences = origin.String(), append([]diff.Difference{}, comparison.Of(ctx, moving)...)
	differences := map[string]diff.Difference{}
	for _, d := range review.Differences {
		for _, name := range d.Applications {
			differences[name] = d
		}
	}
	for i, move := range moves {
		changes, err := r.changesOf(ctx, a, move.Application, inputs[i])
		prospect := a.prospectOf(move.Application, changes, differences[move.Application.Name()])
		if err != nil {
			prospect = Prospect{Name: prospect.Name, Wave: prospect.Wave, Changes: []ClaimedChange{{Summary: move.Summary}}, Fate: Unknown, Because: "its class depends on the commit's files"}
			review.note("The commit cannot be read: " + err.Error())
		}
		review.Applications = append(review.Applications, prospect)
		review.NeedsPerson = review.NeedsPerson || prospect.Fate.needsPerson()
	}
	r.noteFreezes(&review, a.policy)
	return review, ctx.Err()
}

func (r *Review) note(text string) {
	if !slices.Contains(r.Notes, text) {
		r.Notes = append(r.Notes, text)
	}
}

// changesOf divides a commit by its files, where the agent would.
func (r Reviewer) changesOf(ctx context.Context, a automation, application document.Document, s movedInputs) ([]change.Change, error) {
	changes := change.Diff(s.before, s.after, a.imageKeys())
	if a.policy == nil || !a.policy.Inspects() {
		return changes, nil
	}
	name := observed.Name{Namespace: application.Namespace(), Name: application.Name()}
	home := cmp.Or(application.Text("status", "controllerNamespace"), name.Namespace)
	question := commit.Question{
		Application: name.Instance(home), Before: s.before, After: s.after, Policy: a.policy, InLaterWave: a.positionOf(application) != 0,
		Tools: application.Texts("status", "sourceTypes"), SkipsRepeats: r.SkipsRepeats,
	}
	if len(question.Tools) == 0 {
		question.Tools = []string{application.Text("status", "sourceType")}
	}
	verdicts, err := commit.Judge(question, r.Git, func(from, to []string) (bool, error) {
		before, after, err := r.Render(ctx, application, from, to)
		return before.DiffersOnlyInImages(after), err
	})
	return PartsOf(changes, verdicts, s.after), err
}

// PartsOf replaces each commit that has a verdict with its automatic and its held part. after has the inputs with all the changes.
func PartsOf(changes []change.Change, verdicts []change.Verdict, after change.Inputs) []change.Change {
	var parts []change.Change
	for _, c := range changes {
		if i := slices.IndexFunc(verdicts, func(v change.Verdict) bool { return v.IsAbout(c) }); i >= 0 {
			automatic, held := c.Cut(change.Point{Files: &verdicts[i]}, after)
			for _, part := range list.Without([]*change.Change{automatic, held}, []*change.Change{nil}) {
				parts = append(parts, *part)
			}
		} else {
			parts = append(parts, c)
		}
	}
	return parts
}

func (r Reviewer) noteFreezes(review *Review, p *policy.Policy) {
	if p == nil || !p.AgentStarts {
		return
	}
	for _, freeze := range p.Freezes {
		isDelayed := func(prospect Prospect) bool { return prospect.Fate != NoChange && freeze.Covers(prospect.Wave) }
		if r.Now.Before(freeze.Until.Value()) && slices.ContainsFunc(review.Applications, isDelayed) {
			review.note(fmt.Sprintf("From %s until %s, freeze %q delays the syncs in its waves.", freeze.From, freeze.Until, freeze.Name))
		}
	}
}
