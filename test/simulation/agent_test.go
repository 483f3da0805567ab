package simulation_test

import (
	"github.com/argosync/terraform-provider-argosync/test/simulation/frozen"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
)

// agent is the decision core with its memory of one target. No other file runs a pass or touches that memory.
type agent struct {
	memory decide.Memory
	frozen frozenAgent
}

func (a *agent) decide(input decide.Input) decide.Output {
	out := decide.Decide(input, &a.memory)
	a.frozen.compare(input, out)
	return out
}

func (a *agent) addResponse(response evidence.Response) {
	a.memory.AddResponse(response)
	a.frozen.addResponse(response)
}

func (a *agent) addRefresh(refresh evidence.Refresh) {
	a.memory.AddRefresh(refresh)
	a.frozen.addRefresh(refresh)
}

func (a *agent) addSignal(signal evidence.Signal) {
	a.memory.AddSignal(signal)
	a.frozen.memory.AddSignal(frozen.Signal(signal))
}

// restart loses the memory.
func (a *agent) restart() { *a = agent{} }
