package apply

import (
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// restarts finds the failed syncs that no poll can see. RollingSync on Argo CD 2.14 replaces
// one with the next attempt within a moment, for ever. It maps each name to the Application as last seen syncing.
type restarts map[string]document.Document

// failure says why the Application's last sync failed, if another of the same target has taken its place.
func (r restarts) failure(application document.Document) (cause string, failed bool) {
	operation := func(a document.Document) document.Document { return a.Object("status", "operationState") }
	history := func(a document.Document) string { return document.Digest(a.Get("status", "history")) }
	name, now := application.Name(), operation(application)
	if len(now.List("syncResult", "resources")) == 0 {
		return "", false // it has only just started
	}
	earlier := r[name]
	delete(r, name)
	// A sync that succeeds adds to the history, if that is kept.
	if now.Text("phase") != "Running" || !triedDesired(application) || document.Equal(application.Get("spec", "revisionHistoryLimit"), 0) {
		return "", false
	}
	r[name] = application
	before := operation(earlier)
	sameDesired := observed.SameSources(before.Object("syncResult"), now.Object("syncResult")) &&
		document.Equal(revisions(before.Object("syncResult")), revisions(now.Object("syncResult")))
	partial := len(before.List("operation", "sync", "resources")) > 0 || before.Bool("operation", "sync", "dryRun")
	if earlier == nil || before.Text("startedAt") == now.Text("startedAt") || !sameDesired || partial || history(earlier) != history(application) {
		return "", false
	}
	return "Argo CD has started it again; it was last seen " + syncFailure(observed.ApplicationOf(earlier)), true
}
