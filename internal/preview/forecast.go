package preview

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Effect is what a write does to one Application.
type Effect string

// The effects.
const (
	Created Effect = "created"
	Deleted Effect = "deleted"
	// Removed takes the place of Deleted where Argo CD itself deletes nothing.
	Removed Effect = "no longer generated"
	// Returned is for one that was no longer generated, and whose spec is as it was. It may take its objects back from another.
	Returned Effect = "generated again"
	// Changed is a change of what the Application deploys, or of where.
	Changed Effect = "changed"
	// Released is a change from before the write that nothing would have synced.
	Released Effect = "out of sync"
	// Behind is Released for an Application that Argo CD calls Synced, as when only a hook has changed.
	Behind    Effect = "has an undeployed change"
	Unchanged Effect = "unchanged"
)

// Outlook says whether an Application's change ships.
type Outlook string

// The outlooks, as a sentence puts them.
const (
	Syncs          Outlook = "syncs"
	WaitsForPerson Outlook = "waits for a person"
	// UnlessGuarded takes the place of Syncs under a change guard, which judges a sync only at its turn.
	UnlessGuarded Outlook = "syncs unless a guard objects"
	// WithNextSync is for a change that may start no sync of its own.
	WithNextSync Outlook = "ships with the next sync"
	// DependsOnKind is for the agent to settle, once Argo CD has resolved the revisions.
	DependsOnKind Outlook = "syncs if an automatic class covers the change"
	// GoesAfterGrace and GoesUnlessGuarded are Syncs and UnlessGuarded for a removal. Stays is for one that nobody makes.
	GoesAfterGrace    Outlook = "is deleted after the grace"
	GoesUnlessGuarded Outlook = "is deleted after the grace unless a guard objects"
	// GoesAsReleased has the consent of a person or of an enrollment already.
	GoesAsReleased Outlook = "is deleted, as that was released"
	Stays          Outlook = "stays"
)

// Consequence is the forecast for one Application. Outlook is empty where there is nothing to sync.
type Consequence struct {
	Application string
	Wave        string
	Effect      Effect
	Outlook     Outlook
}

// Forecast says what writing the result over live, which may be nil, does to the current
// Applications, given those that are expected after it. It is in order of wave, then of name.
func Forecast(r *compile.Result, live document.Document, current, expected []document.Document) []Consequence {
	existing := map[string]document.Document{}
	for _, application := range current {
		if application.Get("metadata", "deletionTimestamp") == nil {
			existing[application.Name()] = application
		}
	}
	before, after := automationsOf(live, r.Document)
	before, after = before.among(current, current), after.among(expected, current)
	var forecast []Consequence
	for _, next := range expected {
		c := Consequence{Application: next.Name(), Wave: waveOf(r.Rules.Waves(), next), Effect: Unchanged}
		switch now := existing[next.Name()]; {
		case now == nil:
			c.Effect, c.Outlook = Created, after.outlook(next, claimsOf(rule.ChangeCreate))
		case !deploysTheSame(now, next):
			c.Effect, c.Outlook = Changed, after.approving(after.edited(now, next)).outlook(next, claimsOf(changesToExisting...))
		default:
			undeployed := before.undeployed(now)
			c.Effect, c.Outlook = forecastPending(before.approving(undeployed), after.approving(undeployed), now, next)
		}
		if c.Effect == Unchanged && status.IsLeaving(existing[next.Name()]) {
			c.Effect = Returned
		}
		if c.Outlook == Syncs && after.policy != nil && len(after.policy.Guards) > 0 {
			c.Outlook = UnlessGuarded
		}
		delete(existing, next.Name())
		forecast = append(forecast, c)
	}
	forecast = append(forecast, forecastRemovals(r, before, after, existing, len(current))...)
	if len(existing) > 0 && policy.RemoverOf(r.Document) == policy.RemoverAgent {
		allowForRenames(forecast, slices.Concat(current, expected))
	}
	position := map[string]int{}
	for i, wave := range r.Rules.Waves() {
		position[wave.Name] = i + 1
	}
	slices.SortFunc(forecast, func(a, b Consequence) int {
		return cmp.Or(position[a.Wave]-position[b.Wave], strings.Compare(a.Application, b.Application))
	})
	return forecast
}

// forecastPending is for an Application whose sources and destination the write leaves alone.
func forecastPending(before, after automation, now, next document.Document) (Effect, Outlook) {
	released := letThrough(before, after, now, next)
	agentSawChange := len(before.statusOf(now).Pending) > 0 // Without its word, a commit may be one that changes nothing.
	switch {
	case len(released) == 0 && startsSplitting(before, after, now):
		return Released, Syncs
	case len(released) == 0 && before.statusOf(now).Reason == status.Guarded && dropsGuard(before.policy, after.policy):
		return Released, DependsOnKind
	case len(released) == 0:
		return Unchanged, ""
	case isSynced(now) && agentSawChange && after.starter == policy.StarterAgent && after.outlook(next, claimsOfAll(released)) == Syncs:
		return Behind, Syncs
	case isSynced(now):
		return Behind, WithNextSync
	}
	// What stays held can hold the rest, unless it is a render change.
	claims := claimsOfAll(append(known(before.pendingOf(now)), known(released)...))
	if render := (change.Claim{rule.ChangeRender}); !after.ships(next, render) {
		claims = slices.DeleteFunc(claims, func(claim change.Claim) bool { return slices.Equal(claim, render) })
	}
	// Something is let through, if only by other image keys, so no person is sure to be needed.
	if after.outlook(next, claims) != Syncs {
		return Released, DependsOnKind
	}
	return Released, Syncs
}

// startsSplitting reports whether an automatic change that has waited with a held one may now go ahead of it.
func startsSplitting(before, after automation, application document.Document) bool {
	if before.statusOf(application).Reason != status.MixedChange || before.policy == nil || after.policy == nil {
		return false
	}
	shippable := func(a automation) pending.Items {
		plan, _ := a.subjectOf(application).planWith(nil)
		items, _ := plan.Shippable()
		return items
	}
	reaches := func(c *pending.Item) bool {
		labels := application.TextMap("metadata", "labels")
		return !slices.ContainsFunc(c.Classes, func(class *rule.RolloutClass) bool { return !classShips(class, labels) })
	}
	return len(shippable(before)) == 0 && shippable(after).Has(reaches)
}

func claimsOfAll(changes []unshipped) []change.Claim {
	var claims []change.Claim
	for _, c := range changes {
		claims = append(claims, c.claims...)
	}
	return claims
}

func isSynced(application document.Document) bool {
	return application.Text("status", "sync", "status") == "Synced"
}

func deploysTheSame(a, b document.Document) bool {
	destination := func(d document.Document) any { return d.Canonical().Get("spec", "destination") }
	return document.Equal(destination(a), destination(b)) && slices.EqualFunc(a.Sources(), b.Sources(), func(a, b document.Document) bool {
		return document.Equal(document.CanonicalSource(a), document.CanonicalSource(b))
	})
}

var changesToExisting = slices.DeleteFunc(slices.Clone(rule.Changes), func(kind rule.Change) bool { return kind == rule.ChangeCreate })
