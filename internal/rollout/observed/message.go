package observed

import (
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/conceal"
)

// Brief keeps the start of one of Argo CD's messages, which can run to pages. It takes out commands and the credentials
// in URLs. A message about an Application must pass its Filter too.
func Brief(message string) string {
	const limit = 300
	message, _, _ = strings.Cut(problem.WithoutCredentials(problem.WithoutCommands(message)), "\n")
	message = strings.ReplaceAll(message, "rpc error: code = Unknown desc = ", "")
	if len(message) > limit {
		return strings.ToValidUTF8(message[:limit], "") + "..."
	}
	return message
}

// Filter returns the filter of an Application. What is live may come from earlier sources than the spec's.
func (a *Application) Filter() *conceal.Filter {
	sources := [][]change.Source{a.Desired.Sources}
	for _, entry := range a.History {
		sources = append(sources, entry.Sources)
	}
	if a.Operation != nil {
		sources = append(sources, a.Operation.Sources)
	}
	destination := a.Desired.Destination
	server, _ := problem.SplitCredentials(destination.Server)
	return conceal.New([]string{a.Name.Namespace, a.Name.Name, a.Desired.Project, server, destination.Name, destination.Namespace}, sources...)
}
