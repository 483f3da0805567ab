package rule

import (
	"strconv"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Duration is a length of time as the user wrote it, such as "10m". Empty means unset.
type Duration string

// Value returns the length, or 0 if it is unset.
func (d Duration) Value() time.Duration {
	value, _ := time.ParseDuration(string(d))
	return value
}

func (d Duration) validateAt(problems *problem.List, at problem.Path) {
	if d != "" && d.Value() <= 0 {
		problems.Errorf(at, "Invalid duration", "%q is not a duration above zero. Write one such as \"30s\", \"10m\" or \"1h30m\".", d)
	}
}

// validateGraceAt allows zero too. verb says what happens when the grace is over.
func (d Duration) validateGraceAt(problems *problem.List, at problem.Path, verb string) {
	if grace, err := time.ParseDuration(string(d)); d != "" && (err != nil || grace < 0) {
		problems.Errorf(at, "Invalid duration", "%q is not a duration. Write one such as \"30s\" or \"5m\", or \"0s\" to %s at once.", d, verb)
	}
}

// MaxUpdate limits how many Applications of a wave update at once: "2" or "25%". Empty means all.
type MaxUpdate string

// Parse returns the number, and whether it is a percentage.
func (m MaxUpdate) Parse() (number int, isPercent, ok bool) {
	digits, isPercent := strings.CutSuffix(string(m), "%")
	parsed, err := strconv.ParseUint(digits, 10, 31)
	return int(parsed), isPercent, err == nil && (!isPercent || parsed <= 100)
}

// Of returns the limit for a wave of the given size. Like RollingSync it rounds a
// percentage down, but not to zero.
func (m MaxUpdate) Of(size int) int {
	number, isPercent, _ := m.Parse()
	switch {
	case m == "":
		return size
	case isPercent && number > 0:
		return max(1, size*number/100)
	}
	return number
}

// Holds reports whether the limit lets nothing start.
func (m MaxUpdate) Holds() bool { return m.Of(1) == 0 }

func (m MaxUpdate) validateAt(problems *problem.List, at problem.Path) {
	if _, _, ok := m.Parse(); m != "" && !ok {
		problems.Errorf(at, "Invalid max_update",
			"%q is neither a count nor a percentage. Write a whole number such as \"2\", a percentage up to \"100%%\", or \"0\" to hold the wave.", m)
	}
}

// MaxFailures says how many Applications of a wave may be left behind: "2" or "10%". Empty means none.
type MaxFailures string

// Of returns the limit for a wave of the given size. It rounds a percentage down, and never covers the whole wave.
func (m MaxFailures) Of(size int) int {
	number, isPercent, _ := MaxUpdate(m).Parse()
	if isPercent {
		number = size * number / 100
	}
	return max(0, min(number, size-1))
}

// AllowsAny reports whether a wave that is large enough may leave an Application behind.
func (m MaxFailures) AllowsAny() bool {
	number, _, _ := MaxUpdate(m).Parse()
	return number > 0
}

func (m MaxFailures) validateAt(problems *problem.List, at problem.Path) {
	if _, _, ok := MaxUpdate(m).Parse(); m != "" && !ok {
		problems.Errorf(at, "Invalid max_failures",
			"%q is neither a count nor a percentage. Write a whole number such as \"2\", or a percentage up to \"100%%\".", m)
	}
}
