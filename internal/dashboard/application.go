package dashboard

import (
	"net/url"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/preview/diff"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// differenceLines bounds the objects and fields on a page.
const differenceLines = 600

type applicationPage struct {
	row
	// Set is nil for a standalone Application, and Blocker unless it waits for another.
	Set, Blocker *link
	ArgoCDURL    string
	SoakLeft     string
	Buttons      []button
	Restraints   restraints
	// PendingFields and DriftFields are nil until they have been read.
	PendingFields, DriftFields *fields
	Graph                      *drawing
	History                    timelines
}

type link struct{ Name, URL string }

// fields are the lines of a difference.
type fields struct {
	Lines []fieldLine
	Note  string
}

type fieldLine struct{ Class, Text string }

func (d *Dashboard) application(r *request) response {
	scope, err := d.session.Find(r.name().String(), operate.Application)
	if err != nil {
		return notFound(sentence(err.Error()))
	}
	target := r.target(scope.Ref)
	var rows []row
	if target != nil {
		rows = rowsOf(target, func(a operate.Row) bool { return a.Name == r.name().Name })
	}
	if len(rows) == 0 {
		return notFound("The agent has nothing on " + r.name().String() + " at present.")
	}
	page := applicationPage{
		row: rows[0], Buttons: r.buttons(scope), Restraints: r.restraintsOf(target),
		Graph: d.drawRequirements(r, scope, rows), History: d.timelines(r, &scope),
	}
	if scope.Ref.IsSet {
		page.Set = &link{scope.Ref.Name.From(r.home), pathOf(scope.Ref)}
		page.Restraints.Resume = page.Set.URL + "/" + string(operate.Resume)
	}
	if blocker := page.row.Blocker; blocker != nil && blocker.Application != "" {
		name := observed.ParseName(blocker.Application, r.home)
		page.Blocker = &link{name.From(r.home), pathOf(observed.Ref{Name: name})}
	}
	if page.Soak != nil {
		page.SoakLeft = timeLeft(page.Soak.Until, r.now)
	}
	if d.ArgoCDURL != "" {
		page.ArgoCDURL = strings.TrimSuffix(d.ArgoCDURL, "/") + "/applications/" + url.PathEscape(r.name().Namespace) + "/" + url.PathEscape(r.name().Name)
	}
	if len(page.Pending)+len(page.Drift) > 0 && page.Removal == nil {
		if found := d.differences.of(scope, document.Digest(page.Pending, page.Drift, page.Desired), page.Stamp); found != nil {
			page.PendingFields, page.DriftFields = fieldsOf(found.Pending), fieldsOf(found.Drift)
		}
	}
	return response{template: "application", Section: "fleet", Title: page.Name, Content: page, Unwatched: !target.AgentRunning}
}

func fieldsOf(report operate.DiffReport) *fields {
	var difference diff.Difference
	for _, o := range report.Objects {
		difference.Objects = append(difference.Objects, diff.Object{Object: o.Object, Change: diff.Effect(o.Change), Fields: o.Fields})
	}
	shown := &fields{Note: report.Note}
	for _, text := range difference.Lines(differenceLines) {
		class := map[byte]string{'+': "added", '-': "removed", '~': "changed"}[text[0]]
		shown.Lines = append(shown.Lines, fieldLine{class, text})
	}
	return shown
}
