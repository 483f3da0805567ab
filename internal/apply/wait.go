package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

const (
	// troubleGrace is how long an error must last to fail an apply. A repository can be slow for a moment.
	troubleGrace = 15 * time.Second
	// agentLag is how long the agent's reports must stay the same to count. They trail a change of spec.
	agentLag = 2 * time.Second
)

// healthWatch follows a set's Applications through one apply.
type healthWatch struct {
	*setWriter
	result *compile.Result
	since  time.Time
	// passesDue counts the passes of the controller until the Applications surely have their new spec. See replacesSpec.
	passesDue int

	progress map[string]progress
	// latest has the Applications by name, as they were last listed.
	latest        map[string]document.Document
	troubledSince map[string]time.Time
	refreshed     map[string]bool
	failedAtFirst map[string]bool
	restarts      restarts
	busyAt        time.Time
}

// awaitHealth returns when every Application is Healthy or waits for a person, or when one fails.
// The last write, made at since, must have asked for a refresh. outdated says that it changed the Applications' spec.
func (w *setWriter) awaitHealth(ctx context.Context, result *compile.Result, since time.Time, outdated bool) problem.List {
	watch := &healthWatch{
		setWriter: w, result: result, since: since, restarts: restarts{}, busyAt: time.Now(),
		troubledSince: map[string]time.Time{}, refreshed: map[string]bool{}, failedAtFirst: map[string]bool{},
	}
	if outdated {
		watch.passesDue = 2
	}
	err := poll(ctx, twice(func() (bool, error) { return watch.look(ctx) }))

	var problems problem.List
	at, name := problem.At("wait"), w.live.Name()
	switch {
	case errors.Is(err, errRolloutFailed):
		problems.Errorf(at, "Rollout failed", "%s is written, and its rollout failed:\n\n%s\n\nCorrect the cause and apply again.", name, watch.list(ctx, failed))
	case timedOut(err):
		problems.Errorf(at, "Rollout is not finished",
			"%s is written, and the time ran out before its rollout ended:\n\n%s\n\nThe rollout goes on. Apply again to wait more, or raise timeouts.",
			name, watch.list(ctx, underWay, troubled, degraded))
	case err != nil:
		return serverProblem(InManifest, fmt.Errorf("%s is written, and how its rollout ends is not known: %w", name, err))
	case watch.has(needsPerson):
		problems.Warnf(at, "Applications wait for a person", "Apply did not wait for these Applications of %s:\n\n%s", name, watch.list(ctx, needsPerson))
	}
	return problems
}

var errRolloutFailed = errors.New("the rollout failed")

// theSet stands among the Applications for the set itself. No object can have this name.
const theSet = "The set"

func (h *healthWatch) look(ctx context.Context) (done bool, err error) {
	if err := h.read(ctx); err != nil {
		return false, err
	}
	if h.passesDue > 0 && h.reconciled() {
		if h.passesDue > 1 {
			if err := h.write(ctx, annotated(h.result.Document, document.SetRefreshAnnotation, "true")); err != nil {
				return false, err
			}
		}
		h.passesDue--
	}
	applications, err := h.applications(ctx, h.live)
	if err != nil {
		return false, err
	}
	previous := h.progress
	h.progress, h.latest = h.judge(ctx, applications), byName(applications)

	for name, s := range h.progress {
		if s != previous[name] {
			h.log.Info(ctx, "Rollout progress", map[string]any{"set": h.live.Name(), "application": name, "state": s.reason})
		}
		if s.stage != previous[name].stage {
			delete(h.troubledSince, name)
		}
		if s.stage == troubled && h.hasLasted(ctx, name, troubleGrace) || s.stage == degraded && h.hasLasted(ctx, name, h.result.Grace()) {
			h.progress[name] = progress{failed, s.reason}
		}
	}
	if h.has(failed) {
		return false, errRolloutFailed
	}
	if h.has(underWay, troubled, degraded) {
		h.busyAt = time.Now()
		return false, nil
	}
	lag := agentLag
	if slices.ContainsFunc(applications, isSettledOutOfSync) {
		lag = agentPatience
	}
	return h.result.Starter != policy.StarterAgent || time.Since(h.busyAt) >= lag, nil
}

func (h *healthWatch) judge(ctx context.Context, applications []document.Document) map[string]progress {
	all := map[string]progress{}
	switch {
	case h.passesDue > 0:
	case h.result.Starter == policy.StarterAgent:
		all = agentProgress(h.live, applications, h.failedAtFirst, func(name observed.Name) status.Answer { return h.answerOf(ctx, name) })
	default:
		all = argoCDProgress(h.live, applications, h.since)
		for _, application := range applications {
			if cause, restarted := h.restarts.failure(application); restarted {
				all[application.Name()] = progress{failed, "failed to sync: " + cause}
			}
		}
	}
	// A failure must not wait for this: 2.14 cannot consume a request to refresh while RollingSync runs a hook.
	if !h.reconciled() {
		all[theSet] = progress{underWay, "has not been reconciled; check that argocd-applicationset-controller runs"}
	}
	if message := setError(h.live); message != "" {
		all[theSet] = progressOfError(h.live, message)
	}
	return all
}

// hasLasted refreshes an Application when it first looks troubled, in case Git already has the fix.
// The grace begins when Argo CD has answered that request.
func (h *healthWatch) hasLasted(ctx context.Context, name string, grace time.Duration) bool {
	if name != theSet && !h.refreshed[name] {
		err := h.client.RefreshApplication(ctx, h.live.Namespace(), name)
		if err != nil {
			h.log.Warn(ctx, "Cannot refresh an Application", map[string]any{"application": name, "error": err.Error()})
		}
		if argocd.IsOutage(err) {
			return false
		}
		h.refreshed[name] = true
	}
	if _, seen := h.troubledSince[name]; !seen {
		h.troubledSince[name] = time.Now()
	}
	return time.Since(h.troubledSince[name]) >= grace
}

// answerOf is empty for an Application that cannot be read, and so is waited for. A set's Applications carry a copy of its policy.
func (h *healthWatch) answerOf(ctx context.Context, name observed.Name) status.Answer {
	application, err := h.fetch(ctx, observed.Ref{Name: name})
	if err != nil {
		return status.Answer{}
	}
	return status.Read(observed.ApplicationOf(application), policy.Digest(policy.TextOf(application)))
}

func (h *healthWatch) has(stages ...stage) bool {
	for _, s := range h.progress {
		if slices.Contains(stages, s.stage) {
			return true
		}
	}
	return false
}

// list gives a line to each of the first Applications at one of these stages.
func (h *healthWatch) list(ctx context.Context, stages ...stage) string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(h.progress)), func(name string) bool { return !slices.Contains(stages, h.progress[name].stage) })
	return listed(ctx, names, func(ctx context.Context, name string) string {
		return name + " " + h.withCause(ctx, h.latest[name], h.progress[name].reason)
	})
}

func byName(applications []document.Document) map[string]document.Document {
	named := make(map[string]document.Document, len(applications))
	for _, application := range applications {
		named[application.Name()] = application
	}
	return named
}
