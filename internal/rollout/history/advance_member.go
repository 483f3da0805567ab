package history

import (
	"cmp"
	"hash/crc32"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// follower moves one Application on in each of its rollouts.
type follower struct {
	*advance
	*Member
	// position is negative until it takes part in a rollout.
	position int
	// accounted has the rollouts whose change it has synced last, or has pending.
	accounted []*Rollout
}

func (a *advance) follow(m *Member) {
	f := follower{advance: a, Member: m, position: -1}
	if position, listed := a.positions[m.Name]; listed {
		f.position = position
	}
	f.followSync()
	f.followUndoing()
	f.followRecreation()
	if !m.Known {
		return
	}
	for _, c := range m.Pending {
		f.followPending(c)
	}
	for _, r := range a.open {
		if f.stageIn(r).isActive() && !slices.Contains(f.accounted, r) && !r.IsRemoval() {
			f.followEarlier(r)
		}
	}
}

func (f *follower) stageIn(r *Rollout) stage { return r.Stages.at(f.position) }

func (f *follower) followSync() {
	if f.Sync.Phase == Reverting || f.Sync.Phase == Reverted {
		f.followRollback()
		return
	}
	if len(f.Synced) > 0 && f.isNews(f.Sync.ID) {
		f.beginSync()
	}
	for _, c := range f.Synced {
		f.followReturn(c)
		r := f.latest(c, syncing, applied, failing, done, leftBehind, rollingBack, rolledBack)
		if r == nil || f.stageIn(r) == rolledBack && f.Rejection != nil || f.Applications[f.position].Sync != checksum(f.Sync.ID) {
			continue
		}
		if f.IsNew && f.Sync.Phase != Running && c.Key != change.CreateKey {
			continue
		}
		if f.Sync.Phase == Stopped && f.Failure == "" && !f.undoes(c) {
			continue // What is pending says whether it will be tried again.
		}
		if f.accounted = append(f.accounted, r); f.Sync.Phase == Deployed {
			f.noteSync(r, cmp.Or(f.Sync.FinishedAt, f.now), true)
		}
		switch {
		case f.undoes(c):
			if f.Failure != "" && f.stageIn(r) != rollingBack { // A class plans its rollback in the pass that finds the failure.
				f.enter(r, failing)
			}
			f.enter(r, rollingBack)
		case f.Sync.Phase == Running:
		case f.Failure != "":
			f.enter(r, failing)
		case f.Through:
			f.enter(r, done)
		case f.stageIn(r) != done:
			f.enter(r, applied)
		}
	}
}

// followReturn puts an Application back into a rollout if it only seemed deleted, as during a restore: its last sync is still the same.
func (f *follower) followReturn(c Claimed) {
	r := f.latest(c)
	if r == nil || f.IsNew || f.Sync.Phase == Stopped && f.Failure == "" {
		return
	}
	if s := f.stageIn(r); (s == deleted || s == left || s == abandoned) && f.Applications[f.position].Sync == checksum(f.Sync.ID) {
		f.move(r, f.position, map[stage]stage{deleted: syncing, left: syncing, abandoned: failing}[s])
	}
}

// followRecreation keeps an Application that is made again in its rollouts, whose changes are pending only after its first deployment.
// It starts without any that it had yet to prove.
func (f *follower) followRecreation() {
	if !f.IsNew {
		return
	}
	for _, r := range f.open {
		s := f.stageIn(r)
		if r.Key == change.CreateKey || r.IsRemoval() || !s.isActive() || s == rollingBack || slices.Contains(f.accounted, r) {
			continue
		}
		if f.accounted = append(f.accounted, r); s != failing && f.Sync.By == "" {
			f.enter(r, waiting)
		}
	}
}

// undoes is true of every held change, since those of one sync share a key.
func (f *follower) undoes(c Claimed) bool {
	return len(f.Undoing) > 0 && (c.Class == "" || slices.Contains(f.Undoing, c.Key))
}

func checksum(id string) uint32 { return crc32.ChecksumIEEE([]byte(id)) }

// isNews reports whether a sync has yet to be accounted for, and did not end before the history began.
func (f *follower) isNews(id string) bool {
	if f.position >= 0 && f.Applications[f.position].Sync != 0 {
		return f.Applications[f.position].Sync != checksum(id)
	}
	return f.Sync.Awaited || f.Sync.Phase == Running || !f.Sync.StartedAt.Before(f.Since)
}

func (f *follower) beginSync() {
	for _, c := range f.Synced {
		r := f.join(c)
		if r == nil {
			continue
		}
		f.enter(r, syncing)
		started := f.now
		if at := f.Sync.StartedAt; !at.IsZero() && at.Before(started) {
			started = at
		}
		if started.Before(r.StartedAt) && r.ID >= f.firstNewID {
			r.StartedAt = started
		}
		f.noteSync(r, started, false)
		hasStarted := slices.ContainsFunc(r.Waves, func(w Wave) bool { return w.Name == f.Wave })
		if c.InWaves && f.Wave != "" && !hasStarted && f.stageIn(r) == syncing {
			r.Waves = append(r.Waves, Wave{Name: f.Wave, StartedAt: started})
			slices.SortStableFunc(r.Waves, func(a, b Wave) int { return a.StartedAt.Compare(b.StartedAt) })
		}
		if c.Approval != nil && f.Sync.By == "" {
			f.noteApproval(r, c, started)
		}
		if f.Sync.By != "" {
			f.note(r, OutsideSync, record.Stamp{By: f.Sync.By, At: started})
		}
		f.overtake(r)
	}
	if f.position >= 0 {
		f.Applications[f.position].Sync, f.changed = checksum(f.Sync.ID), true
	}
}

// noteApproval enters a rule once for a wave, at the first sync that it has let through.
func (f *follower) noteApproval(r *Rollout, c Claimed, at time.Time) {
	entry := Entry{Kind: Approval, Stamp: record.Stamp{By: "rule " + c.Approval.Name, At: at, Reason: c.Approval.Reason}, Summary: c.Summary, Wave: f.Wave}
	if !slices.ContainsFunc(r.Entries, func(e Entry) bool { return e.Kind == Approval && e.By == entry.By && e.Wave == entry.Wave }) {
		r.add(entry)
	}
}

// overtake takes the Application out of the rollouts that come before the one which it now syncs.
func (f *follower) overtake(newer *Rollout) {
	for _, r := range f.series[f.seriesOf(newer)] {
		isStillWanted := func(c Claimed) bool { return r.Key == c.Key && newer.Key != c.Key }
		if r.ID < newer.ID && f.stageIn(r).isActive() && !slices.ContainsFunc(f.Synced, isStillWanted) {
			f.enter(r, dropped)
		}
	}
}

func (f *follower) followPending(c Claimed) {
	if c.Rejected && c.Key != change.CreateKey { // Until its start is known, a first deployment has all that is desired.
		f.followRejected(c)
		return
	}
	if f.Sync.Phase != Deployed && slices.Contains(f.accounted, f.latest(c, syncing, failing, leftBehind)) {
		return // A change stays pending until its sync has succeeded.
	}
	if r := f.join(c); r != nil {
		if s := f.stageIn(r); c.Stop == "" || s != failing && s != abandoned {
			f.enter(r, waiting)
		}
		f.accounted = append(f.accounted, r)
		// Where the verdict is from this rollout, that has its sync.
		if c.Stop != "" && len(r.Syncs.Of)+len(r.Waves) == 0 && !slices.ContainsFunc(r.Entries, func(e Entry) bool { return e.Kind == Halt }) {
			r.add(Entry{Kind: Halt, Stamp: record.Stamp{At: f.now, Reason: c.Stop}})
			f.changed = true
		}
	}
}

// followRejected passes over the rollout of a person's sync that went back, whose change may have the same key.
func (f *follower) followRejected(c Claimed) {
	for _, r := range slices.Backward(f.series[f.seriesFor(c)]) {
		wentBack := f.Sync.Phase == Deployed && slices.Contains(f.accounted, r)
		if r.Key != c.Key || f.stageIn(r) == absent || wentBack {
			continue
		}
		hasRolledBack := (f.Sync.Phase == Reverting || f.Sync.Phase == Reverted) && f.Sync.StartedAt.After(r.StartedAt)
		switch s := f.stageIn(r); {
		case s == waiting && !r.Syncs.has(f.position) && !hasRolledBack: // It never had the change to roll back.
		case f.Sync.Phase == Reverting && s != rolledBack:
			f.enter(r, rollingBack)
		default:
			f.enter(r, rolledBack)
		}
		f.accounted = append(f.accounted, r)
		return
	}
}

// followEarlier is for a rollout whose change is neither pending nor part of the last sync.
func (f *follower) followEarlier(r *Rollout) {
	mayStillCome := func(c Claimed) bool { return c.Deferred && f.seriesFor(c) == f.seriesOf(r) }
	switch s := f.stageIn(r); {
	case s == waiting && f.syncsUnderAnotherClass(r):
		if f.Sync.Phase == Deployed {
			f.noteSync(r, cmp.Or(f.Sync.FinishedAt, f.now), true)
			f.enter(r, applied)
		}
	case s == waiting && slices.ContainsFunc(f.Pending, mayStillCome) && !f.isOutrun(r):
		f.enter(r, waiting)
	case s == applied && f.Failure != "", s == failing && f.Failure != "":
		f.enter(r, failing)
	case s == applied && f.Through:
		f.enter(r, done)
	case s == rollingBack && f.Sync.Phase == Reverting:
	case s == rollingBack && r.Syncs.isDeployed(f.position) && len(f.Undoing) == 0 && f.Rejection == nil: // A person has called it off.
		f.enter(r, applied)
	case s != applied:
		f.enter(r, dropped)
	}
}

// syncsUnderAnotherClass is true where all of a rollout's commit has gone out in the sync of another, as after a release.
func (f *follower) syncsUnderAnotherClass(r *Rollout) bool {
	if r.Key.Part != change.Commit || f.Failure != "" || len(f.Held) > 0 {
		return false
	}
	return slices.ContainsFunc(f.Synced, func(c Claimed) bool { return c.Key == r.Key })
}

// isOutrun is true of a rollout that no later wave will take. One newer rollout that has come as far may still soak, but not two.
func (a *advance) isOutrun(r *Rollout) bool {
	asFar := 0
	for _, other := range a.series[a.seriesOf(r)] {
		if other.ID > r.ID && len(other.Waves) >= len(r.Waves) && other.Outcome != Failed && other.Outcome != RolledBack {
			asFar++
		}
	}
	return len(r.Waves) == 0 || asFar > 1 || r.Stages.has(abandoned, rolledBack)
}

// enter moves the Application to a stage, and writes the entry that goes with that.
func (f *follower) enter(r *Rollout, to stage) {
	from := f.stageIn(r)
	if to == failing && from != failing && (from != leftBehind || !r.mayHave(Failure, f.Name)) {
		f.note(r, Failure, record.Stamp{At: f.now, Reason: f.Failure})
	}
	switch {
	case to == rollingBack:
	case to.isActive() && (f.LeftBehind || from == leftBehind && !r.IsOpen()):
		to = leftBehind
	case to == dropped && from == failing:
		to = abandoned
	}
	if to == from {
		return
	}
	f.position = f.positionOf(f.Name, f.Cluster)
	f.move(r, f.position, to)
	switch {
	case to == leftBehind:
		f.note(r, LeftBehind, record.Stamp{At: f.now, Reason: f.Failure})
	case to == done && from == leftBehind:
		f.note(r, CaughtUp, record.Stamp{At: f.now})
	case to == rollingBack:
		f.note(r, RollbackRequest, f.rejection())
	case to == rolledBack:
		f.noteRollback(r)
	}
}

func (f *follower) note(r *Rollout, kind Kind, stamp record.Stamp) {
	r.add(Entry{Kind: kind, Stamp: stamp, Applications: []string{f.Name}})
	f.changed = true
}
