package record

import (
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
)

// Readings are those of one check, since the Application last deployed a change of one class.
type Readings struct {
	Class string `json:"class"`
	Check string `json:"check"`
	// Spec is the digest of the check, so that an edit starts it again.
	Spec string `json:"spec"`
	Good int    `json:"good,omitempty"`
	Bad  int    `json:"bad,omitempty"`
	// Last was asked for At that time.
	Last   check.Reading `json:"last,omitzero"`
	At     time.Time     `json:"at,omitzero"`
	Passed bool          `json:"passed,omitempty"`
	// Failed has the changes that too many bad readings count against.
	Failed Changes `json:"failed,omitempty"`
}

// HasFailed reports whether the check has.
func (r Readings) HasFailed() bool { return len(r.Failed) > 0 }
