package simulation_test

import (
	"errors"
	"slices"
	"strconv"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
)

// This file has all that knows the shape of a query or a response.

type topic = decide.Topic

const (
	aboutRenders  = decide.Renders
	aboutFiles    = decide.Files
	aboutPins     = decide.Pins
	aboutCommits  = decide.Commits
	aboutEffects  = decide.Effects
	aboutHealth   = decide.Health
	aboutCauses   = decide.Causes
	aboutExisting = decide.Existing
	aboutCluster  = decide.Cluster
	aboutWindows  = decide.Windows
	aboutCheck    = decide.Check
	aboutLive     = decide.Live
)

var topics = []topic{
	aboutRenders, aboutFiles, aboutPins, aboutCommits, aboutEffects, aboutHealth, aboutCauses, aboutExisting, aboutCluster, aboutWindows, aboutCheck, aboutLive,
}

// question is what a scenario may know of a query.
type question struct {
	topic       topic
	application string
	// sync is the one that the guards are asked about.
	sync *guard.Sync
}

func questionOf(q decide.Query) question { return question{q.Topic, q.Application.Name, q.Sync} }

// reply takes the place of the true answer. A nil reply leaves that.
type reply func(*decide.Response)

// noAnswer is an error on the way to Argo CD or Git.
func noAnswer(text string) reply { return func(r *decide.Response) { r.Err = errors.New(text) } }

// refusal is an error that Argo CD itself reports.
func refusal(text string) reply {
	return func(r *decide.Response) { r.Err, r.FromArgoCD = errors.New(text), true }
}

// misleadingRefusal has an answer beside its error, which must not be believed.
func misleadingRefusal(text string) reply {
	return func(r *decide.Response) {
		refusal(text)(r)
		r.Likeness, r.Empty = manifest.Different, true
	}
}

func staleView(version string) reply { return func(r *decide.Response) { r.Stale = version } }

func objectHealth(objects ...observed.ObjectHealth) reply {
	return func(r *decide.Response) { r.Health = objects }
}

func inspection(report snapshot.Report) reply { return func(r *decide.Response) { r.Report = report } }

func commitVerdict(verdict change.Verdict) reply {
	return func(r *decide.Response) { r.Verdicts = []change.Verdict{verdict} }
}

func guardVerdict(verdict guard.Verdict, err error) reply {
	return func(r *decide.Response) { r.Guards, r.Err = verdict, err }
}

// inbox has the queries that wait for an answer.
type inbox []decide.Query

// alwaysAnswer gives each query of one topic the same reply.
func (w *world) alwaysAnswer(about topic, with reply) {
	w.intercept = func(q question) reply {
		if q.topic != about {
			return nil
		}
		return with
	}
}

// asked counts the queries of the last pass about one topic and Application.
func (w *world) asked(about topic, name string) (count int) {
	for _, q := range w.last.Queries {
		if asked := questionOf(q); asked.topic == about && asked.application == name {
			count++
		}
	}
	return count
}

// answerFirst replies to the oldest query, and to no other.
func (w *world) answerFirst(with reply) {
	response := decide.Response{Query: w.queries[0]}
	with(&response)
	w.agent.addResponse(response)
}

// failPoll tells the agent that it could not read an Application's objects.
func (w *world) failPoll(name, text string) {
	w.agent.addSignal(decide.Signal{Application: w.app(name).Name, Polled: true, Err: errors.New(text)})
}

// failWatch tells the agent that it cannot watch an Application's objects.
func (w *world) failWatch(name, text string) {
	w.agent.addSignal(decide.Signal{Application: w.app(name).Name, Err: errors.New(text)})
}

// endSignalErrors tells the agent that its watch and its poll of an Application work again.
func (w *world) endSignalErrors(name string) {
	w.agent.addSignal(decide.Signal{Application: w.app(name).Name})
	w.agent.addSignal(decide.Signal{Application: w.app(name).Name, Polled: true})
}

// answer does the agent's reads, with the real snapshots, and reports what its watches would.
func (w *world) answer() {
	for _, q := range w.queries {
		w.agent.addResponse(w.site.worldOf(observed.Ref{Name: q.Application}).answerTo(q))
		w.reach("a query about " + string(q.Topic))
		w.news++
	}
	w.queries = nil
	for _, watch := range w.last.Watches {
		if now := snapshot.VersionsOf(watch.Objects, w.versions(watch.Application)); now != watch.Versions {
			w.agent.addSignal(decide.Signal{Application: watch.Application, Versions: now})
			w.news++
		}
	}
	for _, poll := range w.last.Polls {
		name := poll.Application.Name
		if now := snapshot.VersionsOfRendered(w.versions(name), func(manifest.Object) bool { return true }); now != poll.Versions {
			w.agent.addSignal(decide.Signal{Application: name, Polled: true, Versions: now})
			w.news++
		}
	}
}

func (w *world) versions(name observed.Name) map[manifest.Object]string {
	return w.app(name.Name).versions()
}

func (w *world) answerTo(q decide.Query) decide.Response {
	response, a := decide.Response{Query: q}, w.app(q.Application.Name)
	if w.intercept != nil {
		if with := w.intercept(questionOf(q)); with != nil {
			with(&response)
			return response
		}
	}
	renderAt := func(revisions []string) content {
		r := a.spec
		r.chart = chartOf(revisions[0])
		r.commit, _ = strconv.Atoi(revisions[1])
		return w.renderOf(r).masked()
	}
	switch q.Topic {
	case decide.Renders:
		if response.Likeness = manifest.EqualButSecrets; renderAt(q.Before) != renderAt(q.After) {
			response.Likeness = manifest.Different
		} else if w.hasSecretHook {
			response.Likeness = manifest.Blind
		}
	case decide.Files:
		if response.Likeness = manifest.Edited; w.renderOf(releaseOf(q.Question.Before)).values == w.renderOf(releaseOf(q.Question.After)).values {
			response.Likeness = manifest.Unread
		}
	case decide.Health, decide.Causes:
		response.Health = w.treeOf(a)
	case decide.Pins:
		response.Empty = w.empty[renderAt(q.After).chart]
	case decide.Commits:
		// Every render has a Secret, whose mask keeps it from showing that only images differ.
		onlyImages := func(_, _ []string) (bool, error) { return false, nil }
		response.Verdicts, response.Err = commit.Judge(*q.Question, repository(w.commits), onlyImages)
	case decide.Effects:
		response.Guards, response.Err = w.judge(a, q.Sync)
	case decide.Windows:
		response.OpenToAutomatic, response.OpenToManual = w.windowIsOpen(a, false), w.windowIsOpen(a, true)
	case decide.Existing:
		response.Health = a.tree
	case decide.Cluster:
		if w.silent[a.Name.Name] {
			response.Silence = "no route"
		}
	case decide.Check:
		if response.Reading = (check.Reading{Outcome: check.Good, Text: "its own word"}); w.reads != nil {
			response.Reading.Outcome = w.reads(a)
		}
	case decide.Live:
		response.SeparatesPinnedRefs = w.separatesPinnedRefs
		w.snapshots[a.Name.Name], response.Report = snapshot.Inspect(w.snapshots[a.Name.Name], q.Deployment, slices.Values(a.resources()))
		if taken := w.snapshots[a.Name.Name]; w.tooLarge && taken != nil {
			w.snapshots[a.Name.Name], response.Report.TooLarge = taken.WithoutManifests(), true
		}
	}
	return response
}

// judge has the real guards judge what a sync does to the claims. Without claims, nothing is ever deleted.
func (w *world) judge(a *application, sync *guard.Sync) (guard.Verdict, error) {
	if w.charts == nil {
		return guard.Verdict{}, nil
	}
	resources := claimResources(w.claims[a.Name.Name], w.charts[a.compared.chart])
	return sync.Judge(func(inputs change.Inputs) (render manifest.Render, _ error) {
		if !inputs.SameInline(sync.Desired) {
			return nil, errors.New("inline settings are pinned")
		}
		chart := w.charts[releaseOf(inputs).chart]
		for _, name := range chart.outside(nil) {
			render = append(render, chart.manifestOf(name))
		}
		return render, nil
	}, guard.Cluster{Resources: slices.Values(resources)})
}
