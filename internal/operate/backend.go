package operate

import (
	"context"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/agent/cache"
	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Backend is all that a command needs of the cluster.
type Backend interface {
	UserName(context.Context) (string, error)
	Now() time.Time
	Meta(observed.Ref) *observed.Meta
	View(observed.Ref) (cache.View, bool)
	EditCommands(context.Context, observed.Ref, func(*record.Commands)) error
}

// clusterBackend is the Backend of a real cluster.
type clusterBackend struct {
	*kube.Cluster
	*cache.Fleet
	store.Store
}

// CommandsOn returns a Session that gives its commands to a simulated cluster. It cannot find a scope or make a report.
func CommandsOn(backend Backend) *Session { return &Session{backend: backend} }
