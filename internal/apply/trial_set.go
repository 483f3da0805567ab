package apply

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// A trial set is a short-lived set beside a target, from which apply learns what no API tells.
// Its Applications never sync, and have no finalizer, so they deploy and delete nothing.

const trialInfix = "-argosync-probe-"

// proofKey names a setting of the controller of one namespace, by the error that says that it is off.
type proofKey struct {
	namespace string
	off       error
}

// proof is what is known of one. Whoever holds the lock is finding out.
type proof struct {
	sync.Mutex
	on, off bool
}

// require returns the error off unless a setting is on. It calls prove if that is not known yet.
func (s *Server) require(namespace string, off error, prove func() error) error {
	entry, _ := s.proofs.LoadOrStore(proofKey{namespace, off}, &proof{})
	known, _ := entry.(*proof)
	known.Lock()
	defer known.Unlock()
	switch {
	case known.on:
		return nil
	case known.off:
		return off
	}
	err := prove()
	known.on, known.off = err == nil, errors.Is(err, off)
	return err
}

func isTrialSet(set document.Document) bool { return strings.Contains(set.Name(), trialInfix) }

// newTrialSet returns one without generators or a destination.
func newTrialSet(target document.Document) document.Document {
	name := target.Name() + trialInfix + strings.ToLower(rand.Text()[:5]) // two applies may make one at once
	project := target.Template().Text("spec", "project")
	if strings.Contains(project, "{{") {
		project = "default"
	}
	trial := document.Document{"apiVersion": document.APIVersion, "kind": document.KindApplicationSet}
	trial.Set(map[string]any{"name": name, "namespace": target.Namespace()}, "metadata")
	trial.Set(true, "spec", "syncPolicy", "preserveResourcesOnDeletion")
	trial.Set(name, "spec", "template", "metadata", "name")
	trial.Set(project, "spec", "template", "spec", "project")
	return trial
}

// generatorOfOne returns a generator that makes one Application.
func generatorOfOne() document.Document {
	return document.Document{"list": map[string]any{"elements": []any{map[string]any{"probe": "true"}}}}
}

// withTrialSet runs a check that writes the trial set, and deletes that afterwards.
func (s *Server) withTrialSet(ctx context.Context, purpose string, trial document.Document, check func(*setWriter) error) error {
	err := check(&setWriter{Server: s})
	if deleteErr := s.deleteSet(context.WithoutCancel(ctx), observed.RefTo(trial).Name); err == nil && !errors.Is(deleteErr, argocd.ErrNotFound) {
		err = deleteErr
	}
	if err != nil {
		return fmt.Errorf("the check %s needs a temporary set, %s: %w", purpose, trial.Name(), err)
	}
	return nil
}
