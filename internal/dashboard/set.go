package dashboard

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const (
	usualGroups   = 10
	usualWaveRows = 6
)

type setPage struct {
	Name, Error string
	Count       int
	Bar         bar
	Filter      filter
	Buttons     []button
	Restraints  restraints
	Pipelines   []pipeline
	MoreGroups  *more
	Graph       *drawing
	History     timelines
}

// restraints are what keeps a whole target from rolling out.
type restraints struct {
	Pause *record.Pause
	// IsOfAll is true of a pause on everything, and Resume leads to the end of a set's from one of its Applications.
	IsOfAll bool
	Resume  string
	Freezes []freeze
}

type freeze struct {
	rule.Freeze
	InForce bool
}

// pipeline is the waves of one group.
type pipeline struct {
	Name    string
	Buttons []button
	Stages  []stage

	rows []row
}

// stage is one wave of a pipeline.
type stage struct {
	Name  string
	Rules []string
	Bar   bar
	// SoakLeft is set while later waves wait for its soak.
	SoakLeft string
	Rows     []row
	More     *more
}

func (d *Dashboard) set(r *request) response {
	target := r.target(observed.Ref{Name: r.name(), IsSet: true})
	if target == nil {
		return notFound("There is no set " + r.name().String() + " that the agent governs.")
	}
	scope, all := target.Scope, rowsOf(target, func(operate.Row) bool { return true })
	page := setPage{
		Name: scope.Ref.Name.From(r.home), Error: errorOf(scope), Count: len(all), Bar: barOf(all), Filter: filterOf(r, *target),
		Buttons: r.buttons(scope), Restraints: r.restraintsOf(target), History: d.timelines(r, &scope),
	}
	if len(scope.GroupBy()) > 0 { // The others are each group's own.
		page.Buttons = slices.DeleteFunc(page.Buttons, func(b button) bool { return b.Verb != operate.Pause && b.Verb != operate.Resume })
	}
	shown := page.Filter.rows(target)
	var pipelines []pipeline
	for _, rows := range byGroup(shown) {
		pipelines = append(pipelines, pipeline{rows: rows})
	}
	slices.SortStableFunc(pipelines, func(a, b pipeline) int {
		return comparePressing(slices.MinFunc(a.rows, comparePressing), slices.MinFunc(b.rows, comparePressing))
	})
	page.Pipelines, page.MoreGroups = limited(r, "groups", usualGroups, pipelines)
	for i := range page.Pipelines {
		r.fillPipeline(&page.Pipelines[i], scope, all)
	}
	page.Graph = d.drawRequirements(r, scope, pressingFirst(shown))
	return response{template: "set", Section: "fleet", Title: page.Name, Content: page, Unwatched: !target.AgentRunning}
}

// errorOf says what is wrong with a whole target.
func errorOf(scope operate.Scope) string {
	switch {
	case scope.PolicyError != nil:
		return sentence(scope.PolicyError.Error()) + "."
	case scope.Set != nil && scope.Set.Error != "":
		return "Argo CD reports an error: " + scope.Set.Error
	}
	return ""
}

func (r *request) restraintsOf(target *operate.TargetOverview) restraints {
	found := restraints{Pause: target.Pause, IsOfAll: target.Pause == target.Scope.PauseAll}
	if p := target.Scope.Policy; p != nil {
		for _, f := range p.Freezes {
			if r.now.Before(f.Until.Value()) {
				found.Freezes = append(found.Freezes, freeze{f, f.InForce(r.now)})
			}
		}
	}
	return found
}

func (r *request) fillPipeline(p *pipeline, scope operate.Scope, all []row) {
	group := p.rows[0].Group
	if scope.Group = group; group != "" {
		p.Name, p.Buttons = groupName(group), r.buttons(scope)
	}
	stageOf := func(a row) string {
		if slices.ContainsFunc(scope.Waves(), func(wave rule.Wave) bool { return wave.Name == a.Wave }) {
			return a.Wave
		}
		return ""
	}
	for _, wave := range append(slices.Clone(scope.Waves()), rule.Wave{}) {
		rows := slices.DeleteFunc(slices.Clone(p.rows), func(a row) bool { return stageOf(a) != wave.Name })
		slices.SortFunc(rows, func(a, b row) int { return compareNames(a.Name, b.Name) })
		s := stage{Name: wave.Name, Bar: barOf(rows)}
		switch {
		case wave.Name != "":
			s.Rules = scope.WaveRules(wave.Name)
		case len(rows) == 0:
			continue
		case len(scope.Waves()) == 0:
			s.Name = "Applications"
		default:
			s.Name = "In no wave"
		}
		if i := slices.IndexFunc(all, func(a row) bool { return a.Group == group && a.Soak != nil && a.Soak.Wave == wave.Name }); i >= 0 {
			s.SoakLeft = timeLeft(all[i].Soak.Until, r.now)
		}
		s.Rows, s.More = limited(r, "rows", usualWaveRows, pressingFirst(rows))
		p.Stages = append(p.Stages, s)
	}
}
