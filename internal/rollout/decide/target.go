package decide

import (
	"github.com/argosync/terraform-provider-argosync/internal/graph"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/drift"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
)

// Target is a set with its Applications, or one standalone Application.
type Target struct {
	Ref observed.Ref
	// Set is nil for a standalone Application.
	Set *observed.Set
	// Policy is nil if the target has none, or if PolicyError says why it cannot be read and what to do.
	Policy       *policy.Policy
	PolicyDigest string
	PolicyError  error
	// Members are in order of name.
	Members       []Member
	Commands      record.Commands
	CommandsError error
	// Ledger is nil if there is none, or if LedgerError says why it cannot be read.
	Ledger      *ledger.Ledger
	LedgerError error
	// EarlierUIDs are those that the target had before a restore.
	EarlierUIDs []string
}

// Head returns what the set or the standalone Application has in common with the other kind.
func (t *Target) Head() *observed.Meta {
	if t.Set != nil {
		return &t.Set.Meta
	}
	return &t.Members[0].Meta
}

// WithCommands returns a target that has its members and its ledger with the commands that are stored under its name, if they are its own.
func (t Target) WithCommands(stored record.Commands) Target {
	applications := make([]*observed.Application, len(t.Members))
	for i, m := range t.Members {
		applications[i] = m.Application
	}
	t.EarlierUIDs = ledger.EarlierUIDs(t.Ledger, stored.UID, t.Head(), applications)
	t.Commands = stored.For(t.Head().UID, t.EarlierUIDs...)
	return t
}

// Claim returns the claim on the target, with the edition of a ledger that has been stored if that is the target's. It may be nil.
func (t *Target) Claim(stored *ledger.Ledger) status.Claim {
	claim := status.ClaimOn(t.Head())
	if stored != nil && stored.UID == t.Head().UID {
		claim.Edition = max(claim.Edition, stored.Edition)
	}
	return claim
}

// SetError says why the set may not have kept its Applications current. It is empty for a standalone Application.
func (t *Target) SetError() string {
	if t.Set == nil {
		return ""
	}
	return t.Set.Error
}

// Member is an Application with what the agent has stored about it.
type Member struct {
	*observed.Application
	// Record has passed package migrate.
	Record record.Record
	// RecordError is set for a record that must be left as it is.
	RecordError error
}

// IsLeaving is true of an Application that its set no longer generates, or that is being deleted.
func (m Member) IsLeaving() bool { return m.Deleting || m.IsSubjectOf(m.Record.Removal) }

// Neighbour is an Application of any target.
type Neighbour struct {
	*observed.Application
	// IsLeaving is that of Member.
	IsLeaving bool
}

// Fleet looks up other targets.
type Fleet interface {
	// Where returns the Applications of any target that pass a test, in order of name.
	Where(test func(*observed.Application) bool) []Neighbour
	// Mentioning returns the targets whose policy may require a set or an Application with one of the names.
	Mentioning(names []string) []observed.Ref
	// FailingSets returns the sets with an Error, governed or not, in order of name.
	FailingSets() []*observed.Set
	// TargetOf returns the set that ref names, or the target that the Application belongs to.
	TargetOf(ref observed.Ref) (Target, bool)
	drift.Fleet
}

// Requirements returns which Applications each of the target's requires, named as from a namespace.
// A requirement that matches nothing appears as a node that says so.
func Requirements(t Target, fleet Fleet, namespace string) graph.Graph {
	all := targetsOf(t, fleet, false, false)
	return waves.RequirementsOf(&all.own.Target, all).Graph(namespace)
}
