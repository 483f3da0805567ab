package record

import (
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Change is one that a sync deploys. It is known by its claim and not by its class, which can be renamed.
type Change struct {
	Claim change.Claim `json:"claim"`
	// Key is zero where an earlier release has stored the change anywhere but in the Attempt.
	Key     change.Key `json:"key,omitzero"`
	Summary string     `json:"summary,omitempty"`
	// Marks are the change.Marks, or none if the Key gives the only one.
	Marks []string `json:"marks,omitempty"`
	// DeployedAt is zero until the sync has succeeded.
	DeployedAt time.Time `json:"deployedAt,omitzero"`
}

// AllMarks adds that of the Key.
func (c Change) AllMarks() []string {
	if c.Key.Revision == "" {
		return c.Marks
	}
	return list.With(c.Marks, c.Key.Mark())
}

// Changes has an entry for each claim, so a change of two kinds has two.
type Changes []Change

// Claims lists them.
func (cs Changes) Claims() []change.Claim {
	claims := make([]change.Claim, len(cs))
	for i, c := range cs {
		claims[i] = c.Claim
	}
	return claims
}

// Classes lists the automatic classes that claim the changes under a policy.
func (cs Changes) Classes(p *policy.Policy) []*rule.RolloutClass {
	var classes []*rule.RolloutClass
	for _, c := range cs {
		if class := p.ClassFor(c.Claim...); class != nil && class.IsAutomatic() && !slices.Contains(classes, class) {
			classes = append(classes, class)
		}
	}
	return classes
}

func (cs Changes) String() string {
	var summaries []string
	for _, c := range cs {
		if c.Summary != "" && !slices.Contains(summaries, c.Summary) {
			summaries = append(summaries, c.Summary)
		}
	}
	return problem.Enumerate(summaries)
}

// Unhealthy is kept for an Application that stops being Healthy in a rollout, is Degraded after a sync, or misses its timeout.
type Unhealthy struct {
	Since time.Time `json:"since"`
	// DegradedSince starts the grace. It stays through other health, until the Application is Healthy.
	DegradedSince time.Time `json:"degradedSince,omitzero"`
	// Changes are those that it counts against.
	Changes Changes `json:"changes,omitempty"`
	// Failed is true once the grace or the timeout has run out.
	Failed bool `json:"failed,omitempty"`
	// Timeout describes the limit that it has missed, if that is why it has failed.
	Timeout string `json:"timeout,omitempty"`
}

// Blocks reports whether its rollouts wait. One that is only Progressing, as when it scales, just takes a max_update slot.
func (u *Unhealthy) Blocks() bool { return u != nil && (u.Failed || !u.DegradedSince.IsZero()) }

// HaveAny reports whether one of them has one of the marks.
func (cs Changes) HaveAny(marks []string) bool {
	return slices.ContainsFunc(cs, func(c Change) bool { return list.Overlap(c.AllMarks(), marks) })
}
