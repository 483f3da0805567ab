package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// controllerPatience is how long a controller gets to act on a write.
const controllerPatience = 2 * time.Minute

// createAnnotation marks a set whose creation has steps left that can fail.
//
// Terraform taints what a failed create leaves in state, and replacing a set deletes its fleet.
// So a failed create records nothing, and the next one takes over a set with this mark. The
// mark has two values because the Argo CD API cannot remove an annotation.
const (
	createAnnotation = "argosync.io/create"
	createUnfinished = "unfinished"
	createFinished   = "finished"
)

// setWriter makes the writes of one apply to one set.
type setWriter struct {
	*server
	previous document.Document // what the last successful apply wrote, if any
	live     document.Document // as last seen; nil until the set exists
	mark     string            // the createAnnotation to write, if any
	wrote    bool
}

// write creates or updates the set.
func (w *setWriter) write(ctx context.Context, want document.Document) error {
	if w.mark != "" {
		want = annotated(want, createAnnotation, w.mark)
	}
	var stored argocd.Object
	var err error
	if w.live == nil {
		stored, err = w.client.CreateSet(ctx, want)
	} else {
		stored, err = w.client.UpdateSet(ctx, w.live.Namespace(), w.live.Name(), func(live argocd.Object) (argocd.Object, error) {
			return withSharedMetadata(want, w.previous, live, !w.client.Core()), nil
		})
	}
	if err == nil {
		w.live, w.wrote = stored, true
	}
	return err
}

// reconcile writes the set, and waits until the controller has been through all of it.
func (w *setWriter) reconcile(ctx context.Context, want document.Document) error {
	earlierError := setError(w.live)
	if err := w.write(ctx, annotated(want, argocd.SetRefreshAnnotation, "true")); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, controllerPatience)
	defer cancel()
	err := poll(ctx, func() (bool, error) {
		if err := w.read(ctx); err != nil || w.reconciled() {
			return true, err
		}
		if message := setError(w.live); message != "" && message != earlierError {
			return false, fmt.Errorf("the ApplicationSet controller reports: %s; correct the manifest or what it refers to", message)
		}
		return false, nil
	})
	if !timedOut(err) {
		return err
	}
	if message := setError(w.live); message != "" {
		return fmt.Errorf("the ApplicationSet controller still reports: %s; correct the manifest or what it refers to", message)
	}
	return fmt.Errorf("the ApplicationSet controller has not acted on %s in time: "+
		"check that argocd-applicationset-controller runs and watches namespace %s", w.live.Name(), w.live.Namespace())
}

// reconciled reports whether the controller has consumed the last request to refresh.
func (w *setWriter) reconciled() bool { return w.live.Annotation(argocd.SetRefreshAnnotation) == "" }

// read updates live. The Argo CD API reads from a cache, so it ignores an answer from before our write.
func (w *setWriter) read(ctx context.Context) error {
	latest, err := w.client.GetSet(ctx, w.live.Namespace(), w.live.Name())
	if errors.Is(err, argocd.ErrNotFound) && !w.client.Core() && len(w.live.Object("status")) == 0 {
		return nil // just created
	}
	if err == nil && resourceVersion(latest) >= resourceVersion(w.live) {
		w.live = latest
	}
	return err
}

// checkAccepted refuses, without writing, a server that would not store all of want.
func (w *setWriter) checkAccepted(ctx context.Context, want document.Document) problem.List {
	candidate := want
	if w.live != nil {
		candidate = withSharedMetadata(want, w.previous, w.live, !w.client.Core())
	}
	stored, err := w.client.DryRunSet(ctx, candidate)
	if err != nil {
		return serverProblem(err)
	}
	if lost := lostFields(want, stored); lost != "" {
		return failure(problem.At("manifest"), "Argo CD would drop a field",
			"%s does not know %s, and would drop it in silence. Upgrade Argo CD, or take the field out of the manifest or the rules "+
				"(automated.enabled needs 3.1; deletionOrder, teardown and retry.refresh need 3.2). Nothing was written.", w.product(ctx), lost)
	}
	added := func(name string) bool { return !slices.Contains(finalizers(w.live), name) }
	if w.live != nil && slices.ContainsFunc(finalizers(want), added) && w.olderThan(ctx, "3.1") {
		return failure(problem.At("manifest"), "Argo CD would drop a field",
			"The API of %s cannot add to metadata.finalizers of a set that exists. Add the finalizer with kubectl, or set core = true. Nothing was written.", w.product(ctx))
	}
	return nil
}

// checkStored compares want with the server's answer to writing it. A dry run over the Argo CD
// API stops short of Kubernetes, where an outdated CRD can still drop a field.
func (w *setWriter) checkStored(want document.Document) problem.List {
	if lost := lostFields(want, w.live); lost != "" {
		return failure(problem.At("manifest"), "Kubernetes dropped a field",
			"The set was written, and came back without %s. Update the ApplicationSet CRD to match Argo CD, or look for a mutating webhook.", lost)
	}
	return leftovers(want, w.previous, w.live)
}

func (s *server) product(ctx context.Context) string {
	if release, err := s.client.Version(ctx); err == nil {
		release, _, _ = strings.Cut(release, "+")
		return "Argo CD " + release
	}
	return "This Argo CD"
}

// olderThan is false where the version is not known, as under core.
func (s *server) olderThan(ctx context.Context, release string) bool {
	text, _ := s.client.Version(ctx)
	running, err := version.ParseGeneric(text)
	return err == nil && running.LessThan(version.MustParseGeneric(release))
}

func lostFields(want, stored document.Document) string {
	var lost []string
	for _, difference := range differences(want, stored) {
		if difference.Want != nil {
			lost = append(lost, difference.Path.String())
		}
	}
	return problem.Enumerate(lost)
}

func annotated(d document.Document, key, value string) document.Document {
	d = d.Clone()
	d.Set(value, "metadata", "annotations", key)
	return d
}

func resourceVersion(d document.Document) uint64 {
	number, _ := strconv.ParseUint(d.Text("metadata", "resourceVersion"), 10, 64)
	return number
}

func condition(d document.Document, conditionType string) document.Document {
	for _, c := range d.Objects("status", "conditions") {
		if c.Text("type") == conditionType {
			return c
		}
	}
	return nil
}

// setError returns why the controller cannot make the set's Applications, or "".
func setError(set document.Document) string {
	if c := condition(set, "ErrorOccurred"); c.Text("status") == "True" {
		return c.Text("message")
	}
	return ""
}
