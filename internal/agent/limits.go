package agent

import (
	"errors"
	"log/slog"
	"math"
	"runtime/debug"

	"github.com/argosync/terraform-provider-argosync/internal/budget"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// defaultMemoryLimit is the GOMEMLIMIT that the chart, deploy/ and the module set by default.
const defaultMemoryLimit = 400 << 20

// queryShare is the memory that one query may take. It grows and shrinks with GOMEMLIMIT, which is MaxInt64 if it is not set.
func queryShare(memoryLimit int64) int {
	if memoryLimit == math.MaxInt64 {
		return budget.DefaultShare
	}
	return int(float64(memoryLimit) / defaultMemoryLimit * budget.DefaultShare)
}

var errPanicked = errors.New("a bug in the agent keeps it from working on this target, and its log has the place")

// contain runs work for one target, and turns a panic into errPanicked.
func contain(log *slog.Logger, target observed.Ref, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Error("The work on a target has panicked; report this as a bug", "target", target.String(), "panic", cause, "stack", string(debug.Stack()))
			err = errPanicked
		}
	}()
	return work()
}
