// Package explain has the answer that every gate and every state gives: why an Application is where it is.
//
// It is pure, and may import evidence, observed and status.
package explain

import (
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// Why is one such answer. Its message names moments and never the time left, so that it stays the same while nothing
// happens. Many Applications may share one, so its methods return copies.
type Why struct {
	Reason  status.Reason
	Message string
	// Notes follow the message in the status.
	Notes []string
	// Next is what a person should do, where the message does not say.
	Next    status.NextStep
	Blocker *status.Blocker
	Soak    *status.Soak
	// Needs would bring the end of the wait nearer.
	Needs evidence.Needs
}

// Because returns an answer with a reason and a message.
func Because(reason status.Reason, format string, args ...any) *Why {
	return &Why{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Needing returns a copy with more needs.
func (w Why) Needing(needs ...evidence.Need) *Why {
	w.Needs = slices.Clip(w.Needs)
	w.Needs.Add(needs...)
	return &w
}

// Noting returns a copy with another note.
func (w Why) Noting(note string) *Why {
	w.Notes = append(slices.Clip(w.Notes), note)
	return &w
}

// WithNext returns a copy with what a person should do.
func (w Why) WithNext(next status.NextStep) *Why {
	w.Next = next
	return &w
}

// Advising is WithNext where that takes no command.
func (w Why) Advising(advice string) *Why { return w.WithNext(status.NextStep{Advice: advice}) }

// Retold returns a copy under another reason, with an opening before its message. The needs stay with the original.
func (w Why) Retold(reason status.Reason, format string, args ...any) *Why {
	w.Reason, w.Message, w.Needs = reason, fmt.Sprintf(format, args...)+": "+w.Message, nil
	return &w
}

// Behind returns a copy that names the Application which is waited for.
func (w Why) Behind(application observed.Name, lacks status.Need) *Why {
	w.Blocker = &status.Blocker{Application: application.String(), Needs: lacks}
	return &w
}
