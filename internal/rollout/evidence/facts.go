// Package evidence finds out what is true of an Application now, where Argo CD's status may be late or misleading.
//
// Argo CD notices a change at a different time for each Application, so an earlier wave can look finished when it has
// not begun. A status therefore counts only after a refresh that was requested once the change had been seen. What no
// status says is asked of the Argo CD API, of Git or of an endpoint, by a query of some Topic.
//
// Other packages read the Facts, and return each thing that they lack as a Need. The Pass collects the needs, and
// turns them into the refreshes, queries, watches and polls that the agent carries out.
//
// It is pure, and has no part of the record. It may import ledger, observed, record and the packages whose types its topics have.
package evidence

import (
	"fmt"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Facts are what one pass knows of one Application, apart from its record. The caller fills in the first group of
// fields, and this package the rest.
type Facts struct {
	// Application has Argo CD's word, as FindExisting has corrected it.
	*observed.Application
	Target       observed.Ref
	Policy       *policy.Policy
	PolicyDigest string
	Mode         policy.Mode
	policy.Place
	// Ledger is that of the target, and is never nil. Stops are its verdicts in the Application's group.
	Ledger *ledger.Ledger
	Stops  ledger.Verdicts
	// Unreadable is true if its rules, commands or record are not fully understood. No step then runs for it.
	Unreadable bool
	// Required is true if the Application belongs to another target than the pass, which only reads it.
	Required bool
	// Pause is the one that covers the Application now. It is not looked up for one that is Required.
	Pause *record.Pause

	Now time.Time
	// Fresh is true if the status was computed after the last operation ended.
	Fresh bool
	// AwaitsTree is true while nothing can be concluded until Argo CD says which of the objects exist.
	AwaitsTree bool
	// HealthOfExisting is set where it has replaced the Missing that Argo CD reports.
	HealthOfExisting rule.Health
	// HealthUnknown is true where that Missing may hide any health. It neither restarts a soak nor runs out a timeout.
	HealthUnknown bool
	// Cause says which object keeps it from being Healthy. CauseAwaited is true until Argo CD has first answered.
	Cause        observed.Cause
	CauseAwaited bool
	// APIError is why the Argo CD API is out of reach, if something that the pass needs of the Application shows that.
	APIError error

	pass   *Pass
	memory *object
	// set is nil for a standalone Application.
	set         *observed.Set
	setProvenAt PassNumber
	// isSet is true of the facts that stand for a set in its own queries.
	isSet bool
}

// Evidence returns the facts themselves. It lets a type that embeds them, at any depth, hand them on.
func (f *Facts) Evidence() *Facts { return f }

// NameOf writes the name of any Application for a status of this one.
func (f *Facts) NameOf(other *Facts) string { return other.Name.From(f.Target.Name.Namespace) }

// PassNumber is that of the present pass.
func (f *Facts) PassNumber() PassNumber { return f.pass.memory.now }

// ChangedAt is when the spec, a revision that an automatic class follows, or a release was last seen to change.
func (f *Facts) ChangedAt() PassNumber { return f.memory.changedAt }

// ProvenAt says that the status reflects everything that was seen up to then.
func (f *Facts) ProvenAt() PassNumber { return f.memory.provenAt }

// SetProvenAt says the same of the spec, which the Application's set writes.
func (f *Facts) SetProvenAt() PassNumber { return f.setProvenAt }

// IsRefreshedSince reports whether Argo CD has finished a refresh that was requested in a pass, or later.
func (f *Facts) IsRefreshedSince(pass PassNumber) bool { return f.memory.refreshedAt >= pass }

// RenderedAt is when the last finished hard refresh was requested.
func (f *Facts) RenderedAt() PassNumber { return f.memory.renderedAt }

// Ailment describes health other than Healthy, as in "is Degraded, as Deployment shop/web is Degraded: ...".
func (f *Facts) Ailment() string {
	if f.Cause.Object.Name == "" {
		return fmt.Sprintf("is %s", f.Health)
	}
	return fmt.Sprintf("is %s, as %s", f.Health, f.Cause)
}

// NoAccount is why an agent that is offline cannot ask Argo CD.
const NoAccount = "the agent has no Argo CD account (set ARGOCD_SERVER and ARGOCD_AUTH_TOKEN)"
