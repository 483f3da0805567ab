package decide

import (
	"reflect"

	"k8s.io/apimachinery/pkg/util/dump"
)

// DecideAfterARehearsal is Decide, but for working out every state once more before any is acted on.
// It returns the names of those states, and whether to work them out has changed anything that the pass can reach.
func DecideAfterARehearsal(input Input, memory *Memory) (out Output, states []string, changed bool) {
	memory.begin()
	defer memory.end()
	p := newPass(input, memory)
	s := p.prepare()
	before := dump.ForHash([]any{p, s})
	for _, a := range p.own.apps {
		states = append(states, string(s.stateOf(a).name))
	}
	changed = dump.ForHash([]any{p, s}) != before
	return p.conclude(s), states, changed
}

// FollowsAutomatically lets a test ask about sources that the simulation does not have.
var FollowsAutomatically = followsAutomatically

// GateNames lists the gates in order.
func GateNames() []string {
	var names []string
	for _, g := range gates {
		names = append(names, reflect.TypeOf(g).Name())
	}
	return names
}
