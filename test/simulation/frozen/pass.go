package frozen

import (
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// pass carries one call of Decide, and collects what that wants done.
type pass struct {
	Input
	memory   *Memory
	own      *target
	resolver *resolver
	// refreshing has the objects that the pass has requested a refresh of.
	refreshing map[observed.Ref]bool
	out        Output
}

func newPass(input Input, memory *Memory) *pass {
	own := newTarget(input.Target)
	return &pass{Input: input, memory: memory, own: own, resolver: newResolver(own, input.Fleet), refreshing: map[observed.Ref]bool{}}
}

// wakeAt asks for a pass at a moment.
func (p *pass) wakeAt(moment time.Time) {
	if p.out.Wake.IsZero() || moment.Before(p.out.Wake) {
		p.out.Wake = moment
	}
}

// A followUp brings the end of a wait nearer, by a refresh, a query or a later pass.
// Code that has no side effects returns one, and the pass runs it.
type followUp func(*pass)

func (p *pass) run(followUps []followUp) {
	for _, followUp := range followUps {
		followUp(p)
	}
}

func lookAgainAt(moment time.Time) followUp {
	return func(p *pass) { p.wakeAt(moment) }
}
