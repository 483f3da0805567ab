package rule

import (
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Health is a health status as Argo CD reports it.
type Health string

// Argo CD's health statuses.
const (
	Healthy       Health = "Healthy"
	Progressing   Health = "Progressing"
	Degraded      Health = "Degraded"
	Suspended     Health = "Suspended"
	Missing       Health = "Missing"
	HealthUnknown Health = "Unknown"
)

// TerminationRule ends syncs that are stuck or outdated.
type TerminationRule struct {
	Meta
	Timeout   Duration          `json:"timeout,omitempty"`
	Supersede bool              `json:"supersede,omitempty"`
	Resources []ResourceTimeout `json:"resources,omitempty"`
	Retry     *Retry            `json:"retry,omitempty"`
}

// ResourceTimeout ends a sync when one of its objects stays in a status for too long.
type ResourceTimeout struct {
	ObjectPattern
	// Status is the health to time. Empty means Progressing.
	Status  Health   `json:"status,omitempty"`
	Timeout Duration `json:"timeout"`
}

// Retry has the shape of Argo CD's syncPolicy.retry. A negative limit retries without end.
type Retry struct {
	Limit   int      `json:"limit"`
	Backoff *Backoff `json:"backoff,omitempty"`
}

// Backoff spaces retries out.
type Backoff struct {
	Duration    Duration `json:"duration,omitempty"`
	Factor      *int     `json:"factor,omitempty"`
	MaxDuration Duration `json:"maxDuration,omitempty"`
}

// Kind implements Rule.
func (*TerminationRule) Kind() Kind { return KindTerminationRule }

// HasTimeouts reports whether the rule can end a sync that nothing newer replaces.
func (t *TerminationRule) HasTimeouts() bool { return t.Timeout != "" || len(t.Resources) > 0 }

// TimedStatus returns the health whose duration is limited.
func (r ResourceTimeout) TimedStatus() Health {
	if r.Status == "" {
		return Progressing
	}
	return r.Status
}

func (t *TerminationRule) validate(problems *problem.List) {
	if !t.HasTimeouts() && !t.Supersede && t.Retry == nil {
		problems.Errorf(problem.At("timeout"), "Rule does nothing", "Set at least one of timeout, resources, supersede and retry.")
	}
	t.Timeout.validateAt(problems, problem.At("timeout"))
	for i, resource := range t.Resources {
		at := problem.At("resources").Index(i)
		resource.validateAt(problems, at)
		validateOneOf(problems, at.Key("status"), resource.TimedStatus(), Progressing, Degraded, Suspended, Missing, HealthUnknown)
		resource.Timeout.validateAt(problems, at.Key("timeout"))
		if resource.Timeout == "" {
			problems.Errorf(at.Key("timeout"), "Missing timeout", "Say how long %s may stay %s, such as \"5m\".", resource.ObjectPattern, resource.TimedStatus())
		} else if t.Timeout.Value() > 0 && resource.Timeout.Value() >= t.Timeout.Value() {
			problems.Warnf(at.Key("timeout"), "Timeout is unreachable",
				"The whole sync ends after %s, before %s reaches its %s. Shorten this timeout or lengthen the overall one.",
				t.Timeout, resource.ObjectPattern, resource.Timeout)
		}
	}
	if t.Retry != nil {
		t.Retry.validateAt(problems, problem.At("retry"))
	}
}

func (r Retry) validateAt(problems *problem.List, at problem.Path) {
	if r.Backoff == nil {
		return
	}
	if r.Limit == 0 {
		problems.Errorf(at.Key("limit"), "Backoff without retries", "With a limit of 0 nothing is retried. Set limit, or remove backoff.")
	}
	r.Backoff.Duration.validateAt(problems, at.Key("backoff", "duration"))
	r.Backoff.MaxDuration.validateAt(problems, at.Key("backoff", "max_duration"))
	if factor := r.Backoff.Factor; factor != nil && *factor < 1 {
		problems.Errorf(at.Key("backoff", "factor"), "Invalid factor", "A factor of %d would not space retries out. Use 1 or more.", *factor)
	}
}
