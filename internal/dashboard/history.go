package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

const (
	usualRollouts = 20
	// recentRollouts are on the page of a set or an Application.
	recentRollouts = 3
	// searchedRollouts bounds the fleet's history in memory. A target's own page reaches all of its rollouts.
	searchedRollouts = 2000
)

type historyPage struct {
	Search string
	timelines
}

// timelines are some rollouts, and the commands that concerned none.
type timelines struct {
	Rollouts           []timeline
	More, MoreCommands *more
	Commands           []operate.Moment
	Problems           []string
	// Links is true away from the targets' own pages.
	Links bool
}

type timeline struct {
	operate.RolloutReport
	Of    link
	Badge badge
}

var outcomeTones = map[history.Outcome]string{
	history.UnderWay: "rolling", history.Finished: "settled", history.Failed: "failed", history.RollingBack: "rolling", history.RolledBack: "held", history.Superseded: "unknown",
}

// fleetHistory decodes every history once for each change of one, and not for each request.
type fleetHistory struct {
	mu         sync.Mutex
	generation string
	report     *operate.HistoryReport
}

func (d *Dashboard) history(r *request) response {
	d.fleetHistory.mu.Lock()
	defer d.fleetHistory.mu.Unlock()
	if generation := d.session.HistoryGeneration(); d.fleetHistory.report == nil || generation != d.fleetHistory.generation {
		report, _ := d.session.History(r.Context(), nil, operate.HistoryQuery{Limit: searchedRollouts}) // It answers from memory.
		d.fleetHistory.report, d.fleetHistory.generation = &report, generation
	}
	page, report := historyPage{Search: r.query.Get("q")}, *d.fleetHistory.report
	lacks := func(about ...any) bool { return !hasWords(page.Search, fmt.Sprintln(about...)) }
	if page.Search != "" {
		report.Rollouts = slices.DeleteFunc(slices.Clone(report.Rollouts), func(o operate.RolloutReport) bool {
			return lacks(o.Target.Name, o.Group, o.Changes, words(o.Outcome), o.Timeline())
		})
		report.Commands = slices.DeleteFunc(slices.Clone(report.Commands), func(c operate.CommandReport) bool { return lacks(c.Target.Name, operate.MomentOf(c.Entry)) })
	}
	page.timelines = r.timelinesOf(report, usualRollouts)
	page.Links = true
	return response{template: "history", Section: "history", Title: "History", Content: page}
}

func (d *Dashboard) timelines(r *request, scope *operate.Scope) timelines {
	report, err := d.session.History(r.Context(), scope, operate.HistoryQuery{})
	if err != nil {
		report.Unreadable = append(report.Unreadable, err.Error())
	}
	return r.timelinesOf(report, recentRollouts)
}

func (r *request) timelinesOf(report operate.HistoryReport, usual int) timelines {
	rollouts, more := limited(r, "rollouts", usual, report.Rollouts)
	shown := timelines{More: more, Problems: report.Unreadable}
	for _, rollout := range rollouts {
		ref := refOf(rollout.Target)
		shown.Rollouts = append(shown.Rollouts, timeline{rollout, link{ref.Name.From(r.home), pathOf(ref)}, badge{outcomeTones[rollout.Outcome], words(rollout.Outcome)}})
	}
	commands, moreCommands := limited(r, "commands", usual, report.Commands)
	shown.MoreCommands = moreCommands
	for _, c := range commands {
		if len(c.Applications) == 0 {
			c.Applications = []string{cmp.Or(refOf(c.Target).Name.From(r.home), "everything")}
		}
		shown.Commands = append(shown.Commands, operate.MomentOf(c.Entry))
	}
	return shown
}

func refOf(target operate.TargetName) observed.Ref {
	return observed.Ref{Name: observed.Name{Namespace: target.Namespace, Name: target.Name}, IsSet: target.Kind == document.KindApplicationSet}
}
