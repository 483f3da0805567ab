package observed

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/conceal"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// AgentName is the initiator of the agent's operations, and the name of the info entry that describes them.
const AgentName = "argosync"

// AgentInfo is the name of the info entry that says which agent has requested a repair or a prune.
const AgentInfo = "Agent"

// Phase is how far an operation has come.
type Phase string

// The phases. Requested is before Argo CD has begun, and Failed includes Argo CD's Error.
const (
	Requested   Phase = "Requested"
	Running     Phase = "Running"
	Terminating Phase = "Terminating"
	Succeeded   Phase = "Succeeded"
	Failed      Phase = "Failed"
)

// Operation is a sync, by anyone.
type Operation struct {
	// Key tells operations apart. For one of the agent's it is the ID of the intent.
	Key string
	// Purpose is empty unless the agent started the operation.
	Purpose   record.Purpose
	Automated bool
	By        string
	// Agent is the value of the entry AgentInfo.
	Agent string

	DryRun  bool
	Partial bool
	// Local is true for a sync of manifests that come with the request.
	Local bool
	// SkipsSynced is true if Results lacks the objects that needed no apply.
	SkipsSynced bool
	// Settings has the sync options of the request, and the namespace metadata of the result.
	Settings change.Settings
	// Sources is empty until Argo CD has resolved them, and for a sync of local manifests.
	Sources []change.Source

	Phase                 Phase
	Message               string
	StartedAt, FinishedAt time.Time
	// Parked is true while a sync window keeps the operation from going on.
	Parked bool
	// Unconfirmed names what the operation prunes only once a person has confirmed that, while it waits.
	Unconfirmed string
	Results     []Result
	// LacksResult is true where Argo CD has stored no syncResult.
	LacksResult bool

	filter *conceal.Filter
}

// Result is what an operation has done to one object.
type Result struct {
	manifest.Object
	Hook bool
	// Running is true while the operation waits for the object.
	Running bool
	Applied bool
	Pruned  bool
	// Left is true if the object is no longer rendered, and was not pruned.
	Left bool
	// Failed is true if it could not be applied, or has turned Degraded while the operation waited.
	Failed bool
	// NamespaceState is set if it has failed for the state of its namespace.
	NamespaceState record.NamespaceState
	// Message is kept only for one that is Failed, or Running in an active operation, and is no Secret.
	Message string
}

// HistoryEntry is an entry of an Application's history.
type HistoryEntry struct {
	// Number counts from 1.
	Number                int64
	Sources               []change.Source
	Automated             bool
	By                    string
	StartedAt, FinishedAt time.Time
}

// Active reports whether there is an operation that has not ended.
func (o *Operation) Active() bool { return o != nil && o.Phase != Succeeded && o.Phase != Failed }

// Full reports whether there is an operation that deploys the whole Application.
func (o *Operation) Full() bool { return o != nil && !o.DryRun && !o.Partial }

// Objects lists the objects, hooks apart, whose results pass the test.
func (o *Operation) Objects(test func(Result) bool) []manifest.Object {
	var objects []manifest.Object
	for _, result := range o.Results {
		if !result.Hook && test(result) {
			objects = append(objects, result.Object)
		}
	}
	return slices.Clone(objects) // A whole fleet's can wait in a queue, so it has no room to spare.
}

// IsRepairOrPrune reports whether there is an operation that the agent runs between real syncs.
func (o *Operation) IsRepairOrPrune() bool { return o != nil && o.Purpose.IsRepairOrPrune() }

func operationOf(application document.Document) *Operation {
	request, state := application.Object("operation"), application.Object("status", "operationState")
	phase := Phase(state.Text("phase"))
	underWay := phase == Running || phase == Terminating
	switch {
	case request == nil && state == nil:
		return nil
	case request != nil && !underWay:
		phase, state = Requested, document.Document{"operation": map[string]any(request)}
	case request == nil && phase != Succeeded: // Argo CD abandons an operation whose request is gone.
		phase = Failed
	}
	request = state.Object("operation")
	sync, result := request.Object("sync"), state.Object("syncResult")
	o := &Operation{
		Key:         document.Digest(state["startedAt"], request["initiatedBy"], sync["revision"], sync["revisions"], sync["source"], sync["sources"]),
		Automated:   request.Bool("initiatedBy", "automated"),
		By:          request.Text("initiatedBy", "username"),
		DryRun:      sync.Bool("dryRun"),
		Partial:     len(sync.List("resources")) > 0,
		Local:       len(sync.List("manifests")) > 0,
		SkipsSynced: slices.Contains(sync.Texts("syncOptions"), "ApplyOutOfSyncOnly=true"),
		Settings:    change.NewSettings(sync.Texts("syncOptions"), result.Object("managedNamespaceMetadata"), nil),
		Phase:       phase,
		Message:     Brief(state.Text("message")),
		StartedAt:   timeAt(state, "startedAt"),
		FinishedAt:  timeAt(state, "finishedAt"),
		Parked:      strings.HasPrefix(state.Text("message"), "Sync operation blocked by sync window"),
		LacksResult: result == nil,
	}
	if waiting := unconfirmedPrune.FindStringSubmatch(o.Message); waiting != nil && phase == Running {
		o.Unconfirmed = waiting[1] + " " + waiting[2]
	}
	for _, info := range request.Objects("info") {
		if purpose, id, found := strings.Cut(info.Text("value"), " "); found && info.Text("name") == AgentName && o.By == AgentName {
			o.Purpose, o.Key = record.Purpose(purpose), id
		}
		if info.Text("name") == AgentInfo {
			o.Agent = info.Text("value")
		}
	}
	switch {
	case o.Local:
	case o.Purpose != "":
		o.Sources = sourcesOf(sync, sync)
	case result.Text("revision") == "" && len(result.List("revisions")) == 0:
		o.Sources = sourcesOf(result, sync)
	default:
		o.Sources = sourcesOf(result, result)
	}
	entries := result.Objects("resources")
	o.Results = slices.Grow(o.Results, len(entries))
	for _, entry := range entries {
		o.Results = append(o.Results, resultOf(entry, o.Active()))
	}
	if slices.ContainsFunc(o.Results, func(r Result) bool { return r.Failed && r.IsSecret() }) {
		o.Message = secretHasFailed
	}
	return o
}

const secretHasFailed = "a Secret has failed, and the error may quote its values, so read it in Argo CD"

// unconfirmedPrune takes the kind and the name from Argo CD's message, which no field repeats.
var unconfirmedPrune = regexp.MustCompile(`^[Ww]aiting for pruning confirmation of \S*/([^/ ]+)/(.+)$`)

func resultOf(entry document.Document, isActive bool) Result {
	code, phase := entry.Text("status"), entry.Text("hookPhase")
	r := Result{
		Object: objectOf(entry), Hook: entry.Text("hookType") != "", Running: phase == string(Running),
		Applied: code == "Synced", Pruned: code == "Pruned", Left: code == "PruneSkipped",
		Failed: code == "SyncFailed" || phase == string(Failed) || phase == "Error",
	}
	if (r.Running && isActive || r.Failed) && !r.IsSecret() {
		r.Message = Brief(entry.Text("message"))
	}
	switch message := entry.Text("message"); {
	case !r.Failed:
	case strings.Contains(message, "in namespace "+r.Namespace+" because it is being terminated"):
		r.NamespaceState = record.NamespaceTerminating
	case strings.Contains(message, `namespaces "`+r.Namespace+`" not found`):
		r.NamespaceState = record.NamespaceGone
	}
	return r
}

// Failure says why the operation, or its last try, has failed. Argo CD's own message often leaves the object out.
func (o *Operation) Failure() string {
	i := slices.IndexFunc(o.Results, func(r Result) bool { return r.Failed })
	if i < 0 {
		return o.Message
	}
	return o.filter.Object(o.Results[i].Object).String() + ": " + cmp.Or(o.Results[i].Message, o.Message)
}

// Awaited lists the objects that a running operation waits for.
func (o *Operation) Awaited() []manifest.Object {
	var objects []manifest.Object
	for _, result := range o.Results {
		if result.Running && !result.Pruned && o.Active() {
			objects = append(objects, result.Object)
		}
	}
	return objects
}

// AwaitsHook reports whether one of those is a hook.
func (o *Operation) AwaitsHook() bool {
	return slices.ContainsFunc(o.Results, func(r Result) bool { return r.Hook && r.Running })
}

// HowToConfirm is the way on from a sync or a deletion that waits for a confirmation.
func HowToConfirm(application Name) string {
	return "run: " + ConfirmCommand(application)
}

// ConfirmCommand is the command of HowToConfirm.
func ConfirmCommand(application Name) string {
	return "argocd app confirm-deletion " + application.String()
}

func historyOf(status document.Document) []HistoryEntry {
	entries := status.Objects("history")
	var history []HistoryEntry
	for _, entry := range entries[max(0, len(entries)-2):] {
		id, _ := entry["id"].(int64)
		finished := timeAt(entry, "deployedAt")
		history = append(history, HistoryEntry{
			Number: id + 1, Sources: sourcesOf(entry, entry),
			Automated: entry.Bool("initiatedBy", "automated"), By: entry.Text("initiatedBy", "username"),
			StartedAt: cmp.Or(timeAt(entry, "deployStartedAt"), finished), FinishedAt: finished,
		})
	}
	return history
}

// IsOlderThan reports whether the operation had ended before another sync began.
func (o *Operation) IsOlderThan(attempt *record.Attempt) bool {
	return !o.Active() && o.Key != attempt.Key && o.StartedAt.Before(attempt.StartedAt)
}
