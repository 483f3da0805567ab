package rule

import (
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Freeze is a time in which no rollout starts a sync.
type Freeze struct {
	Meta
	From  Moment `json:"from"`
	Until Moment `json:"until"`
	// Waves are those that it covers. None means all.
	Waves  []string `json:"waves,omitempty"`
	Reason string   `json:"reason,omitempty"`
}

// Moment is a time as the user wrote it, in the form of RFC 3339.
type Moment string

// Value returns the zero time for one that is not valid.
func (m Moment) Value() time.Time {
	value, _ := time.Parse(time.RFC3339, string(m))
	return value
}

// InForce reports whether the freeze has begun, and not ended.
func (f *Freeze) InForce(now time.Time) bool {
	return !now.Before(f.From.Value()) && now.Before(f.Until.Value())
}

// Covers reports whether the freeze is for that wave.
func (f *Freeze) Covers(wave string) bool { return len(f.Waves) == 0 || slices.Contains(f.Waves, wave) }

// Kind implements Rule.
func (*Freeze) Kind() Kind { return KindFreeze }

// maxReasonLength keeps statuses short, since each frozen Application repeats the reason.
const maxReasonLength = 200

func (f *Freeze) validate(problems *problem.List) {
	hasStart := f.From.validateAt(problems, problem.At("from"))
	hasEnd := f.Until.validateAt(problems, problem.At("until"))
	if hasStart && hasEnd && !f.Until.Value().After(f.From.Value()) {
		problems.Errorf(problem.At("until"), "Freeze ends before it begins", "%s is not after %s, so nothing would be frozen. Correct from or until.", f.Until, f.From)
	}
	for i, wave := range f.Waves {
		validateName(problems, problem.At("waves").Index(i), wave)
	}
	validateReason(problems, f.Reason)
}

func validateReason(problems *problem.List, reason string) {
	if len([]rune(reason)) > maxReasonLength || problem.OneLine(reason) != reason {
		problems.Errorf(problem.At("reason"), "Invalid reason", "Every Application carries the reason. Write one line of up to %d printable characters.", maxReasonLength)
	}
}

func (m Moment) validateAt(problems *problem.List, at problem.Path) bool {
	_, err := time.Parse(time.RFC3339, string(m))
	if err != nil {
		problems.Errorf(at, "Invalid time", "%q is not a time with a zone. Write one such as \"2026-12-23T00:00:00Z\" or \"2026-12-23T18:00:00+01:00\".", m)
	}
	return err == nil
}
