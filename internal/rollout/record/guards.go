package record

import "github.com/argosync/terraform-provider-argosync/internal/manifest"

// Guards is what the agent remembers for the change guards.
type Guards struct {
	// Kept are live objects that the baseline does not render, and that only a person may have pruned. Objection says why.
	Kept      []manifest.Object `json:"kept,omitempty"`
	Objection string            `json:"objection,omitempty"`
	// Allowed is the ID of the last Deletion that a person has let go.
	Allowed string `json:"released,omitempty"`
	// Fragile are the objects that a rollback to the sources with the digest FragileAt could delete without pruning.
	Fragile   []manifest.Object `json:"fragile,omitempty"`
	FragileAt string            `json:"fragileAt,omitempty"`
}

// Deletion is a rollback, an undo or a prune that waits for a person, because of what it would or might delete.
type Deletion struct {
	ID string `json:"id"`
	// Summary names the operation, and Objection says what the guards have against it.
	Summary   string `json:"summary"`
	Objection string `json:"objection"`
}
