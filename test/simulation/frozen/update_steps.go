package frozen

import (
	"cmp"
	"maps"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Under a class that finishes, each wave takes one revision at a time: see survey_steps.go. An Application's
// pending chart or commit is then divided into the step to that revision, and the rest, which is deferred.

// unaffectedKept bounds Footing.Unaffected, and abbreviated is the length of its entries.
const (
	unaffectedKept = 64
	abbreviated    = 12
)

// supply is a chart or a repository of an Application's whose revisions one class claims, and finishes.
type supply struct {
	// key is that of Record.Tracking.
	key    string
	source change.Source
	class  *rule.RolloutClass
}

// footingKey has the URL as it is written, because records keep it.
func footingKey(source change.Source) string {
	return document.Digest(source.RepoURL + "\n" + source.Chart)
}

// supplies leaves out a repository that the sources follow at several branches, or that several classes have a say in.
func (a *app) supplies() []supply {
	finishes := func(class rule.RolloutClass) bool { return class.OnNewer == rule.NewerFinish }
	if p := a.policy(); !slices.ContainsFunc(p.Classes, finishes) || !p.AgentSyncs() || p.Inspects() {
		return nil
	}
	var all []supply
	for _, source := range a.Desired.Sources {
		class, key := a.policy().ClassFor(source.Kinds()[0]), footingKey(source)
		disagrees := func(other change.Source) bool {
			hasOtherClass := slices.ContainsFunc(other.Kinds(), func(kind rule.Change) bool { return a.policy().ClassFor(kind) != class })
			return other.Origin() == source.Origin() && (other.Track() != source.Track() || hasOtherClass)
		}
		isListed := slices.ContainsFunc(all, func(s supply) bool { return s.source.Origin() == source.Origin() })
		if class != nil && class.IsAutomatic() && finishes(*class) && hasWaves(*class) && !isListed && !slices.ContainsFunc(a.Desired.Sources, disagrees) {
			all = append(all, supply{key, source, class})
		}
	}
	return all
}

// revisionIn returns the supply's revision in some inputs, or "".
func (s supply) revisionIn(inputs *change.Inputs) string {
	if inputs != nil {
		for _, source := range inputs.Sources {
			if source.Origin() == s.source.Origin() {
				return source.Revision
			}
		}
	}
	return ""
}

// pendingOf returns the Application's change of the supply, or nil.
func (a *app) pendingOf(s supply) *pendingChange {
	for _, c := range a.changes {
		if c.Revision() != "" && c.Moves()[0].Before.Origin() == s.source.Origin() {
			return c
		}
	}
	return nil
}

// runsRevision reports whether the Application has deployed the revision, or one that renders the same.
func (a *app) runsRevision(s supply, revision string) bool {
	return revision != "" && (s.revisionIn(a.record.Baseline) == revision || slices.Contains(a.record.Tracking[s.key].Unaffected, abbreviate(revision)))
}

// isAhead reports whether the Application may run something newer than the revision, as after a person's sync.
func (a *app) isAhead(s supply, revision record.Revision) bool {
	return revision.Name != s.source.Revision && a.record.Tracking[s.key].SyncedAt.After(revision.NewestAt)
}

func abbreviate(commit string) string { return commit[:min(len(commit), abbreviated)] }

// followSteps divides the pending changes by the steps in the record.
func (u update) followSteps() {
	footings, trying := map[string]record.Tracking{}, ""
	supplies := u.supplies()
	for _, s := range supplies {
		footing, found := u.record.Tracking[s.key]
		if !found {
			footing.SyncedAt = u.now
		}
		if c := u.pendingOf(s); c != nil && c.inert {
			footing.Unaffected = withLatest(footing.Unaffected, abbreviate(c.Revision()), unaffectedKept)
		}
		footings[s.key], trying = footing, trying+footing.Trying.Name
	}
	u.record.Tracking = footings
	if u.memory.trying != trying {
		u.memory.trying, u.memory.steppedAt = trying, u.pass.memory.now
	}
	for _, s := range supplies {
		switch c := u.pendingOf(s); {
		case c == nil || !c.isAutomatic() || u.has((*pendingChange).bringsAll):
		case footings[s.key].Apart:
			u.note("on_newer cannot finish it, because the Applications follow different repositories, branches or versions")
		default:
			u.divideAtStep(s, c, footings[s.key].Trying)
		}
	}
}

func (u update) divideAtStep(s supply, c *pendingChange, trying record.Revision) {
	if trying.Name == c.Revision() {
		c.isStep = true
		return
	}
	first, rest, ok := c.Through(trying.Name, u.Desired)
	if !ok || trying.Name == "" || u.runsRevision(s, trying.Name) || u.isAhead(s, trying) {
		c.deferred = true
		return
	}
	step := &pendingChange{Change: first, classes: c.classes, isStep: true, rejected: u.rejects(first)}
	u.replace(c, step, &pendingChange{Change: rest, classes: c.classes, deferred: true})
}

// stepIDs are those of the revisions that the wave is trying, so that a rollback of one holds although a newer one is desired.
func (a *app) stepIDs() []string {
	sources := slices.Clone(a.Desired.Sources)
	for i, source := range sources {
		if len(a.record.Tracking) > 0 {
			first := sources[slices.IndexFunc(sources, func(other change.Source) bool { return other.Origin() == source.Origin() })]
			sources[i].Revision = cmp.Or(a.record.Tracking[footingKey(first)].Trying.Name, source.Revision)
		}
	}
	return a.Desired.WithSources(sources).SourceIDs()
}

// noteOwnSync is for a deployment, while the baseline is still the one before it.
func (u update) noteOwnSync(inputs change.Inputs) {
	r := &u.record
	r.Tracking = maps.Clone(r.Tracking)
	for _, s := range u.supplies() {
		footing, found := r.Tracking[s.key]
		revision := s.revisionIn(&inputs)
		if !found {
			continue
		}
		if revision != s.revisionIn(r.Baseline) && revision != footing.Trying.Name && r.Attempt.Purpose != record.Rollback {
			footing.SyncedAt = u.now
		}
		footing.Unaffected = nil // Those were judged beside other inputs.
		r.Tracking[s.key] = footing
	}
}
