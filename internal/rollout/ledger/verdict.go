package ledger

import (
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// AnyGroup is the Group of a verdict from before the target's groups were drawn anew.
const AnyGroup = "*"

// Verdict says that a change has failed, or was rejected. It stands until a person ends it, whatever is desired in between.
// A failure also ends when each Application that has had it turns Healthy with the change.
type Verdict struct {
	// ID is what record.Commands.Ended has once a person has ended it.
	ID      string     `json:"id"`
	Group   string     `json:"group,omitempty"`
	Key     change.Key `json:"key"`
	Summary string     `json:"summary"`
	// Marks are the change.Marks that it is known by.
	Marks    []string `json:"marks"`
	Rejected bool     `json:"rejected,omitempty"`
	// Stamp says who has rejected it and why. That of a failure has the message for its reason.
	record.Stamp
	// MessageOf is the Application that a failure's message is from.
	MessageOf string `json:"messageOf,omitempty"`
	// Causes has the first few Applications where that has happened. Widespread is true of a rejection that has had more.
	Causes     []Cause `json:"causes"`
	Widespread bool    `json:"widespread,omitempty"`
	// FailedSyncs has the digests of the inputs of the first few syncs that have failed with the change.
	FailedSyncs []string `json:"failedSyncs,omitempty"`
	// Current is true while an Application has the change pending, or fails with it. A retry ends no other verdict.
	Current bool `json:"current,omitempty"`
}

// Cause is an Application where a change has failed or was rolled back.
type Cause struct {
	Application string `json:"application"`
	// Wave is the one that it was in.
	Wave string `json:"wave,omitempty"`
	// Alone is true if it stops no other Application: it was left behind, or its class has no waves.
	Alone bool `json:"alone,omitempty"`
	// Gone is true once it has been deleted. One that is made again has proven nothing.
	Gone bool `json:"gone,omitempty"`
	// Moved is true once it has been in another wave, whose checks need not be the same.
	Moved bool `json:"moved,omitempty"`
	// Retried is true if a person has let this Application alone try a rejected change again.
	Retried bool `json:"retried,omitempty"`
}

// StopsOthers reports whether the cause keeps the change from other Applications too.
func (c Cause) StopsOthers() bool { return !c.Alone && !c.Retried }

// CauseOf returns an Application's entry, or nil.
func (v *Verdict) CauseOf(application string) *Cause {
	if i := slices.IndexFunc(v.Causes, func(c Cause) bool { return c.Application == application }); i >= 0 {
		return &v.Causes[i]
	}
	return nil
}

// Stops reports whether the verdict counts against a deployment of an Application, in whichever wave.
func (v *Verdict) Stops(application string) bool {
	if own := v.CauseOf(application); own != nil {
		return !own.Retried
	}
	return v.Widespread || slices.ContainsFunc(v.Causes, Cause.StopsOthers)
}

// Describe reads like "failed in web-dev: the hook failed", for one of the causes.
func (v *Verdict) Describe(cause Cause) string {
	place := cause.Application
	if cause.Gone {
		place += ", which was then deleted"
	}
	if v.Rejected {
		return fmt.Sprintf("was rolled back %s in %s", v.Stamp, place)
	}
	if v.MessageOf != "" && v.MessageOf != cause.Application {
		place += ", and in " + v.MessageOf
	}
	return fmt.Sprintf("failed in %s: %s", place, v.Reason)
}

// DescribeAsRunning is for an Application that still runs a change which others have rolled back.
func (v *Verdict) DescribeAsRunning() string {
	return fmt.Sprintf("it still runs %s, which %s", v.Summary, v.Describe(v.Causes[0]))
}

// Verdicts are those of one group, oldest first.
type Verdicts []*Verdict

// VerdictsOf lists those of a group. The ledger may be nil.
func (l *Ledger) VerdictsOf(group string) (verdicts Verdicts) {
	for i := 0; l != nil && i < len(l.Verdicts); i++ {
		if v := &l.Verdicts[i]; v.Group == group || v.Group == AnyGroup {
			verdicts = append(verdicts, v)
		}
	}
	return verdicts
}

// On returns those that have one of the marks.
func (vs Verdicts) On(marks []string) Verdicts {
	return list.Where(vs, func(v *Verdict) bool { return list.Overlap(v.Marks, marks) })
}

// Against returns the first that counts against an Application's deploying some inputs, or nil.
func (vs Verdicts) Against(application string, inputs change.Inputs) *Verdict {
	if len(vs) == 0 {
		return nil
	}
	for _, v := range vs.On(inputs.Marks()) {
		if v.Stops(application) {
			return v
		}
	}
	return nil
}
