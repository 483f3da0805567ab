package decide

import (
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/bookkeeping"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/drift"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/removal"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/report"
)

// Memory is what the passes over one target know beyond the stored records. Losing it is safe.
// The zero value is ready for use. It is not safe for concurrent use.
type Memory struct {
	evidence.Memory
	book bookkeeping.Memory
	apps map[observed.Name]*appMemory
}

// appMemory is the Memory of one Application, but for its evidence.
type appMemory struct {
	uid string
	// isSeen is true once the present pass has asked for it.
	isSeen bool

	pending pending.Memory
	drift   drift.Memory
	report  report.Memory
	removal removal.Memory
	// outdatedReports counts what makes a report on the live objects useless: repairs, and comparisons that have failed.
	outdatedReports int
	// dueSince is set by each pass in which a sync waits for treeGate, to when it began to.
	dueSince time.Time
}

func (m *Memory) of(application *observed.Application) *appMemory {
	if m.apps == nil {
		m.apps = map[observed.Name]*appMemory{}
	}
	known := m.apps[application.Name]
	if known == nil || known.uid != application.UID {
		known = &appMemory{uid: application.UID}
		m.apps[application.Name] = known
	}
	known.isSeen = true
	return known
}

func (m *Memory) forgetUnseen() {
	for name, known := range m.apps {
		if !known.isSeen {
			delete(m.apps, name)
		}
		known.isSeen = false
	}
}
