package rule

import (
	"slices"
	"time"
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
