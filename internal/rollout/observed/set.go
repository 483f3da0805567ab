package observed

import (
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
)

// Set is an ApplicationSet.
type Set struct {
	Meta
	// Automatic is true where Argo CD itself starts the syncs of the set's Applications.
	Automatic bool
	// Queued names the Applications that RollingSync has decided to sync.
	Queued map[string]bool
}

// SetOf reads an ApplicationSet.
func SetOf(object document.Document) *Set {
	starter := policy.StarterOf(object)
	set := &Set{
		Meta:      metaOf(object, document.SetRefreshAnnotation),
		Automatic: starter == policy.StarterAutoSync || starter == policy.StarterRollingSync,
		Queued:    map[string]bool{},
	}
	for _, condition := range object.Objects("status", "conditions") {
		if condition.Text("type") == "ErrorOccurred" && condition.Text("status") == "True" {
			set.Error = SetMessage(object, condition.Text("message"))
		}
	}
	for _, status := range object.Objects("status", "applicationStatus") {
		if status.Text("status") == "Pending" && len(object.Steps()) > 0 {
			set.Queued[status.Text("application")] = true
		}
	}
	return set
}
