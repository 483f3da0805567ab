package conceal_test

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func sourceAt(helm map[string]any, version string) map[string]any {
	return map[string]any{"repoURL": "https://charts.example.com", "chart": "web", "targetRevision": version, "helm": helm}
}

// application has deployed version 1.0.0, and is Healthy.
func application(helm map[string]any) document.Document {
	var d document.Document
	_ = yaml.Unmarshal([]byte(`{kind: Application, metadata: {name: web-dev, namespace: argocd, uid: one, resourceVersion: "1"},
spec: {project: default, destination: {name: dev, namespace: web}},
status: {sourceType: Helm, health: {status: Healthy}, sync: {status: Synced, comparedTo: {destination: {name: dev, namespace: web}}}}}`), &d)
	desire(d, helm, "1.0.0")
	synced(d, "1.0.0", "Succeeded", start)
	return d
}

func desire(d document.Document, helm map[string]any, version string) {
	d.Set(sourceAt(helm, version), "spec", "source")
	d.Set(sourceAt(helm, version), "status", "sync", "comparedTo", "source")
	d.Set(version, "status", "sync", "revision")
}

func synced(d document.Document, version, phase string, at time.Time) {
	source, stamp := d.Get("spec", "source"), at.Format(time.RFC3339)
	d.Set(map[string]any{
		"phase": phase, "startedAt": stamp, "finishedAt": stamp, "syncResult": map[string]any{"revision": version, "source": source},
		"operation": map[string]any{"initiatedBy": map[string]any{"automated": true}, "sync": map[string]any{"revision": version}},
	}, "status", "operationState")
	if phase == "Succeeded" {
		entries := d.List("status", "history")
		d.Set(append(entries, map[string]any{"id": int64(len(entries)), "revision": version, "source": source, "deployedAt": stamp}), "status", "history")
	}
}

// reports runs the agent's decisions through each kind of trouble, with each text in what Argo CD says of it.
func reports(t rapid.TB, helm map[string]any, texts []string, helmError string) map[string]string {
	said := map[string]*strings.Builder{"the status": {}, "an Event": {}, "the history": {}, "a notification": {}}
	newAgent := func() *agent {
		a := &agent{t: t, said: said, now: start, application: application(helm)}
		a.settle()
		return a
	}

	a := newAgent()
	a.application.Set([]any{map[string]any{"type": "ComparisonError", "message": helmError}}, "status", "conditions")
	a.settle()

	for _, text := range texts {
		object := manifest.Object{Kind: "ConfigMap", Namespace: "web", Name: "web-dev-" + text}
		message := fmt.Sprintf("ConfigMap %q is invalid: metadata.labels: Invalid value: %q", object.Name, text)
		listed := map[string]any{"kind": object.Kind, "namespace": object.Namespace, "name": object.Name, "status": "OutOfSync"}

		a = newAgent()
		a.drifted = []snapshot.Drifted{{Object: object, Version: "2", Fields: []manifest.Field{{Pointer: "/data/" + strings.ReplaceAll(text, "/", "~1")}}}}
		a.application.Set([]any{listed}, "status", "resources")
		a.application.Set("OutOfSync", "status", "sync", "status")
		a.settle()

		desire(a.application, helm, "1.1.0")
		a.settle()
		synced(a.application, "1.1.0", "Failed", a.now)
		a.application.Set(message, "status", "operationState", "message")
		failed := map[string]any{"kind": object.Kind, "namespace": object.Namespace, "name": object.Name, "status": "SyncFailed", "message": message}
		a.application.Set([]any{failed}, "status", "operationState", "syncResult", "resources")
		a.settle()

		a = newAgent()
		desire(a.application, helm, "1.1.0")
		synced(a.application, "1.1.0", "Succeeded", a.now)
		listed["status"] = "Synced"
		a.application.Set([]any{listed}, "status", "resources")
		a.application.Set("Degraded", "status", "health", "status")
		a.tree = []observed.ObjectHealth{
			{Object: object, Status: rule.Degraded, Message: message},
			{Object: manifest.Object{Kind: "Pod", Name: text}, Root: object, Status: rule.Degraded, Message: fmt.Sprintf("Back-off pulling image %q", "app:"+text)},
		}
		a.settle()
	}
	all := map[string]string{}
	for place, text := range said {
		all[place] = text.String()
	}
	return all
}

// agent follows one Application, and answers for Argo CD.
type agent struct {
	t           rapid.TB
	said        map[string]*strings.Builder
	now         time.Time
	application document.Document
	tree        []observed.ObjectHealth
	drifted     []snapshot.Drifted

	memory decide.Memory
	record record.Record
	ledger *ledger.Ledger
	status string
}

// settle runs passes over some minutes, and notes what they say.
func (a *agent) settle() {
	p, err := policy.Decode(`{"version": 1, "classes": [{"name": "all", "changes": ["any"]}], "drift": {"name": "watch", "mode": "warn"}}`)
	if err != nil {
		a.t.Fatal(err)
	}
	for range 4 {
		a.now = a.now.Add(time.Minute)
		a.application.Set(fmt.Sprint(a.now.Unix()), "metadata", "resourceVersion")
		a.application.Set(a.now.Format(time.RFC3339), "status", "reconciledAt")
		seen := observed.ApplicationOf(a.application)
		seen.StatusText = a.status
		target := decide.Target{Ref: observed.Ref{Name: seen.Name}, Policy: p, Members: []decide.Member{{Application: seen, Record: a.record}}, Ledger: a.ledger}
		out := decide.Decide(decide.Input{Target: target, Fleet: noFleet{}, Now: a.now}, &a.memory)
		for _, query := range out.Queries {
			response := evidence.Health.Respond(query, a.tree, nil) // Every topic about health has a tree for its answer.
			if query.Topic == evidence.Live.Name {
				response = evidence.Live.Respond(query, evidence.LiveAnswer{Report: snapshot.Report{Drifted: a.drifted}}, nil)
			}
			a.memory.AddResponse(response)
		}
		d := out.Decisions[0]
		a.ledger = cmp.Or(out.Ledger, a.ledger)
		if d.Status.Encode() != a.status {
			a.said["the status"].WriteString(asText(a.t, d.Status))
			fmt.Fprintln(a.said["an Event"], d.Transitions)
			fmt.Fprintln(a.said["a notification"], a.ledger.History.RecentNotices(a.now))
		}
		a.record, a.status = d.Record, d.Status.Encode()
	}
	a.said["the history"].WriteString(asText(a.t, a.ledger.History))
}

type noFleet struct{}

func (noFleet) TargetOf(observed.Ref) (decide.Target, bool)       { return decide.Target{}, false }
func (noFleet) Renderers(manifest.Object) []*observed.Application { return nil }

func (noFleet) Where(func(*observed.Application) bool) []decide.Neighbour { return nil }

func (noFleet) Mentioning([]string) []observed.Ref { return nil }

func (noFleet) FailingSets() []*observed.Set { return nil }
