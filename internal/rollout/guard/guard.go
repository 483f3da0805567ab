// Package guard works out what a sync would do to each object, and which change guard objects to that.
//
// An object counts as deleted if Argo CD or Kubernetes may delete it in any way, even to create it again.
// Where it is not sure that an object stays as it is, that counts as an update.
//
// It is pure, and may import change, conceal, policy, rule, manifest and problem.
package guard

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/conceal"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Purpose says which effects of a sync the guards judge.
type Purpose int

// The purposes.
const (
	// Rollout deploys a change. Every effect is judged.
	Rollout Purpose = iota
	// Rollback deploys what ran before. Only its deletions are judged, and it can leave its pruning to a Prune.
	Rollback
	// Prune deletes some objects, and applies none.
	Prune
	// Removal deletes the Application, with all its objects but those that are Kept.
	Removal
)

// Sync is one that the agent would start.
type Sync struct {
	Purpose Purpose
	// Baseline is nil where the cluster need not be as that left it.
	Baseline      *change.Inputs
	Next, Desired change.Inputs
	Policy        *policy.Policy
	// Filter, which may be nil, hides what the names in an objection may have of inline values.
	Filter *conceal.Filter
	// Kept are objects that the sync will not prune.
	Kept []manifest.Object
	// ToPrune are the objects of a Prune.
	ToPrune []manifest.Object
	// Fragile is the Verdict's of the rollout that a Rollback takes back, or nil if that is not known.
	Fragile *[]manifest.Object
}

// Verdict is what the guards say of a sync.
type Verdict struct {
	// Objection says which guard holds the sync, and for which objects. It is empty if none does.
	// For a Rollback, it is only about what is deleted without pruning.
	Objection string
	// DefersPruning is true of a Rollback that must not prune.
	DefersPruning bool
	// Held are the objects of a Prune that the Objection is about.
	Held []manifest.Object
	// Deleted are the Application's own objects that a Removal deletes.
	Deleted []manifest.Object
	// Fragile, of a Rollout, are the objects that a return to what is live now could delete without pruning.
	// They stand in for the render of that return, which Argo CD cannot give once the inline settings have changed.
	Fragile []manifest.Object
}

// Renderer renders an Application with other inputs than its own.
type Renderer func(change.Inputs) (manifest.Render, error)

// Judge asks the policy's guards about the sync. An error means that its effects are not known.
func (s Sync) Judge(render Renderer, cluster Cluster) (Verdict, error) {
	j := &judgement{Sync: s, cluster: indexOf(cluster)}
	var verdict Verdict
	var err error
	switch s.Purpose {
	case Rollout:
		verdict, err = j.ofRollout(render)
	case Rollback:
		verdict, err = j.ofRollback(render)
	case Prune:
		verdict = j.ofPrune()
	case Removal:
		verdict = j.ofRemoval()
	}
	if err = cmp.Or(err, j.err); err != nil {
		return Verdict{}, err
	}
	return verdict, nil
}

// judgement collects the effects of one sync.
type judgement struct {
	Sync
	cascade
	cluster *index
}

func (j *judgement) objection(keep func(effect) bool) string {
	objection, _ := j.objectionTo(list.Where(j.effects, keep))
	return objection
}

func (j *judgement) ofRollout(render Renderer) (Verdict, error) {
	if err := j.findEffects(render); err != nil {
		return Verdict{}, err
	}
	fragile := slices.DeleteFunc(j.cluster.deployed(), func(object manifest.Object) bool { return !j.isFragile(object) && !j.cluster.isLiveHook(object) })
	for _, e := range j.effects {
		if e.way == recreated && e.isDirect() {
			fragile = append(fragile, e.root)
		}
	}
	slices.SortFunc(fragile, manifest.Object.Compare)
	objection, _ := j.objectionTo(j.effects)
	return Verdict{Objection: objection, Fragile: slices.Compact(fragile)}, nil
}

// isFragile reports whether the live object has a setting under which an apply can delete something.
func (j *judgement) isFragile(object manifest.Object) bool {
	live := j.cluster.resources[object].Live
	return manifest.IsForced(live) || manifest.DeletesClaims(live, "whenScaled")
}

func (j *judgement) ofRollback(render Renderer) (Verdict, error) {
	if err := j.findEffects(render); err != nil {
		return j.ofUnrenderedRollback(err)
	}
	return Verdict{
		Objection:     j.objection(func(e effect) bool { return e.action == rule.ActionDelete && e.way != pruned && e.way != dropped }),
		DefersPruning: j.objection(func(e effect) bool { return e.action == rule.ActionDelete && e.way != dropped }) != "",
	}, nil
}

// ofUnrenderedRollback lets the rollback go without pruning if no guard would object to the worst that it could do.
// Otherwise it returns the error of the render.
func (j *judgement) ofUnrenderedRollback(err error) (Verdict, error) {
	for _, object := range j.cluster.deployed() {
		if j.Fragile == nil || slices.Contains(*j.Fragile, object) || j.isFragile(object) {
			d := j.deletionOf(object, suspected)
			d.delete(object)
			d.deleteAll(manifest.ClaimsOf(j.cluster.resources[object].Live))
		}
	}
	if objection, _ := j.objectionTo(j.effects); objection != "" {
		return Verdict{}, fmt.Errorf("%w; at worst, %s", err, objection)
	}
	return Verdict{DefersPruning: true}, nil
}

// ofPrune takes each object for live, since the comparison may be older than the sync that has left it.
func (j *judgement) ofPrune() Verdict {
	for _, object := range j.ToPrune {
		if !isSpared(j.cluster.resources[object].Live) {
			j.deletionOf(object, pruned).delete(object)
		}
	}
	objection, held := j.objectionTo(j.effects)
	return Verdict{Objection: objection, Held: held}
}

func (j *judgement) ofRemoval() Verdict {
	var deleted []manifest.Object
	for _, object := range j.cluster.deployed() {
		if j.cluster.goesWithApplication(object) && !slices.ContainsFunc(j.Kept, object.Is) {
			deleted = append(deleted, object)
		}
	}
	slices.SortFunc(deleted, manifest.Object.Compare)
	for _, object := range deleted {
		j.from(j.cluster, object, pruned, nil).delete(object)
	}
	objection, _ := j.objectionTo(j.effects)
	return Verdict{Objection: objection, Deleted: deleted}
}

func (j *judgement) deletionOf(root manifest.Object, way way) deletion {
	return j.from(j.cluster, root, way, j.Next.Settings.Options)
}
