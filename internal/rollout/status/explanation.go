package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Explanation is a status in words. A reader that wants a part of Message takes that part's field.
// It names moments and never the time left, so that it stays the same while nothing happens.
type Explanation struct {
	// Message is all the other fields in one line. Rendered fills it in.
	Message string `json:"message,omitempty"`
	// Detail says why the Application has its reason. It is empty where the reason says it all.
	Detail string `json:"detail,omitempty"`
	// HealthCause names the object that is not Healthy, unless the reason is about that object and Detail does.
	HealthCause string `json:"healthCause,omitempty"`
	// Notes are true of the Application whatever its reason.
	Notes []string `json:"notes,omitempty"`
	Next  NextStep `json:"next,omitzero"`
}

// Rendered returns a copy with the Message that its other fields make.
func (e Explanation) Rendered() Explanation {
	e.Message = Join(slices.Concat([]string{e.Detail, e.HealthCause}, e.Notes, []string{e.Next.String()})...)
	return e
}

// Join puts the parts of a message together, and leaves out the empty ones.
func Join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), "; ")
}

// NextStep is what a person can do about a status.
type NextStep struct {
	// Advice is the whole step in words, any command included. It is empty if Command is all there is to say.
	Advice string `json:"advice,omitempty"`
	// Command can be pasted into a shell. Where Advice offers several, it is the first.
	Command string `json:"command,omitempty"`
}

// Run returns the step that is just a command.
func Run(format string, args ...any) NextStep { return NextStep{Command: fmt.Sprintf(format, args...)} }

// After puts words such as "push a fix, or" before a step.
func (s NextStep) After(words string) NextStep {
	s.Advice = words + " " + s.String()
	return s
}

func (s NextStep) String() string {
	if s.Command == "" {
		return s.Advice
	}
	return cmp.Or(s.Advice, "run: "+s.Command)
}
