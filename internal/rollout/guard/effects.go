package guard

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Renderer renders an Application with other inputs than its own.
type Renderer func(change.Inputs) (manifest.Render, error)

// standing is what Argo CD's last comparison says of an object.
type standing struct {
	isLive, isModified, isSpared bool
}

// digests has one for each object of a render. It is nil for a render that is not to be had.
type digests map[manifest.Object]string

// Effects lists what the sync would do, deletions first. resources are those of Argo CD's comparison with the desired inputs.
func (s Sync) Effects(render Renderer, resources iter.Seq[manifest.Resource]) ([]Effect, error) {
	cluster := map[manifest.Object]standing{}
	for r := range resources {
		options := r.Live.Annotation("argocd.argoproj.io/sync-options")
		cluster[r.Object] = standing{isLive: r.Live != nil, isModified: r.Modified || r.Desired == nil, isSpared: strings.Contains(options, "Prune=false")}
	}
	digestsAt := func(inputs change.Inputs) (digests, error) {
		objects, err := render(inputs)
		if err != nil {
			return nil, err
		}
		found := digests{}
		for _, object := range objects {
			found[s.identify(object, cluster)] += document.Digest(object)
		}
		return found, nil
	}

	next, err := digestsAt(s.Next)
	if err != nil {
		return nil, err
	}
	// The other two only show that an object is unchanged, so it is safe to go without them.
	var before, desired digests
	if s.Baseline != nil && s.Baseline.Render == s.Next.Render && s.Baseline.Destination == s.Next.Destination {
		before, _ = digestsAt(*s.Baseline)
	}
	isDesired := s.Desired.WithSources(s.Next.Sources).Equal(s.Desired)
	if desired = next; !isDesired {
		desired, _ = digestsAt(s.Desired)
	}

	var effects []Effect
	for object, digest := range next {
		state, isCompared := cluster[object]
		// Renders mask a Secret, so only Argo CD's own comparison sees its values.
		staysLive := state.isLive && !state.isModified && desired[object] == digest
		rendersTheSame := before[object] == digest && !object.IsSecret()
		switch isHook := !isCompared && before[object] != ""; {
		case rendersTheSame || staysLive:
		case state.isLive || isHook:
			effects = append(effects, Effect{rule.ActionUpdate, object})
		default:
			effects = append(effects, Effect{rule.ActionCreate, object})
		}
	}
	for object, state := range cluster {
		// What an earlier sync has left behind counts only if this one would prune it.
		isLeftOver := before != nil && before[object] == ""
		if state.isLive && next[object] == "" && (!isLeftOver || s.Policy.Prune && !state.isSpared) {
			effects = append(effects, Effect{rule.ActionDelete, object})
		}
	}
	order := []rule.Action{rule.ActionDelete, rule.ActionUpdate, rule.ActionCreate}
	slices.SortFunc(effects, func(a, b Effect) int {
		return cmp.Or(slices.Index(order, a.Action)-slices.Index(order, b.Action), a.Compare(b.Object))
	})
	return effects, nil
}

// identify gives a rendered object the namespace that it has in the cluster, which is none for some kinds.
func (s Sync) identify(rendered document.Document, cluster map[manifest.Object]standing) manifest.Object {
	object := manifest.ObjectOf(rendered)
	object.Namespace = ""
	if _, isClusterWide := cluster[object]; !isClusterWide {
		object.Namespace = cmp.Or(rendered.Namespace(), s.Next.Destination.Namespace)
	}
	return object
}
