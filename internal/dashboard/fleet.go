package dashboard

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

const (
	usualCards  = 20
	rowsPerCard = 4
)

type fleetPage struct {
	Filter filter
	// IsEmpty is true where nothing is governed, whatever the filter.
	IsEmpty                  bool
	Tiles                    []tile
	Attention, Moving, Quiet section
}

// tile counts Applications, and links to them.
type tile struct {
	Badge badge
	Count int
	URL   string
}

type section struct {
	Cards []card
	Count int
	More  *more
}

// card is a target in the fleet.
type card struct {
	Name, URL, Error string
	Count            int
	Bar              bar
	Pause            *record.Pause
	Unwatched        bool
	// Rows are the most pressing, and Others counts the Applications beyond them that are not settled.
	Rows    []row
	Others  int
	Buttons []button

	target *operate.TargetOverview
	all    []row
}

func (d *Dashboard) fleet(r *request) response {
	page := fleetPage{Filter: filterOf(r, r.Targets...), IsEmpty: len(r.Targets) == 0}
	var attention, moving, quiet []card
	for i := range r.Targets {
		target := &r.Targets[i]
		rows := page.Filter.rows(target)
		c := card{Error: errorOf(target.Scope), target: target, all: rows}
		switch {
		case len(rows) == 0 && page.Filter.IsSet():
		case c.Error != "" || slices.ContainsFunc(rows, func(r row) bool { return r.NeedsAttention() }):
			attention = append(attention, c)
		case slices.ContainsFunc(rows, func(r row) bool { return r.Tone != "settled" }):
			moving = append(moving, c)
		default:
			quiet = append(quiet, c)
		}
	}
	slices.SortStableFunc(attention, func(a, b card) int { return a.urgency() - b.urgency() })
	page.Attention, page.Moving, page.Quiet = r.section("attention", attention), r.section("moving", moving), r.section("quiet", quiet)
	page.Tiles = r.tiles(page.Filter)
	return response{template: "fleet", Section: "fleet", Title: "Fleet", Content: page}
}

func (c card) urgency() int {
	if c.Error != "" {
		return 0
	}
	return slices.MinFunc(c.all, comparePressing).Urgency()
}

// tiles count as the filter does, so that each number is that of the page behind it.
func (r *request) tiles(f filter) []tile {
	var tiles []tile
	for i, mark := range status.Marks {
		f.picks.Marks = []status.Mark{mark}
		t := tile{Badge: badgeOfMark(mark), URL: r.with("state", f.States[i])}
		for _, target := range r.Targets {
			for _, application := range target.Rows {
				if f.keeps(&target, application) {
					t.Count++
				}
			}
		}
		tiles = append(tiles, t)
	}
	return tiles
}

func (r *request) section(key string, cards []card) section {
	s := section{Count: len(cards)}
	s.Cards, s.More = limited(r, key, usualCards, cards)
	for i := range s.Cards {
		r.fill(&s.Cards[i])
	}
	return s
}

func (r *request) fill(c *card) {
	scope := c.target.Scope
	c.Name, c.URL, c.Count, c.Bar = scope.Ref.Name.From(r.home), pathOf(scope.Ref), len(c.all), barOf(c.all)
	c.Pause, c.Unwatched = c.target.Pause, r.AnyAgent && !c.target.AgentRunning
	positions := map[[5]string]int{}
	for _, a := range pressingFirst(c.all) {
		likeness := [5]string{a.Label(), a.Summary(), a.Note(), a.DriftNote(), a.Group} // Only rows that read the same are merged.
		switch i, isShown := positions[likeness]; {
		case a.Tone == "settled":
		case isShown:
			c.Rows[i].Alike++
		case len(c.Rows) < rowsPerCard:
			positions[likeness], c.Rows = len(c.Rows), append(c.Rows, a)
		default:
			c.Others++
		}
	}
	// A group's actions are on the set's page, where it is clear which group they are for.
	if len(c.Rows) > 0 && len(scope.GroupBy()) == 0 {
		c.Buttons = slices.DeleteFunc(r.buttons(scope, operate.Approve, operate.Release), func(b button) bool { return !b.IsPrimary })
	}
}
