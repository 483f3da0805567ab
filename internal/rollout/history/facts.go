package history

import (
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Facts are what one pass knows of a target.
type Facts struct {
	// Target is its name as a command takes it.
	Target  string
	Policy  *policy.Policy
	Members []Member
	// Leaving are the Applications that the set no longer generates. They are not among the Members.
	Leaving []Leaver
	// IsFresh is true if the target was destroyed and made again since the last pass.
	IsFresh bool
	// Journal has the commands to the target, and JournalOfAll those to every target.
	Journal, JournalOfAll record.Journal
}

// Member is one Application.
type Member struct {
	State
	// Synced are the changes of its last full sync, and Pending those that it has yet to deploy, but for held ones.
	Synced, Pending []Claimed
	// Undoing has the changes that it is about to roll back, or is rolling back.
	Undoing []change.Key
	// These say who is behind a rolled-back change, a released one, and a pause. They are read only when a stage changes.
	Rejection, Release *record.Stamp
	Pause              *record.Pause

	// The rest is for notices.

	Desired []change.Source
	// Held has the changes that wait for a person. HeldBecause says why, unless that is their class.
	Held        []Claimed
	HeldBecause string
	// Approvals are those that it has pending.
	Approvals     []record.PendingApproval
	Drift         []status.DriftedObject
	Subscriptions []observed.Subscription
}

// Leaver is an Application that has a removal.
type Leaver struct {
	Removal
	// Approval is the one that it has pending, if any.
	Approval      *record.PendingApproval
	Subscriptions []observed.Subscription
}

// Removal is the part of a Leaver that can be compared.
type Removal struct {
	Name, Group, Wave, Cluster string
	// Class is empty unless an automatic one covers the removal.
	Class string
	// Reason and Detail are those of its status, and Effect says which objects are to go with it.
	Reason         status.Reason
	Detail, Effect string
	// StartedAt is zero until the agent deletes it.
	StartedAt time.Time
	// IsDrained is true if an enrollment has consented.
	IsDrained bool
}

// State is the part of a Member that can be compared.
type State struct {
	Name, Group, Wave string
	// Cluster is the name or the address of its destination.
	Cluster string
	// CreatedAt is that of the Application.
	CreatedAt time.Time
	// IsNew is true until it has deployed anything. One that was deleted and made again has the last sync of the one before.
	IsNew bool
	// Known is true if Pending is complete and current.
	Known bool
	// Through is true if what it has deployed is Healthy, and has passed its checks.
	Through    bool
	LeftBehind bool
	Failure    string
	Sync       Sync
	Reason     status.Reason
}

// Sync is an Application's last full sync.
type Sync struct {
	ID        string
	Phase     Phase
	StartedAt time.Time
	// FinishedAt is zero unless it has succeeded, and Argo CD still says when.
	FinishedAt time.Time
	// Cluster is the one that it went to, and Commit has those of its Git sources.
	Cluster, Commit string
	// By names the person or the tool that has started it. It is empty for the agent and for auto-sync.
	By string
	// Awaited is true while the agent follows a sync of its own.
	Awaited bool
}

// Phase is what has become of a Sync.
type Phase int

// The phases.
const (
	// Stopped has ended without deploying anything.
	Stopped Phase = iota
	Running
	Deployed
	// Reverting is a rollback that runs or has failed, and Reverted one that has succeeded.
	Reverting
	Reverted
)

// Claimed is one change under one class.
type Claimed struct {
	// Key is zero for a deletion that a guard holds, which is no change.
	Key     change.Key
	Summary string
	// From and Files are those of a commit that is pending or held.
	From  string
	Files []string
	// Class is empty for a held change.
	Class   string
	Claim   change.Claim
	InWaves bool
	// Deferred is true of a pending change that waits while earlier ones finish, and Rejected of one that was rolled back.
	Deferred, Rejected bool
	// Stop describes the verdict against a pending change, if there is one.
	Stop string
	// NeedsApproval is true if its class asks for one in the Application's wave.
	NeedsApproval bool
	// Approval is the rule that has approved a synced change, if any.
	Approval *rule.Approval
}

// releasePrefix begins the class and the claim of a change that a person has released.
const releasePrefix = "release:"
