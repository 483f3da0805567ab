package frozen

import (
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// rerenderGate is for a change of the kind render. Argo CD finds one only when it renders an Application without
// its cache, so the earlier waves have to be rendered again before they can be believed.
type rerenderGate struct{}

func (rerenderGate) stage() stage { return forChange }

func (rerenderGate) check(s *survey, on subject) *explanation {
	a := on.app
	if on.change.Part != change.Content || len(on.class.Waves) == 0 || a.policy().Observe {
		return nil
	}
	found := a.memory.renderAt
	stale := where(s.wavesBefore(a, on.change, on.class), func(w *wave) bool { return len(w.apps) > 0 && w.rerenderedAt < found })
	if len(stale) == 0 {
		return nil
	}
	return because(status.Refreshing, "waiting for Argo CD to render what goes before it again").then(func(*pass) {
		for _, w := range stale {
			w.rerender = max(w.rerender, found)
		}
	})
}
