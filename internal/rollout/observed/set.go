package observed

import (
	"fmt"
	"regexp"
	"strings"
	"time"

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
	// Wants is an Application that it generates, and cannot make since another set owns that. Argo CD names only the first.
	Wants Name
	// ErrorSince is when its Error last changed. Namespace is then that of its template's destination, or a placeholder if more decides that.
	ErrorSince time.Time
	Namespace  string
	// Naming is the JSON of NamingOf, and ListEvery is the time after which that may generate other Applications, or zero if it never does.
	// Both are known only of a set with a policy.
	Naming    string
	ListEvery time.Duration
	// MayKeepProbes is true if ignoreApplicationDifferences may have the controller leave some Application's annotations alone.
	MayKeepProbes bool
	// OthersRefresh is a resourceVersion at which someone but the agent had asked for a refresh. A cache keeps the latest that it has seen.
	OthersRefresh string
}

var ownedByAnother = regexp.MustCompile(`Object ([^/ ]+)/(\S+) is already owned by another`)

// SetOf reads an ApplicationSet.
func SetOf(object document.Document) *Set {
	starter := policy.StarterOf(object)
	set := &Set{
		Meta:      metaOf(object, document.SetRefreshAnnotation),
		Automatic: starter == policy.StarterAutoSync || starter == policy.StarterRollingSync,
		Queued:    map[string]bool{},
	}
	if set.Policy != "" && !set.TooLarge {
		set.Naming, set.ListEvery = string(NamingOf(object).JSON()), listInterval(object)
		set.MayKeepProbes = strings.Contains(fmt.Sprint(object.Get("spec", "ignoreApplicationDifferences")), "metadata")
	}
	if set.Refreshing && object.Annotation(document.SetRefreshAnnotation) != AgentName {
		set.OthersRefresh = set.ResourceVersion
	}
	for _, condition := range object.Objects("status", "conditions") {
		if condition.Text("type") == "ErrorOccurred" && condition.Text("status") == "True" {
			set.Error, set.ErrorSince = SetMessage(object, condition.Text("message")), timeAt(condition, "lastTransitionTime")
			if set.Namespace = object.Template().Text("spec", "destination", "namespace"); mayOverrideDestination(object) {
				set.Namespace = placeholder
			}
			if found := ownedByAnother.FindStringSubmatch(condition.Text("message")); found != nil {
				set.Wants = Name{found[1], found[2]}
			}
		}
	}
	for _, status := range object.Objects("status", "applicationStatus") {
		if status.Text("status") == "Pending" && len(object.Steps()) > 0 {
			set.Queued[status.Text("application")] = true
		}
	}
	return set
}

const placeholder = "{{"

// mayOverrideDestination is true of a set with a templatePatch or a generator's template that has a destination.
func mayOverrideDestination(set document.Document) bool {
	for _, settings := range Generators(set) {
		if settings.Text("template", "spec", "destination", "namespace") != "" {
			return true
		}
	}
	return strings.Contains(set.Text("spec", "templatePatch"), "destination")
}

// MayDeployTo is for a set with an Error. It reports whether an Application that the set fails to make could have a destination namespace.
func (s *Set) MayDeployTo(namespace string) bool {
	start, _, isTemplated := strings.Cut(s.Namespace, placeholder)
	return start == namespace || isTemplated && strings.HasPrefix(namespace, start)
}
