// Package window tells whether a project's sync windows let an Application sync, as Argo CD does.
//
// It is pure, and may import change, rule and manifest.
package window

import (
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Windows are the sync windows of one AppProject.
type Windows []window

type window struct {
	allows       bool
	allowsManual bool
	// schedule is nil if the window is invalid, which makes Argo CD refuse every sync.
	schedule cron.Schedule
	duration time.Duration
	zone     *time.Location

	needsAll                           bool
	applications, namespaces, clusters []string
}

var schedules = cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow)

// Of reads the windows of an AppProject.
func Of(project document.Document) Windows {
	var windows Windows
	for _, written := range project.Objects("spec", "syncWindows") {
		w := window{
			allows: written.Text("kind") == "allow", allowsManual: written.Bool("manualSync"), needsAll: written.Bool("andOperator"),
			applications: written.Texts("applications"), namespaces: written.Texts("namespaces"), clusters: written.Texts("clusters"),
		}
		var err error
		if w.zone, err = time.LoadLocation(written.Text("timeZone")); err != nil { //nolint:forbidigo // Argo CD looks a zone up in the same way.
			w.zone = time.UTC
		}
		// The parser panics on a time zone with nothing after it.
		if w.duration, err = time.ParseDuration(written.Text("duration")); err == nil && strings.Contains(written.Text("schedule"), " ") {
			w.schedule, _ = schedules.Parse(written.Text("schedule"))
		}
		windows = append(windows, w)
	}
	return windows
}

// Covering keeps the windows that apply to an Application.
func (ws Windows) Covering(application string, destination change.Destination) Windows {
	return slices.DeleteFunc(slices.Clone(ws), func(w window) bool { return !w.covers(application, destination) })
}

// Open reports whether a sync may start now. A manual one is a sync that a person asked for.
func (ws Windows) Open(now time.Time, manual bool) bool {
	var denying, closed Windows
	allowed := false
	for _, w := range ws {
		if w.schedule == nil {
			return false
		}
		switch active := w.latestStart(now).Before(now); {
		case active && w.allows:
			allowed = true
		case active:
			denying = append(denying, w)
		case w.allows:
			closed = append(closed, w)
		}
	}
	if len(denying) == 0 && !allowed {
		denying = closed
	}
	return !slices.ContainsFunc(denying, func(w window) bool { return !manual || !w.allowsManual })
}

// HasInvalid reports whether a window cannot be read, which makes Argo CD refuse every sync.
func (ws Windows) HasInvalid() bool {
	return slices.ContainsFunc(ws, func(w window) bool { return w.schedule == nil })
}

// NextChange returns when a window next opens or closes, or the zero time if none does.
func (ws Windows) NextChange(now time.Time) time.Time {
	var next time.Time
	for _, w := range ws {
		if w.schedule == nil {
			continue
		}
		edge := w.latestStart(now)
		if edge.IsZero() {
			continue
		}
		if edge.Before(now) {
			edge = edge.Add(w.duration)
		}
		if next.IsZero() || edge.Before(next) {
			next = edge
		}
	}
	return next
}

// latestStart is before now exactly if the window is active.
func (w window) latestStart(now time.Time) time.Time {
	return w.schedule.Next(now.In(w.zone).Add(-w.duration))
}

func (w window) covers(application string, destination change.Destination) bool {
	var results []bool
	test := func(patterns []string, texts ...string) {
		if len(patterns) > 0 {
			results = append(results, slices.ContainsFunc(patterns, func(pattern string) bool {
				return pattern != "" && slices.ContainsFunc(texts, rule.Glob(pattern).Matches)
			}))
		}
	}
	test(w.applications, application)
	test(w.namespaces, destination.Namespace)
	test(w.clusters, slices.DeleteFunc([]string{destination.Name, destination.Server}, func(text string) bool { return text == "" })...)
	return slices.Contains(results, true) && (!w.needsAll || !slices.Contains(results, false))
}
