// Package status is what the agent reports about an Application: the format of the annotation, the states and
// their reasons, and the one Answer that every front end makes of a status.
//
// It is pure, and may import change, observed, policy, rule and manifest.
package status

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Version is the format of Status, its reasons included.
const Version = 1

// MaxKept bounds the annotation. A preview takes any further object for one that a sync would prune.
const MaxKept = 1000

// Status is what the agent reports about an Application. On a set, only Version, Policy, Endpoints and
// the Claim are filled in. It holds no Helm value but the name of an image.
type Status struct {
	Version int `json:"version"`
	// Policy is the policy.Digest of the policy that the agent judged by.
	Policy string `json:"policy"`
	Wave   string `json:"wave,omitempty"`
	State  State  `json:"state,omitempty"`
	Reason Reason `json:"reason,omitempty"`
	Explanation
	Pending []PendingChange `json:"pending,omitempty"`
	// Removal is set for an Application that its set no longer generates.
	Removal *Removal `json:"removal,omitempty"`
	// Unfinished says that the Application is not rolled out, under a reason that MayBeRolledOut: its last sync, the health or
	// the checks after that, a prune or a rollback is outstanding, a change was rolled back, or what is deployed is not known.
	Unfinished bool `json:"unfinished,omitempty"`
	// Failure is the last one, in any state: no pause, resume or retry ends it before the Application is Healthy.
	Failure string `json:"failure,omitempty"`
	// Paused is true under a pause, also where Reason has something more urgent.
	Paused bool `json:"paused,omitempty"`
	// Group is that of group_by, as in "addon=dns".
	Group string `json:"group,omitempty"`
	// LeftBehind is true while rollouts go on without it, by max_failures or because someone has skipped it.
	LeftBehind bool `json:"leftBehind,omitempty"`
	// Overdue is true once a wait that should take a moment has lasted.
	Overdue bool `json:"overdue,omitempty"`
	// Blocker is set while it waits for another Application.
	Blocker *Blocker `json:"blocker,omitempty"`
	// Soak is set while it waits for the soak of an earlier wave.
	Soak *Soak `json:"soak,omitempty"`
	// Unchanged lists the commits of the desired inputs that render the same as what is deployed,
	// and so are not under Pending.
	Unchanged []string `json:"unchanged,omitempty"`
	// Drift is apart from Pending: it compares the cluster with the last deployment.
	Drift []DriftedObject `json:"drift,omitempty"`
	// DriftUnchecked is true while something keeps the agent from looking for drift, so that Drift may lack objects.
	DriftUnchecked bool `json:"driftUnchecked,omitempty"`
	// Kept has the observed.HashOf each object that syncs leave unpruned for a guard, up to MaxKept. A name may hold a Helm value.
	Kept []uint32 `json:"kept,omitempty"`
	// Health is that of the objects that exist, where Argo CD calls the whole Application Missing.
	Health rule.Health `json:"health,omitempty"`
	// Endpoints names those that the agent has, on a set and on a standalone Application with checks. Nil means that it has not said.
	Endpoints []string `json:"endpoints,omitzero"`
	// Claim is that of the target. A generated Application has it without the edition, which changes too often.
	Claim Claim `json:"claim,omitzero"`
	// Faults are what the Application shows to be wrong with the agent's installation.
	Faults Faults `json:"faults,omitzero"`
	// Notices are about the whole target, for Argo CD's notifications controller.
	Notices Notices `json:"notices,omitempty"`
}

// Claim says which agent governs a target. It is on the target, and so outlasts that agent's namespace.
// Whoever can edit the target can forge it, so it approves and releases nothing.
type Claim struct {
	// Namespace is the agent's, and Since is when it made the claim.
	Namespace string    `json:"namespace,omitempty"`
	Since     time.Time `json:"since,omitzero"`
	// Edition is that of the ledger. One with a lower edition is an outdated copy.
	Edition int64 `json:"edition,omitempty"`
}

// ID tells the claim from any other, whatever its edition.
func (c Claim) ID() string { return c.Namespace + " " + c.Since.UTC().Format(time.RFC3339) }

// ClaimOn returns the claim on a target, which is zero if it has none.
func ClaimOn(target *observed.Meta) Claim {
	shown, _ := Parse(target.StatusText)
	return shown.Claim
}

// IsForeignTo reports whether an agent outside a namespace has made the claim.
func (c Claim) IsForeignTo(namespace string) bool {
	return c.Namespace != "" && c.Namespace != namespace
}

// Faults are for `argosync doctor`, which cannot try the agent's own credentials and network from elsewhere.
type Faults struct {
	NoAccount bool `json:"noAccount,omitempty"`
	// API is why the agent cannot use the Argo CD API, and Endpoint why it gets no proper reply from a check's endpoint.
	API      string `json:"api,omitempty"`
	Endpoint string `json:"endpoint,omitempty"`
}

// Removal says what goes with an Application.
type Removal struct {
	// Objects has the first few, and More counts the others.
	Objects []manifest.Object `json:"objects,omitempty"`
	More    int               `json:"more,omitempty"`
	// Released is true while a person's release is in force for it.
	Released bool `json:"released,omitempty"`
	// KeepsObjects is true if that release has only the Application deleted.
	KeepsObjects bool `json:"keepsObjects,omitempty"`
}

// Soak is that of one wave.
type Soak struct {
	Wave  string    `json:"wave"`
	Until time.Time `json:"until"`
}

// PendingChange is one input that differs between the last deployment and the desired inputs.
type PendingChange struct {
	Kinds []rule.Change `json:"kinds"`
	Key   change.Key    `json:"key,omitzero"`
	// From is the revision that a chart version or a commit replaces. The Key has the new one.
	From string `json:"from,omitempty"`
	// Summary reads like "chart 1.1.0 -> 1.2.0". It is only for display.
	Summary string `json:"summary"`
	// Commit is set for one that has been inspected, and Files has the first few that it changes.
	Commit string   `json:"commit,omitempty"`
	Files  []string `json:"files,omitempty"`
	// Disposition is what becomes of it: Deferred, Held, Rejected or Unjudged. It is empty for one that is automatic.
	Disposition string `json:"disposition,omitempty"`
	// Classes are the automatic classes that claim it.
	Classes []string `json:"classes,omitempty"`
	// Held is true for a change that only a person's sync or resume releases.
	Held bool `json:"held,omitempty"`
	// Aside is true for a held change that keeps no other from being deployed.
	Aside bool `json:"aside,omitempty"`
}

// Is reports whether this is the report of the change. The parts of a divided commit differ only in their files.
func (p PendingChange) Is(c change.Change) bool {
	return p.Key == c.Key() && slices.Equal(p.Files, c.Files)
}

// DriftAction says what the agent does about a drifted object.
type DriftAction string

// What the agent does about drift.
const (
	DriftReported  DriftAction = "Reported"
	DriftRepairing DriftAction = "Repairing"
	// DriftContested means that repairs keep being undone, so the agent backs off.
	DriftContested DriftAction = "Contested"
)

// DriftedObject is a live object that differs from the last deployment.
type DriftedObject struct {
	manifest.Object
	Action DriftAction `json:"action"`
	// Fields has the JSON pointers of the first few that were edited.
	Fields  []string `json:"fields,omitempty"`
	Deleted bool     `json:"deleted,omitempty"`
	// Message says why the object is not repaired, where the policy asks for that.
	Message string `json:"message,omitempty"`
}

// Encode returns the value of policy.StatusAnnotation.
func (s Status) Encode() string {
	if s.Detail == s.Message { // Parse puts it back.
		s.Detail = ""
	}
	text, _ := json.Marshal(s) // Strings and lists always encode.
	return string(text)
}

// Of reads the annotation on a set or an Application. Anyone who can edit the object
// can forge it, so it may inform and must never authorise.
func Of(object document.Document) (Status, bool) {
	return Parse(object.Annotation(policy.StatusAnnotation))
}

// Parse reads the value of policy.StatusAnnotation.
func Parse(text string) (Status, bool) {
	var report Status
	if json.Unmarshal([]byte(text), &report) != nil || report.Version != Version {
		return Status{}, false
	}
	if report.Rendered().Message == "" {
		report.Detail = report.Message
	}
	return report, true
}

// IsLeaving reports whether the agent has found that an Application is no longer generated, and the set's controller has not shown otherwise since.
func IsLeaving(application document.Document) bool {
	report, _ := Of(application)
	return report.Removal != nil && application.Annotation(policy.ProbeAnnotation) != ""
}

// Acknowledged reports whether an agent has read the policy that the live target now carries.
func Acknowledged(target document.Document) bool {
	report, ok := Of(target)
	return ok && report.Policy == policy.Digest(policy.TextOf(target)) && report.Reason != UnreadablePolicy
}

// Current returns the Application's status, unless that is from before its present policy or spec. A wait or a
// failure stays true while Argo CD has yet to compare a new spec, and a report that all is rolled out does not.
func Current(application *observed.Application, policyDigest string) (Status, bool) {
	s, found := Parse(application.StatusText)
	if !found || s.Policy != policyDigest || s.Reason.IsRolledOut() && (!application.SpecCompared || application.Drain != "") {
		return Status{}, false
	}
	return s, true
}

// healthOf returns Argo CD's word, unless the agent has found that Missing is true of only some objects.
func (s Status) healthOf(application *observed.Application) rule.Health {
	if application.Health == rule.Missing && s.Health != "" {
		return s.Health
	}
	return application.Health
}
