package apply

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/compile/attach"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// The Argo CD API has no precondition, so an attachment's write can replace one that the target's owner has made since
// the read. Apply therefore watches the target while it writes. If another version came in between, it patches that one
// and writes again. Without a watch, a set's generation still shows the loss.

// errOverwrote comes with a write that has landed.
var errOverwrote = errors.New("it has overwritten another write")

// watchPatience is how long a watch gets to deliver a version. A proxy may hold a stream back for ever.
const watchPatience = 10 * time.Second

// edit returns the spec, labels and annotations that a live target is to have.
type edit func(live document.Document) (document.Document, error)

// patch writes what change makes of the target, and keeps what others write meanwhile.
// Once begun it outlasts an interrupt, which would leave the outcome unknown.
func (s *Server) patch(ctx context.Context, target observed.Ref, change edit) (document.Document, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	ctx, stopWatch := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWatch()
	patched := func(live document.Document) (document.Document, error) { return s.patched(live, change) }
	if s.client.Core() {
		_, stored, err := s.update(ctx, target, patched)
		return stored, err
	}

	versions := s.watch(ctx, target)
	read, stored, err := s.update(ctx, target, patched)
	if err != nil {
		return nil, err
	}
	lost, err := versions.overwritten(read, stored)
	if lost == nil {
		return stored, err
	}
	repair, err := patched(lost)
	if errors.Is(err, errTaken) {
		return stored, nil // Of two attachments the later holds the target, and the earlier finds that out.
	} else if err != nil {
		return stored, errOverwrote
	}
	read, repaired, err := s.update(ctx, target, func(live document.Document) (document.Document, error) {
		if !sameWritten(live, stored) && !sameWritten(live, repair) {
			return nil, errOverwrote
		}
		return repair, nil
	})
	if err != nil {
		return stored, errOverwrote
	}
	if lost, err = versions.overwritten(read, repaired); lost != nil {
		err = errOverwrote
	}
	return repaired, err
}

// update writes what change makes of the target. It returns the target as it was first read, and as it is stored.
func (s *Server) update(ctx context.Context, target observed.Ref, change edit) (read, stored document.Document, _ error) {
	update := s.client.UpdateApplication
	if target.IsSet {
		update = s.client.UpdateSet
	}
	stored, err := ask(ctx, s, func() (argocd.Object, error) {
		return update(ctx, target.Name.Namespace, target.Name.Name, func(live argocd.Object) (argocd.Object, error) {
			if read == nil {
				read = live
			}
			return change(live)
		})
	})
	return read, stored, err
}

// patched returns the whole object to send.
func (s *Server) patched(live document.Document, change edit) (document.Document, error) {
	want, err := change(live)
	if err != nil {
		return nil, err
	}
	next := live.Clone()
	next["spec"] = want["spec"]
	if live.IsSet() && !s.client.Core() {
		// The server merges these two, so what is not sent cannot be stale.
		next.Delete("metadata", "labels")
		next.Set(map[string]any{attach.Annotation: want.Annotation(attach.Annotation)}, "metadata", "annotations")
		if refresh := want.Annotation(document.SetRefreshAnnotation); refresh != "" {
			next.Set(refresh, "metadata", "annotations", document.SetRefreshAnnotation)
		}
		return next, nil
	}
	for _, field := range keyedMetadata {
		next.Set(want.Get("metadata", field), "metadata", field)
	}
	if applied := live.Annotation(corev1.LastAppliedConfigAnnotation); applied != "" {
		next.Set(applied, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	}
	return next, nil
}

// versions delivers each version of one object, in order. It is closed when the watch ends.
type versions <-chan document.Document

// watch returns once it follows the target, or nil if the server does not allow that.
func (s *Server) watch(ctx context.Context, target observed.Ref) versions {
	delivered := make(chan document.Document)
	go func() {
		defer close(delivered)
		_ = s.client.WatchVersions(ctx, target, func(version argocd.Object) { // Whatever ends it, there are no more versions.
			select {
			case delivered <- version:
			case <-ctx.Done():
			}
		})
	}()
	if versions(delivered).next() == nil {
		return nil
	}
	return delivered
}

// next returns nil if no version comes in time.
func (v versions) next() document.Document {
	if v == nil {
		return nil
	}
	select {
	case version := <-v:
		return version
	case <-time.After(watchPatience):
		return nil
	}
}

// overwritten returns the version that a write has replaced, if that is not the one that was read.
// It returns errOverwrote if there was such a version, and the watch has not delivered it.
func (v versions) overwritten(read, stored document.Document) (document.Document, error) {
	for replaced := read; resourceVersion(replaced) < resourceVersion(stored); {
		switch version := v.next(); {
		case version == nil && stored.IsSet() && generation(stored) > generation(read)+1:
			return nil, errOverwrote
		case version == nil:
			return nil, nil
		case resourceVersion(version) <= resourceVersion(read):
		case !sameWritten(version, stored):
			replaced = version
		case sameWritten(replaced, read):
			return nil, nil
		default:
			return replaced, nil
		}
	}
	return nil, nil
}

// generation counts the changes of a set's spec. That of an Application also counts those of its status.
func generation(d document.Document) int64 {
	number, _ := d.Get("metadata", "generation").(int64)
	return number
}

// renewedAnnotations are those that controllers write again by themselves.
var renewedAnnotations = []string{policy.StatusAnnotation, document.RefreshAnnotation, "notified.notifications.argoproj.io"}

// sameWritten reports whether two versions agree in all that a write through the Argo CD API replaces.
func sameWritten(a, b document.Document) bool {
	written := func(d document.Document) document.Document {
		part := attach.Patchable(d)
		if d.IsSet() {
			delete(part, "metadata")
		}
		for _, key := range renewedAnnotations {
			part.Delete("metadata", "annotations", key)
		}
		return part
	}
	return slices.Equal(finalizers(a), finalizers(b)) && len(manifest.Differences(written(a), written(b))) == 0
}
