package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// syncs has the last sync of a rollout's change by each Application that has had one. It is stored by column, with
// what many syncs share kept once, since a rollout can have thousands.
type syncs struct {
	// Of has the positions of the Applications, in order. At and With have an element for each.
	Of []int `json:"of"`
	// At has the seconds from Base to the end of a sync that has succeeded, or to the start of any other.
	At   []int64   `json:"at"`
	Base time.Time `json:"base"`
	// With has positions in Settings.
	With     []int     `json:"with"`
	Settings []setting `json:"settings"`
}

// setting is what several syncs can have in common.
type setting struct {
	Wave   string `json:"wave,omitempty"`
	Commit string `json:"commit,omitempty"`
	// By is empty for the agent and for auto-sync.
	By       string `json:"by,omitempty"`
	Deployed bool   `json:"deployed,omitempty"`
	// Cluster is set once the Application has moved on to another.
	Cluster string `json:"cluster,omitempty"`
}

func (s syncs) clone() syncs {
	s.Of, s.At, s.With, s.Settings = slices.Clone(s.Of), slices.Clone(s.At), slices.Clone(s.With), slices.Clone(s.Settings)
	return s
}

func (s *syncs) get(position int) (at time.Time, with setting, found bool) {
	i, found := slices.BinarySearch(s.Of, position)
	if !found {
		return at, with, false
	}
	return s.Base.Add(time.Duration(s.At[i]) * time.Second), s.Settings[s.With[i]], true
}

func (s *syncs) has(position int) bool {
	_, found := slices.BinarySearch(s.Of, position)
	return found
}

func (s *syncs) isDeployed(position int) bool {
	_, with, _ := s.get(position)
	return with.Deployed
}

func (s *syncs) set(position int, at time.Time, with setting) {
	s.Base, s.Settings = cmp.Or(s.Base, at.UTC().Truncate(time.Second)), list.With(s.Settings, with)
	i, found := slices.BinarySearch(s.Of, position)
	if !found {
		s.Of, s.At, s.With = slices.Insert(s.Of, i, position), slices.Insert(s.At, i, 0), slices.Insert(s.With, i, 0)
	}
	s.At[i], s.With[i] = at.Unix()-s.Base.Unix(), slices.Index(s.Settings, with)
}

// isSound is false for damaged columns.
func (s *syncs) isSound(applications int) bool {
	isOutside := func(limit int) func(int) bool { return func(i int) bool { return i < 0 || i >= limit } }
	areEven := len(s.At) == len(s.Of) && len(s.With) == len(s.Of)
	return areEven && !slices.ContainsFunc(s.Of, isOutside(applications)) && !slices.ContainsFunc(s.With, isOutside(len(s.Settings)))
}

// noteSync enters the start of the Application's last sync, or its success, which it does once.
func (f *follower) noteSync(r *Rollout, at time.Time, isDeployed bool) {
	if isDeployed && r.Syncs.isDeployed(f.position) {
		return
	}
	if known := &f.Applications[f.position]; known.Cluster != f.Sync.Cluster {
		for _, earlier := range f.Rollouts {
			if at, with, found := earlier.Syncs.get(f.position); found && with.Cluster == "" {
				with.Cluster = known.Cluster
				earlier.Syncs.set(f.position, at, with)
			}
		}
		known.Cluster = f.Sync.Cluster
	}
	r.Syncs.set(f.position, at, setting{Wave: f.Wave, Commit: f.Sync.Commit, By: f.Sync.By, Deployed: isDeployed})
	f.changed = true
}

// Result is what has become of a rollout's change in one Application.
type Result string

// The results of an Application that has rolled the change back, and of one that the agent has deleted.
const (
	WasRolledBack Result = "RolledBack"
	WasRemoved    Result = "Removed"
)

var resultOfStage = map[stage]Result{
	waiting: "Waiting", syncing: "Syncing", applied: "Applied", failing: "Failed", abandoned: "Failed", done: "Deployed", leftBehind: "LeftBehind",
	rollingBack: "RollingBack", rolledBack: WasRolledBack, dropped: "Superseded", deleted: "Deleted",
	left: Result(Dropped), returned: Result(Returned),
}

var resultOfRemoval = map[stage]Result{syncing: "Removing", done: WasRemoved}

// Part is one Application's part in a rollout. All but its name and its result are empty where that is not on record.
type Part struct {
	Application string `json:"application"`
	Cluster     string `json:"cluster,omitempty"`
	Wave        string `json:"wave,omitempty"`
	Result      Result `json:"result"`
	// DeployedAt is when its sync of the change succeeded.
	DeployedAt time.Time `json:"deployedAt,omitzero"`
	// Commit has those of the sync's Git sources.
	Commit string `json:"commit,omitempty"`
	// AllowedBy are the approval and the release that let the sync start, or the person or tool that started it.
	AllowedBy []Entry `json:"allowedBy,omitempty"`
}

// Parts lists a rollout's Applications, by name.
func (h *History) Parts(r *Rollout) []Part {
	var parts []Part
	for position, s := range r.Stages {
		if s == absent {
			continue
		}
		application := h.Applications[position]
		at, with, _ := r.Syncs.get(position)
		part := Part{Application: application.Name, Cluster: cmp.Or(with.Cluster, application.Cluster), Wave: with.Wave, Result: resultOfStage[s], Commit: with.Commit}
		if result, differs := resultOfRemoval[s]; differs && r.IsRemoval() {
			part.Result = result
		}
		if with.Deployed {
			part.DeployedAt = at
		}
		if r.wasSyncedBy(position) {
			part.AllowedBy = r.allowing(application.Name, at, with)
		}
		parts = append(parts, part)
	}
	slices.SortStableFunc(parts, func(a, b Part) int { return cmp.Compare(a.Application, b.Application) })
	return parts
}

// wasSyncedBy also goes by the stage, since a migrated rollout has no syncs.
func (r *Rollout) wasSyncedBy(position int) bool {
	return r.Syncs.has(position) || slices.Contains([]stage{syncing, applied, failing, done, rollingBack, rolledBack}, r.Stages.at(position))
}

// clockSlack is how far the clocks of Argo CD and of the API server may differ.
const clockSlack = 5 * time.Second

// allowing returns the last release and the last approval of a sync that the agent has started, without their Applications.
func (r *Rollout) allowing(application string, at time.Time, with setting) (entries []Entry) {
	if with.By != "" {
		return []Entry{{Kind: OutsideSync, Stamp: record.Stamp{By: with.By, At: at}}}
	}
	for _, kind := range []Kind{Release, Approval} {
		for _, e := range slices.Backward(r.Entries) {
			fits := e.Covers(application) && (e.Wave == "" || e.Wave == with.Wave) && !e.At.After(at.Add(clockSlack))
			if at.IsZero() { // Its wave and its time are not on record.
				fits = slices.Contains(e.Applications, application)
			}
			if e.Kind == kind && fits {
				entries = append(entries, Entry{Kind: kind, Stamp: e.Stamp})
				break
			}
		}
	}
	return entries
}

// LastChange returns the rollout that has had the latest sync, first deployments apart, among the Applications that pass
// a test. Where a wave was only catching up with that, and all is well there, it returns the newest of the series that has had a sync.
// It also names those of them that have synced its change, and have nothing else in its place since. It is nil if there is none.
func (h *History) LastChange(counts func(application string) bool) (last *Rollout, took []string) {
	var lastAt time.Time
	hasSynced := func(r *Rollout, position int) bool {
		return r.wasSyncedBy(position) && counts(h.Applications[position].Name)
	}
	for _, r := range h.Rollouts {
		for position := range r.Stages {
			if r.Key == change.CreateKey || r.IsRemoval() || !hasSynced(r, position) {
				continue
			}
			if at, _, _ := r.Syncs.get(position); !cmp.Or(at, r.StartedAt).Before(lastAt) {
				last, lastAt = r, cmp.Or(at, r.StartedAt)
			}
		}
	}
	if last == nil {
		return nil, nil
	}
	alike := h.Recent(last.Group, last.Key.Subject())
	overtakes := func(r *Rollout) bool {
		for position := range r.Stages {
			if r.ID > last.ID && r.Class == last.Class && r.Key != last.Key && hasSynced(r, position) {
				return true
			}
		}
		return false
	}
	if i := slices.IndexFunc(alike, overtakes); i >= 0 && !last.Stages.has(failing, rollingBack, rolledBack) {
		last = alike[i]
	}
	for position := range last.Stages {
		isLater := func(r *Rollout) bool {
			return r.ID > last.ID && r.Key != last.Key && hasSynced(r, position) && r.Stages.at(position) != rolledBack
		}
		s := last.Stages.at(position)
		if hasIt := s.isActive() && s != waiting || s == done || s == leftBehind; hasIt && hasSynced(last, position) && !slices.ContainsFunc(alike, isLater) {
			took = append(took, h.Applications[position].Name)
		}
	}
	return last, took
}
