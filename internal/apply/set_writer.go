package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/compile/attach"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// controllerPatience is how long a controller gets to act on a write.
const controllerPatience = 2 * time.Minute

// createAnnotation marks a set that argosync_application_set created, and says whether steps are left that can fail.
//
// Terraform taints what a failed create leaves in state, and replacing a set deletes its fleet.
// So a failed create records nothing, and the next one takes over a set with this mark. The
// mark has two values because the Argo CD API cannot remove an annotation.
const (
	createAnnotation = "argosync.io/create"
	createUnfinished = "unfinished"
	createFinished   = "finished"
)

var errAttached = errors.New("an argosync_attachment patches this set, and an object has one owner: destroy the attachment first")

// setWriter makes the writes of one apply to one set.
type setWriter struct {
	*Server
	previous document.Document // what the last successful apply wrote, if any
	live     document.Document // as last seen; nil until the set exists
	mark     string            // the createAnnotation to write, if any
	wrote    bool
}

// write creates or updates the set. Once begun it outlasts an interrupt, which would leave the outcome unknown.
func (w *setWriter) write(ctx context.Context, want document.Document) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	ctx = context.WithoutCancel(ctx)
	if w.mark != "" {
		want = annotated(want, createAnnotation, w.mark)
	}
	send := w.replace
	if w.live == nil {
		send = w.create
	}
	stored, err := send(ctx, want)
	if err == nil {
		w.live, w.wrote = stored, true
	}
	return err
}

// create takes a set that exists for its own if an earlier try, whose reply was lost, has left it so.
func (w *setWriter) create(ctx context.Context, want document.Document) (document.Document, error) {
	tries := 0
	stored, err := ask(ctx, w.Server, func() (argocd.Object, error) { tries++; return w.client.CreateSet(ctx, want) })
	if tries == 1 || !errors.Is(err, argocd.ErrExists) {
		return stored, err
	}
	live, fetchErr := w.fetch(ctx, observed.RefTo(want))
	if fetchErr != nil || len(differences(want, live)) > 0 {
		return nil, cmp.Or(fetchErr, err)
	}
	return live, nil
}

func (w *setWriter) replace(ctx context.Context, want document.Document) (document.Document, error) {
	_, stored, err := w.update(ctx, observed.RefTo(w.live), func(live document.Document) (document.Document, error) {
		if live.Annotation(attach.Annotation) != "" {
			return nil, errAttached
		}
		return withSharedMetadata(want, w.previous, live, !w.client.Core()), nil
	})
	return stored, err
}

// reconcile writes the set, and waits until the controller has been through all of it.
func (w *setWriter) reconcile(ctx context.Context, want document.Document) error {
	if w.replacesSpec(want) {
		if err := w.awaitPass(ctx, want); err != nil {
			return err
		}
	}
	return w.awaitPass(ctx, want)
}

// replacesSpec reports whether writing want takes two requests to refresh. A pass of the controller
// that began on the old spec reads the set again to write its status, and then consumes the first.
func (w *setWriter) replacesSpec(want document.Document) bool {
	return w.live != nil && !sameSpec(want, w.live)
}

// awaitPass writes the set with a request to refresh, and waits until the controller has consumed that.
func (w *setWriter) awaitPass(ctx context.Context, want document.Document) error {
	earlierError := setError(w.live)
	if err := w.write(ctx, annotated(want, document.SetRefreshAnnotation, "true")); err != nil {
		return err
	}
	err := pollWithin(ctx, controllerPatience, func() (bool, error) {
		if err := w.read(ctx); err != nil || w.reconciled() {
			return true, err
		}
		return false, newSetError(w.live, earlierError)
	})
	if timedOut(err) {
		return w.controllerIsLate()
	}
	return err
}

// newSetError returns the controller's objection to a set, unless that is the earlier one or an outage.
func newSetError(set document.Document, earlier string) error {
	if message := setError(set); message != "" && message != earlier && !showsOutage(set) {
		return fmt.Errorf("the ApplicationSet controller reports: %s; correct the manifest or what it refers to", message)
	}
	return nil
}

func (w *setWriter) controllerIsLate() error {
	if message := setError(w.live); message != "" {
		return fmt.Errorf("the ApplicationSet controller still reports: %s; correct the manifest or what it refers to", message)
	}
	return fmt.Errorf("the ApplicationSet controller has not acted on %s in time: "+
		"check that argocd-applicationset-controller runs and watches namespace %s", w.live.Name(), w.live.Namespace())
}

// reconciled reports whether the controller has consumed the last request to refresh.
func (w *setWriter) reconciled() bool { return w.live.Annotation(document.SetRefreshAnnotation) == "" }

// read updates live. The Argo CD API reads from a cache, so it ignores an answer from before our write.
func (w *setWriter) read(ctx context.Context) error {
	latest, err := w.fetch(ctx, observed.RefTo(w.live))
	if errors.Is(err, argocd.ErrNotFound) && !w.client.Core() && len(w.live.Object("status")) == 0 {
		return nil // just created
	}
	if err == nil && resourceVersion(latest) >= resourceVersion(w.live) {
		w.live = latest
	}
	return err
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

// lostRace matches the errors of a controller whose cache was behind. Its next pass clears them.
var lostRace = regexp.MustCompile(`the object has been modified|applications\.argoproj\.io "[^"]+" already exists`)

// setError returns why the controller cannot make the set's Applications, or "".
func setError(set document.Document) string {
	if c := condition(set, "ErrorOccurred"); c.Text("status") == "True" && !lostRace.MatchString(c.Text("message")) {
		return observed.SetMessage(set, c.Text("message"))
	}
	return ""
}
