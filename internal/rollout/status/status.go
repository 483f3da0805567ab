package policy

import (
	"encoding/json"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// StatusVersion is the format of Status, its reasons included.
const StatusVersion = 1

// Status is what the agent reports about an Application. On a set, only Version and Policy are
// filled in. It holds no Helm value but the name of an image.
type Status struct {
	Version int `json:"version"`
	// Policy is the Digest of the policy that the agent judged by.
	Policy  string          `json:"policy"`
	Wave    string          `json:"wave,omitempty"`
	State   State           `json:"state,omitempty"`
	Reason  Reason          `json:"reason,omitempty"`
	Message string          `json:"message,omitempty"`
	Pending []PendingChange `json:"pending,omitempty"`
	// Unchanged lists the commits of the present target that render the same as what is deployed,
	// and so are not under Pending.
	Unchanged []string `json:"unchanged,omitempty"`
	// Drift is apart from Pending: it compares the cluster with the last deployment.
	Drift []DriftedObject `json:"drift,omitempty"`
	// DriftUnchecked is true while something keeps the agent from looking for drift, so that Drift may lack objects.
	DriftUnchecked bool `json:"driftUnchecked,omitempty"`
}

// PendingChange is one input that differs between the last deployment and the target.
type PendingChange struct {
	Kinds []rule.Change `json:"kinds"`
	// Summary reads like "chart 1.1.0 -> 1.2.0".
	Summary string `json:"summary"`
	// Held is true for a change that only a person's sync or resume releases.
	Held bool `json:"held,omitempty"`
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
	rule.Object
	Action DriftAction `json:"action"`
	// Fields has the JSON pointers of the first few that were edited.
	Fields  []string `json:"fields,omitempty"`
	Deleted bool     `json:"deleted,omitempty"`
	// Message says why the object is not repaired, where the policy asks for that.
	Message string `json:"message,omitempty"`
}

// Digest identifies an encoded policy.
func Digest(text string) string { return document.Digest(text) }

// Encode returns the value of StatusAnnotation.
func (s Status) Encode() string {
	text, _ := json.Marshal(s) // Strings and lists always encode.
	return string(text)
}

// StatusOf reads the mirror on a set or an Application. Anyone who can edit the object
// can forge it, so it may inform and must never authorise.
func StatusOf(object document.Document) (Status, bool) {
	return ParseStatus(object.Annotation(StatusAnnotation))
}

// ParseStatus reads the value of StatusAnnotation.
func ParseStatus(text string) (Status, bool) {
	var report Status
	if json.Unmarshal([]byte(text), &report) != nil || report.Version != StatusVersion {
		return Status{}, false
	}
	return report, true
}

// Acknowledged reports whether an agent has read the policy that the live target now carries.
func Acknowledged(target document.Document) bool {
	report, ok := StatusOf(target)
	return ok && report.Policy == Digest(TextOf(target)) && report.Reason != UnreadablePolicy
}
