package frozen

import (
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// explanation says why an Application is where it is. Its message names moments and never the time left,
// so that it stays the same while nothing happens.
type explanation struct {
	reason  status.Reason
	message string
	// notes follow the message in the status.
	notes []string
	// next ends the status, where the message does not say what to do.
	next      status.Step
	blocker   *status.Blocker
	soak      *status.Soak
	followUps []followUp
	// deletion is the operation that waits for a release, if a guard holds one that is no rollout.
	deletion *record.Deletion
	// unjudged is true where the guards hold a rollout because they cannot judge it.
	unjudged bool
}

func because(reason status.Reason, format string, args ...any) *explanation {
	return &explanation{reason: reason, message: fmt.Sprintf(format, args...)}
}

// then returns a copy with more follow-ups.
func (e explanation) then(followUps ...followUp) *explanation {
	e.followUps = slices.Concat(e.followUps, followUps)
	return &e
}

// noting returns a copy with another note.
func (e explanation) noting(note string) *explanation {
	e.notes = append(slices.Clip(e.notes), note)
	return &e
}

// withNext returns a copy with the next step.
func (e explanation) withNext(next status.Step) *explanation {
	e.next = next
	return &e
}

// advising is withNext for a step that has no command.
func (e explanation) advising(advice string) *explanation {
	return e.withNext(status.Step{Advice: advice})
}

// retold returns a copy under another reason, with its message after an opening. Its follow-ups are left to the original.
func (e explanation) retold(reason status.Reason, format string, args ...any) *explanation {
	e.reason, e.message, e.followUps = reason, fmt.Sprintf(format, args...)+": "+e.message, nil
	return &e
}

// behind returns a copy that names the Application which is waited for.
func (e explanation) behind(a *app, needs status.Need) *explanation {
	e.blocker = &status.Blocker{Application: a.Name.String(), Needs: needs}
	return &e
}
