package operate

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// Filter picks the Applications of a report. Each part that is set must match, and any entry of a list may.
type Filter struct {
	Marks []status.Mark
	Waves []string
	// Selector, which may be nil, sees an Application's labels and those of its set.
	Selector labels.Selector
}

// IsEmpty reports whether the filter keeps everything.
func (f Filter) IsEmpty() bool {
	return len(f.Marks) == 0 && len(f.Waves) == 0 && (f.Selector == nil || f.Selector.Empty())
}

func (f Filter) keeps(a status.Answer, all labels.Set) bool {
	return (len(f.Marks) == 0 || slices.ContainsFunc(f.Marks, a.Has)) &&
		(len(f.Waves) == 0 || slices.Contains(f.Waves, a.Wave)) &&
		(f.Selector == nil || f.Selector.Matches(all))
}

// checkWaves keeps a misspelt wave from passing for one with nothing to report.
func (f Filter) checkWaves(scopes []Scope) error {
	var known []string
	for _, scope := range scopes {
		for _, wave := range scope.Waves() {
			if !slices.Contains(known, wave.Name) {
				known = append(known, wave.Name)
			}
		}
	}
	for _, name := range f.Waves {
		if len(known) == 0 {
			return fmt.Errorf("there is no wave %q: no rollout class here has waves", name)
		}
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no wave %q. %s", name, problem.Suggest(name, known))
		}
	}
	return nil
}
