package simulation_test

import (
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
)

// agent is the decision core with its memory of one target. No other file runs a pass or touches that memory.
type agent struct {
	memory decide.Memory
}

func (a *agent) decide(input decide.Input) decide.Output { return decide.Decide(input, &a.memory) }

func (a *agent) addResponse(response evidence.Response) { a.memory.AddResponse(response) }

func (a *agent) addRefresh(refresh evidence.Refresh) { a.memory.AddRefresh(refresh) }

func (a *agent) addProbe(probe evidence.Probe) { a.memory.AddProbe(probe) }

func (a *agent) addSignal(signal evidence.Signal) { a.memory.AddSignal(signal) }

// restart loses the memory.
func (a *agent) restart() { a.memory = decide.Memory{} }
