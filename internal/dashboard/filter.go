package dashboard

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// filter is the search form. It lives in the URL, so that a link shows the same.
type filter struct {
	Search, State, Wave, Labels string
	// States and Waves are the choices.
	States, Waves []string
	// Problem says what is wrong with it. It then keeps nothing.
	Problem string

	picks operate.Filter
}

func filterOf(r *request, targets ...operate.TargetOverview) filter {
	f := filter{Search: r.query.Get("q"), State: r.query.Get("state"), Wave: r.query.Get("wave"), Labels: r.query.Get("labels")}
	for _, mark := range status.Marks {
		name := strings.ToLower(string(mark))
		if f.States = append(f.States, name); name == f.State {
			f.picks.Marks = []status.Mark{mark}
		}
	}
	if f.State != "" && f.picks.Marks == nil {
		f.Problem = fmt.Sprintf("There is no state %q. Choose one from the list.", f.State)
	}
	for _, target := range targets {
		for _, wave := range target.Scope.Waves() {
			if !slices.Contains(f.Waves, wave.Name) {
				f.Waves = append(f.Waves, wave.Name)
			}
		}
	}
	if f.Wave != "" {
		if f.picks.Waves = []string{f.Wave}; !slices.Contains(f.Waves, f.Wave) {
			f.Waves = append(f.Waves, f.Wave)
		}
	}
	var err error
	if f.picks.Selector, err = labels.Parse(f.Labels); err != nil {
		f.Problem = "These labels are no selector. Write one such as team=payments, or env in (dev, prod)."
	}
	return f
}

// IsSet reports whether it leaves anything out.
func (f filter) IsSet() bool { return f.Search+f.State+f.Wave+f.Labels != "" }

func (f filter) rows(target *operate.TargetOverview) []row {
	return rowsOf(target, func(r operate.Row) bool { return f.keeps(target, r) })
}

func (f filter) keeps(target *operate.TargetOverview, r operate.Row) bool {
	return f.Problem == "" && f.picks.Keeps(r) && (f.Search == "" || hasWords(f.Search, target.Name, r.Name, r.Group, r.Cluster, r.Version, r.Summary()))
}

// hasWords reports whether each word of a search is in one of the texts.
func hasWords(search string, texts ...string) bool {
	text := strings.ToLower(strings.Join(texts, " "))
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(search)), func(word string) bool { return !strings.Contains(text, word) })
}
