package simulation_test

import (
	"errors"
	"slices"
	"strconv"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
)

// This file has all that knows the shape of a query or a response.

type topic = string

var (
	aboutRenders   = evidence.Renders.Name
	aboutFiles     = evidence.Files.Name
	aboutPins      = evidence.Pins.Name
	aboutCommits   = evidence.Commits.Name
	aboutEffects   = evidence.Effects.Name
	aboutHealth    = evidence.Health.Name
	aboutCauses    = evidence.Causes.Name
	aboutExisting  = evidence.Existing.Name
	aboutCluster   = evidence.Cluster.Name
	aboutWindows   = evidence.Windows.Name
	aboutCheck     = evidence.Check.Name
	aboutLive      = evidence.Live.Name
	aboutGenerated = evidence.Generated.Name
	aboutTakeover  = evidence.Takeover.Name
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

func questionOf(q evidence.Query) question {
	asked := question{topic: q.Topic, application: q.Application.Name}
	if q.Topic == aboutEffects {
		asked.sync = new(evidence.Effects.Question(q))
	}
	return asked
}

// answers has one for each topic, so that a scenario can give the same reply to any.
type answers struct {
	Likeness manifest.Likeness
	Empty    bool
	Health   evidence.Tree
	Verdicts []change.Verdict
	Guards   guard.Verdict
	Reading  check.Reading
	Listing  evidence.Listing
	Changed  []manifest.Object
	evidence.ClusterAnswer
	evidence.WindowsAnswer
	evidence.LiveAnswer

	Err        error
	FromArgoCD bool
}

func (a answers) to(q evidence.Query) (response evidence.Response) {
	switch q.Topic {
	case aboutRenders:
		response = evidence.Renders.Respond(q, evidence.RendersAnswer{Likeness: a.Likeness}, nil)
	case aboutFiles:
		response = evidence.Files.Respond(q, a.Likeness, nil)
	case aboutPins:
		response = evidence.Pins.Respond(q, !a.Empty, nil)
	case aboutCommits:
		response = evidence.Commits.Respond(q, a.Verdicts, nil)
	case aboutEffects:
		response = evidence.Effects.Respond(q, a.Guards, nil)
	case aboutHealth, aboutCauses, aboutExisting:
		response = evidence.Health.Respond(q, a.Health, nil)
	case aboutCluster:
		response = evidence.Cluster.Respond(q, a.ClusterAnswer, nil)
	case aboutWindows:
		response = evidence.Windows.Respond(q, a.WindowsAnswer, nil)
	case aboutCheck:
		response = evidence.Check.Respond(q, a.Reading, nil)
	case aboutLive:
		response = evidence.Live.Respond(q, a.LiveAnswer, nil)
	case aboutGenerated:
		response = evidence.Generated.Respond(q, a.Listing, nil)
	case aboutTakeover:
		response = evidence.Takeover.Respond(q, a.Changed, nil)
	}
	response.Err, response.FromArgoCD = a.Err, a.FromArgoCD
	return response
}

// reply takes the place of the true answer. A nil reply leaves that.
type reply func(*answers)

// noAnswer is an error on the way to Argo CD or Git.
func noAnswer(text string) reply { return func(r *answers) { r.Err = errors.New(text) } }

// refusal is an error that Argo CD itself reports.
func refusal(text string) reply {
	return func(r *answers) { r.Err, r.FromArgoCD = errors.New(text), true }
}

// misleadingRefusal has an answer beside its error, which must not be believed.
func misleadingRefusal(text string) reply {
	return func(r *answers) {
		refusal(text)(r)
		r.Likeness, r.Empty = manifest.Different, true
	}
}

func staleView(version string) reply { return func(r *answers) { r.Stale = version } }

func objectHealth(objects ...observed.ObjectHealth) reply {
	return func(r *answers) { r.Health = objects }
}

func inspection(report snapshot.Report) reply { return func(r *answers) { r.Report = report } }

func commitVerdict(verdict change.Verdict) reply {
	return func(r *answers) { r.Verdicts = []change.Verdict{verdict} }
}

func guardVerdict(verdict guard.Verdict) reply {
	return func(r *answers) { r.Guards, r.Err = verdict, nil }
}

// inbox has the queries that wait for an answer.
type inbox []evidence.Query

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
	var response answers
	with(&response)
	w.agent.addResponse(response.to(w.queries[0]))
}

// failPoll tells the agent that it could not read an Application's objects.
func (w *world) failPoll(name, text string) {
	w.agent.addSignal(evidence.Signal{Application: w.app(name).Name, Polled: true, Err: errors.New(text)})
}

// failWatch tells the agent that it cannot watch an Application's objects.
func (w *world) failWatch(name, text string) {
	w.agent.addSignal(evidence.Signal{Application: w.app(name).Name, Err: errors.New(text)})
}

// endSignalErrors tells the agent that its watch and its poll of an Application work again.
func (w *world) endSignalErrors(name string) {
	w.agent.addSignal(evidence.Signal{Application: w.app(name).Name})
	w.agent.addSignal(evidence.Signal{Application: w.app(name).Name, Polled: true})
}

// answer does the agent's reads, with the real snapshots, and reports what its watches would.
func (w *world) answer() {
	for _, q := range w.queries {
		w.agent.addResponse(w.site.worldOf(observed.Ref{Name: q.Application, IsSet: q.OfSet}).answerTo(q).to(q))
		w.reach("a query about " + q.Topic)
		w.news++
	}
	w.queries = nil
	for _, watch := range w.last.Watches {
		if now := snapshot.VersionsOf(watch.Objects, w.versions(watch.Application)); now != watch.Versions {
			w.agent.addSignal(evidence.Signal{Application: watch.Application, Versions: now})
			w.news++
		}
	}
	for _, poll := range w.last.Polls {
		name := poll.Application.Name
		if now := snapshot.VersionsOfRendered(w.versions(name), func(manifest.Object) bool { return true }); now != poll.Versions {
			w.agent.addSignal(evidence.Signal{Application: name, Polled: true, Versions: now})
			w.news++
		}
	}
}

func (w *world) versions(name observed.Name) map[manifest.Object]string {
	return w.app(name.Name).versions()
}

func (w *world) answerTo(q evidence.Query) answers {
	response, a := answers{}, w.byName[q.Application.Name]
	if !q.OfSet && a.gone {
		refusal("permission denied")(&response)
		return response
	}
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
	case aboutGenerated:
		response.Listing.Names, response.Err = w.list()
	case aboutTakeover:
		response.Changed = a.changes
	case aboutRenders:
		asked := evidence.Renders.Question(q)
		if response.Likeness = manifest.EqualButSecrets; renderAt(asked.Before) != renderAt(asked.After) {
			response.Likeness = manifest.Different
		} else if w.hasSecretHook {
			response.Likeness = manifest.Blind
		}
	case aboutFiles:
		asked := evidence.Files.Question(q)
		if response.Likeness = manifest.Edited; w.renderOf(releaseOf(asked.Before)).values == w.renderOf(releaseOf(asked.After)).values {
			response.Likeness = manifest.Unread
		}
	case aboutHealth, aboutCauses:
		response.Health = w.treeOf(a)
	case aboutPins:
		response.Empty = w.empty[renderAt(evidence.Pins.Question(q)).chart]
	case aboutCommits:
		// Every render has a Secret, whose mask keeps it from showing that only images differ.
		onlyImages := func(_, _ []string) (bool, error) { return false, nil }
		response.Verdicts, response.Err = commit.Judge(evidence.Commits.Question(q), repository(w.commits), onlyImages)
	case aboutEffects:
		response.Guards, response.Err = w.judge(a, new(evidence.Effects.Question(q)))
	case aboutWindows:
		response.OpenToAutomatic, response.OpenToManual = w.windowIsOpen(a, false), w.windowIsOpen(a, true)
	case aboutExisting:
		response.Health = a.tree
	case aboutCluster:
		if w.silent[a.Name.Name] {
			response.Silence = "no route"
		}
	case aboutCheck:
		if response.Reading = (check.Reading{Outcome: check.Good, Text: "its own word"}); w.reads != nil {
			response.Reading.Outcome = w.reads(a)
		}
	case aboutLive:
		response.SeparatesPinnedRefs = w.separatesPinnedRefs
		w.snapshots[a.Name.Name], response.Report = snapshot.Inspect(w.snapshots[a.Name.Name], evidence.Live.Question(q).Deployment, slices.Values(a.resources()))
		if taken := w.snapshots[a.Name.Name]; w.tooLarge && taken != nil {
			w.snapshots[a.Name.Name], response.TooLarge = taken.WithoutManifests(), true
		}
	}
	return response
}

// judge has the real guards judge what a sync does to the claims. Without claims, nothing is ever deleted.
func (w *world) judge(a *application, sync *guard.Sync) (guard.Verdict, error) {
	if sync.Purpose == guard.Removal {
		return sync.Judge(nil, guard.Cluster{Resources: slices.Values(a.resources())})
	}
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
