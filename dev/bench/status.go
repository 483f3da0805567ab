package main

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// What the simulated controller does to the cluster, and writes into an Application.

func (c *cluster) resolve(application document.Document) revisions {
	return revisions{chart: application.Objects("spec", "sources")[0].Text("targetRevision"), values: c.head()}
}

// install records a first sync, which was long ago.
func (c *cluster) install(application document.Document) {
	at := c.resolve(application)
	operation := document.Document{}
	operation.Set(map[string]any{"sources": application.Get("spec", "sources"), "revisions": []string{at.chart, at.values}}, "sync")
	c.deploy(application, operation, time.Now().Add(-time.Hour))
	c.compare(application, "Healthy")
}

// sync runs the operation that is requested.
func (c *cluster) sync(application document.Document) error {
	operation := application.Object("operation")
	delete(application, "operation")
	if len(operation.List("sync", "resources")) > 0 {
		err := c.repair(application, operation)
		c.compare(application, "Healthy")
		return err
	}
	c.deploy(application, operation, time.Now())
	c.compare(application, "Progressing")
	return nil
}

func (c *cluster) deploy(application, operation document.Document, at time.Time) {
	request, ids := operation.Object("sync"), objectsOf(application.Name())
	pins := request.Texts("revisions")
	for _, id := range ids {
		c.apply(id, revisions{chart: pins[0], values: pins[1]}, at)
	}
	application.Append(map[string]any{
		"id": len(application.List("status", "history")), "sources": request["sources"], "revisions": pins,
		"deployStartedAt": timestamp(at), "deployedAt": timestamp(at), "initiatedBy": map[string]any{"automated": true},
	}, "status", "history")
	setResult(application, operation, ids, at)
}

// repair takes only what was deployed, so that no figure comes from a repair that ships a held change.
func (c *cluster) repair(application, operation document.Document) error {
	w, ids := c.workload(application.Name()), objectsOf(application.Name())
	var repaired []objectID
	for _, text := range operation.Texts("sync", "manifests") {
		sent, err := document.FromJSON([]byte(text))
		if err != nil {
			return err
		}
		isSelected := func(r document.Document) bool { return r.Kind() == sent.Kind() && r.Text("name") == sent.Name() }
		if !slices.ContainsFunc(operation.Objects("sync", "resources"), isSelected) {
			continue
		}
		i := slices.IndexFunc(ids, func(id objectID) bool {
			deployed, _ := document.FromJSON([]byte(id.render(w.objects[id.index].inputs))) // It is our own.
			return document.Equal(sent, deployed)
		})
		if i < 0 {
			return fmt.Errorf("a repair of %s applies what was not deployed: %s", application.Name(), text)
		}
		c.apply(ids[i], w.objects[i].inputs, time.Now())
		repaired = append(repaired, ids[i])
	}
	if len(repaired) == 0 {
		return fmt.Errorf("a partial sync of %s has no manifests, which is not simulated", application.Name())
	}
	setResult(application, operation, repaired, time.Now())
	return nil
}

func setResult(application, operation document.Document, applied []objectID, at time.Time) {
	var resources []any
	for _, id := range applied {
		resource := map[string]any{"status": "Synced", "hookPhase": "Running", "syncPhase": "Sync", "message": "deployment.apps/" + id.name() + " configured"}
		maps.Copy(resource, id.reference())
		resources = append(resources, resource)
	}
	application.Set(map[string]any{
		"operation": operation, "phase": "Succeeded", "message": "successfully synced (all tasks run)", "startedAt": timestamp(at), "finishedAt": timestamp(at),
		"syncResult": map[string]any{"sources": operation.Get("sync", "sources"), "revisions": operation.Get("sync", "revisions"), "revision": "", "resources": resources},
	}, "status", "operationState")
}

func (c *cluster) compare(application document.Document, health string) {
	spec, target := application.Object("spec"), c.resolve(application)
	setSyncStatus(application, c.update(application.Name(), func(w *workload) { w.target = target }))
	application.Set([]string{target.chart, target.values}, "status", "sync", "revisions")
	application.Set(map[string]any{"sources": spec["sources"], "destination": spec["destination"]}, "status", "sync", "comparedTo")
	application.Set([]string{"Helm", ""}, "status", "sourceTypes")
	if len(application.List("status", "operationState", "operation", "sync", "manifests")) > 0 {
		application.Delete("status", "sourceTypes") // Argo CD renders nothing until that result is replaced.
	}
	application.Set(health, "status", "health", "status")
	application.Set(timestamp(time.Now()), "status", "reconciledAt")
}

func setSyncStatus(application document.Document, w workload) {
	var resources []any
	whole := "Synced"
	for _, id := range objectsOf(application.Name()) {
		resource := id.reference()
		if resource["status"] = "Synced"; !w.isSynced(id) {
			resource["status"], whole = "OutOfSync", "OutOfSync"
		}
		resources = append(resources, resource)
	}
	application.Set(resources, "status", "resources")
	application.Set(whole, "status", "sync", "status")
}
