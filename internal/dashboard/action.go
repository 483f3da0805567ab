package dashboard

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
)

const usualChanges = 50

// button leads to the page that confirms an action.
type button struct {
	Verb       operate.Verb
	Label, URL string
	// IsPrimary is true of what a rollout waits for.
	IsPrimary bool
}

func labelOf(action operate.Action) string {
	switch {
	case action.Verb == operate.Approve:
		return "Approve " + action.Wave
	case action.Verb == operate.RollBack:
		return "Roll back"
	case action.KeepsObjects:
		return "Remove, and keep the objects"
	case action.ThroughFreeze:
		return "Release through the freeze"
	}
	return sentence(string(action.Verb))
}

// buttons offers nothing on a view that is out of date.
func (r *request) buttons(scope operate.Scope, verbs ...operate.Verb) []button {
	if r.Outage != "" {
		return nil
	}
	var buttons []button
	for _, action := range operate.ActionsFor(scope, verbs...) {
		query := url.Values{}
		for key, value := range map[string]string{
			"wave": action.Wave, "group": scope.Group,
			"freeze": map[bool]string{true: "through"}[action.ThroughFreeze], "objects": map[bool]string{true: "keep"}[action.KeepsObjects],
		} {
			if value != "" {
				query.Set(key, value)
			}
		}
		address := strings.TrimSuffix(pathOf(scope.Named)+"/"+string(action.Verb)+"?"+query.Encode(), "?")
		buttons = append(buttons, button{action.Verb, labelOf(action), address, action.Verb == operate.Approve || action == operate.Action{Verb: operate.Release}})
	}
	return buttons
}

type actionPage struct {
	Label, Subject, Back string
	Proposal             operate.Proposal
	More                 *more
	// Obstacle says why the form cannot be sent. Review is the same action as it would be now, if there is one.
	Obstacle, Review string
	// Refusal says why the form has come back.
	Refusal   string
	Reason    string
	MaxReason int
	Post      string
}

func (d *Dashboard) actionOf(r *request) (operate.Scope, operate.Action, error) {
	action := operate.Action{
		Verb: operate.Verb(r.PathValue("verb")), Wave: r.query.Get("wave"),
		ThroughFreeze: r.query.Get("freeze") == "through", KeepsObjects: r.query.Get("objects") == "keep",
	}
	kind := operate.Kind(r.PathValue("kind"))
	if confirmations[action.Verb] == "" || kind != operate.Set && kind != operate.Application {
		return operate.Scope{}, action, errors.New("there is no such page")
	}
	scope, err := d.session.Find(r.name().String(), kind)
	scope.Group = r.query.Get("group")
	return scope, action, err
}

// confirm pins the proposal in the URL at the first look, so that the page's own updates cannot swap it for another.
func (d *Dashboard) confirm(r *request) response {
	scope, action, err := d.actionOf(r)
	if err != nil {
		return notFound(sentence(err.Error()))
	}
	proposal, err := operate.Propose(scope, action)
	seen := r.query.Get("seen")
	if seen == "" && err == nil {
		return response{redirect: r.with("seen", proposal.Token)}
	}
	page := actionPage{
		Label: labelOf(action), Subject: scope.Named.Name.From(r.home), Back: pathOf(scope.Named),
		MaxReason: operate.MaxReasonBytes, Post: r.with("seen", seen), Reason: r.PostFormValue("reason"),
	}
	if scope.Group != "" {
		page.Subject = groupName(scope.Group) + " in " + page.Subject
	}
	switch {
	case r.Outage != "":
		page.Obstacle = "The cluster is not answering, so nothing can be done."
	case err != nil && seen == "":
		page.Obstacle = "There is nothing to do: " + err.Error() + "."
	case err != nil:
		page.Obstacle = "This has moved on since it was shown, so nothing will be done: " + err.Error() + "."
	case proposal.Token != seen:
		page.Obstacle, page.Review = "This has moved on since it was shown, so nothing will be done.", r.with("seen", "")
	default:
		page.Proposal = proposal
		page.Proposal.Changes, page.More = limited(r, "changes", usualChanges, proposal.Changes)
		if r.User.Lacks != "" {
			page.Obstacle = fmt.Sprintf("You have no right to do this. %s needs %s.", r.User.Name, r.User.Lacks)
		}
	}
	target := r.target(scope.Ref)
	return response{template: "action", Section: "fleet", Title: page.Label, Content: page, Unwatched: target != nil && !target.AgentRunning}
}

func (d *Dashboard) act(r *request) response {
	scope, action, err := d.actionOf(r)
	if err != nil {
		return notFound(sentence(err.Error()))
	}
	code, err := d.submissions.once(r.Header.Get("Idempotency-Key"), func() (int, error) { return d.carryOut(r, scope, action) })
	if err == nil {
		d.source.hurry()
		return response{redirect: pathOf(scope.Named) + "?done=" + string(action.Verb)}
	}
	again := d.confirm(r)
	if page, isForm := again.Content.(actionPage); isForm {
		page.Refusal = sentence(err.Error()) + "."
		again.Content, again.status = page, code
	}
	return again
}

// carryOut returns an error with its HTTP status. It goes on if the browser's connection drops, so that there is an outcome to ask for.
func (d *Dashboard) carryOut(r *request, scope operate.Scope, action operate.Action) (int, error) {
	reason := strings.TrimSpace(r.PostFormValue("reason"))
	switch {
	case r.Outage != "":
		return http.StatusServiceUnavailable, errors.New("nothing was done")
	case reason == "":
		return http.StatusUnprocessableEntity, errors.New("give a reason. It goes into the history")
	case len(reason) > operate.MaxReasonBytes:
		return http.StatusUnprocessableEntity, fmt.Errorf("the reason has %d bytes. Use %d or fewer", len(reason), operate.MaxReasonBytes)
	}
	err := d.session.Act(context.WithoutCancel(r.Context()), scope, action, r.query.Get("seen"), reason)
	if errors.Is(err, operate.ErrOutcomeUnknown) {
		return http.StatusBadGateway, err
	}
	return http.StatusConflict, err
}
