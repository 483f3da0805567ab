package frozen

import (
	"cmp"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// readRenders accounts for the objects that render otherwise although no input that matters has changed.
// An inert commit may still have changed a Secret, since renders mask those.
func (u update) readRenders(report snapshot.Report) {
	r := &u.record
	rerendered := where(report.Rerendered, func(o snapshot.Rerendered) bool { return u.otherOwner(o.Object) == "" })
	var keys []string
	var objects []manifest.Object
	for _, object := range rerendered {
		objects = append(objects, object.Object)
		for _, key := range object.SecretKeys {
			keys = append(keys, object.String()+" "+key)
		}
	}
	content := &r.Content
	editsFiles := u.has(func(c *pendingChange) bool { return c.editsFiles })
	staysMasked := (content.MaskedChange != "" || editsFiles) && report.Blind
	content.Render, content.Rerendered, content.MaskedChange = "", nil, ""
	isRandom := func(key string) bool { return slices.Contains(content.RandomKeys, key) }
	switch {
	case !u.hasEqualRender():
		content.RandomKeys = slices.Compact(slices.Sorted(slices.Values(slices.Concat(content.RandomKeys, keys))))
	case staysMasked || len(where(keys, isRandom)) < len(keys):
		content.MaskedChange = u.memory.comparison.desired
		return
	case !report.Blind: // A key that another commit renders as it was deployed is not random.
		content.RandomKeys = keys
	}
	if len(objects) > 0 {
		content.Render, content.Rerendered = document.Digest("render", rerendered), objects
	} else if r.Baseline.Render != "" { // The same difference is a new change when it comes again.
		baseline := *r.Baseline
		baseline.Render, r.Baseline = "", &baseline
	}
}

// addContentChanges lists what only the snapshot shows.
func (u update) addContentChanges() {
	r := &u.record
	if r.Baseline == nil {
		return
	}
	u.unmaskCommits()
	u.Desired.Render = cmp.Or(r.Content.Render, r.Baseline.Render)
	if u.Desired.Render != r.Baseline.Render {
		u.changes = append(u.changes, u.classify([]change.Change{change.Render(r.Content.Render, u.Filter().Objects(r.Content.Rerendered))})...)
	} else if r.Content.Render != "" {
		u.note("even after its sync, Argo CD renders " + u.nameObjects(r.Content.Rerendered) + " otherwise than it is deployed")
	}
	if hint := u.frozenLists(r.Content.Rerendered); hint != "" {
		u.note(hint)
	}
}

// frozenLists names the objects that an ignored field may keep a sync from changing, or returns "".
func (a *app) frozenLists(objects []manifest.Object) string {
	custom := where(objects, func(object manifest.Object) bool { return !object.IsBuiltIn() })
	if len(custom) == 0 || len(a.Desired.Settings.Ignored) == 0 {
		return ""
	}
	return "Argo CD cannot sync a list of " + a.nameObjects(custom) + " while a field of its items is ignored; if one is, exclude the object instead"
}

// hasJustDeployed is true until the first inspection after a sync, if that comes soon.
func (a *app) hasJustDeployed(now time.Time) bool {
	r, op := &a.record, a.Operation
	return r.Content.Snapshot != r.Deployment && op.Full() && op.Key == r.Deployment && now.Before(op.FinishedAt.Add(renderLasts))
}

// acceptRender takes a difference that a sync has only just left for one that no sync removes, such as a webhook's work.
// It stays a change where a class would try once more, or where a person can remove its cause.
func (u update) acceptRender() {
	r := &u.record
	if !u.shipsRenders() && u.frozenLists(r.Content.Rerendered) == "" {
		baseline := *r.Baseline
		baseline.Render, r.Baseline = r.Content.Render, &baseline
	}
}

func (a *app) shipsRenders() bool {
	return policy.NeedOf(a.policy().ClassFor(rule.ChangeRender), policy.NoWave) == policy.NeedsNobody
}
