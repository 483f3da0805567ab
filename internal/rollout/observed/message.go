package observed

import (
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/conceal"
)

// boilerplate comes before the cause in Argo CD's messages, and would crowd it out.
var boilerplate = strings.NewReplacer(
	"rpc error: code = Unknown desc = ", "", "Manifest generation error (cached): ", "",
	"failed to execute helm template command: ", "", "failed to get command args to log: ", "", "failed running helm: ", "",
)

// Brief keeps the start of one of Argo CD's messages, which can run to pages: that of its first line, and that of the lines
// which carry it on, since those may have the cause. It takes out commands, the values that a schema rejects and the
// credentials in URLs. A message about an Application must pass its Filter too.
func Brief(message string) string {
	message = problem.WithoutCredentials(problem.WithoutCommands(problem.WithoutRejectedValues(message)))
	first, continuation := problem.FirstLine(message)
	if first = startOf(boilerplate.Replace(first)); continuation == "" {
		return strings.Clone(first) // A part would keep the whole in memory.
	}
	return strings.TrimSpace(first) + " " + startOf(continuation)
}

func startOf(text string) string {
	const limit = 300
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "..."
	}
	return text
}

// SetMessage returns what may be shown of a message about a set.
func SetMessage(set document.Document, message string) string {
	return conceal.OfSet(set).Text(Brief(problem.WithoutTemplate(message)))
}

// Filter hides the Application's inline values and credentials. A name or a message from Argo CD must pass it before it is shown.
func (a *Application) Filter() *conceal.Filter { return a.filter }

// filterMessages sets the filter, and passes all that Argo CD has said through it.
func (a *Application) filterMessages(status document.Document) {
	a.filter = a.newFilter(status)
	a.SyncError = a.filter.Text(a.SyncError)
	if len(a.Desired.Sources) > 0 { // Otherwise the error is argosync's own.
		a.Error = a.filter.Text(a.Error)
	}
	op := a.Operation
	if op == nil {
		return
	}
	op.filter = a.filter
	// Most operations have succeeded, and their constant message spares a fleet the reading of its values.
	if op.Phase != Succeeded && op.Message != secretHasFailed {
		op.Message = a.filter.Text(op.Message)
	}
	if kind, name, waits := strings.Cut(op.Unconfirmed, " "); waits {
		op.Unconfirmed = kind + " " + a.filter.Text(name)
	}
	for i, result := range op.Results {
		op.Results[i].Message = a.filter.Text(result.Message)
	}
}

// newFilter takes earlier sources too, since what is live, or what a message is about, may come from those.
func (a *Application) newFilter(status document.Document) *conceal.Filter {
	sources := [][]change.Source{a.Desired.Sources}
	if !a.SpecCompared {
		sources = append(sources, sourcesOf(status.Object("sync", "comparedTo"), nil))
	}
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
