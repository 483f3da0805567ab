package record

import (
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// Content is what the agent has last learnt from the snapshot, which is stored apart.
type Content struct {
	// Snapshot is the Deployment that has one, and Whole says whether it was taken for drift control.
	Snapshot string `json:"snapshot,omitempty"`
	Whole    bool   `json:"whole,omitempty"`
	TooLarge bool   `json:"tooLarge,omitempty"`
	// HasSecrets is true if a Secret was deployed.
	HasSecrets bool `json:"hasSecrets,omitempty"`
	// IgnoresSecrets is true if Argo CD leaves a value of one out of its comparison.
	IgnoresSecrets bool `json:"ignoresSecrets,omitempty"`
	// DoubtedSecrets have been OutOfSync, or synced by themselves, since the deployment. Their live values need not be its.
	DoubtedSecrets []manifest.Object `json:"doubtedSecrets,omitempty"`

	// Render is the ID of the change that the same inputs bring to Rerendered.
	Render     string            `json:"render,omitempty"`
	Rerendered []manifest.Object `json:"rerendered,omitempty"`
	// MaskedChange is the digest of desired inputs whose commits render the same but for a Secret's values.
	MaskedChange string `json:"maskedChange,omitempty"`
	// RandomKeys has, as "Secret namespace/name key", each key that was seen to differ with no change of the inputs.
	RandomKeys []string `json:"randomKeys,omitempty"`
}

// Drift is how the cluster differs from the snapshot.
type Drift struct {
	Objects []DriftedObject `json:"objects,omitempty"`
	// Error is why the last repair failed.
	Error   string    `json:"error,omitempty"`
	Repairs []Repairs `json:"repairs,omitempty"`
	// Ahead are the objects that a person has synced ahead of the baseline.
	Ahead []manifest.Object `json:"released,omitempty"`
	// AheadBy is the last partial sync that Ahead accounts for.
	AheadBy string `json:"releasedBy,omitempty"`
	// RenderedAgain is the digest of the sources that a hard refresh has rendered since the deployment.
	RenderedAgain string `json:"renderedAgain,omitempty"`
	// Namespace is what the last repair has shown of the namespace that CreateNamespace made.
	Namespace NamespaceState `json:"namespace,omitempty"`
	// NamespaceMetadata is the last managedNamespaceMetadata that was seen to be the deployed one.
	NamespaceMetadata document.Document `json:"namespaceMetadata,omitzero"`
}

// NamespaceState is why Kubernetes takes no object into a namespace.
type NamespaceState string

// The states.
const (
	NamespaceTerminating NamespaceState = "Terminating"
	NamespaceGone        NamespaceState = "Gone"
)

// DriftedObject holds none of the object's values.
type DriftedObject struct {
	manifest.Object
	// Fields has the JSON pointers of the first few that were edited.
	Fields  []string `json:"fields,omitempty"`
	Deleted bool     `json:"deleted,omitempty"`
	// Added is true if a person has added all those fields.
	Added bool `json:"added,omitempty"`
	// Obstacle says why it cannot be repaired.
	Obstacle string `json:"obstacle,omitempty"`
}

// Repairs counts the repairs of one object that did not last.
type Repairs struct {
	manifest.Object
	Count int       `json:"count"`
	At    time.Time `json:"at"`
	// Refusals counts the last tries in a row that found the namespace being deleted. Count leaves those out.
	Refusals int `json:"refusals,omitempty"`
}

// Commits is what the agent has found in Git.
type Commits struct {
	// Subject is the digest of the policy, the baseline and the desired inputs that the verdicts hold for.
	Subject  string           `json:"subject,omitempty"`
	Verdicts []change.Verdict `json:"verdicts,omitempty"`
}
