package agent

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
)

// endpointsInterval is how soon statuses list an endpoint that has been added to the file.
const endpointsInterval = 2 * time.Second

// endpointNames is nil while the file is not valid, which tells a plan nothing.
func (a *agent) endpointNames() []string {
	names, _ := a.endpoints.Names() // watchEndpoints logs the error.
	return names
}

// watchEndpoints has every status written again when the names change. It polls, since the kubelet swaps a Secret's whole folder.
func (c *controller) watchEndpoints(ctx context.Context) {
	var listed []string
	var failure string
	wait.Until(func() {
		names, err := c.endpoints.Names()
		switch {
		case err != nil && err.Error() != failure:
			c.Log.Error("The file of endpoints is not valid, so no check passes", "error", err)
			failure = err.Error()
		case err == nil && (listed == nil || !slices.Equal(names, listed)):
			c.Log.Info("Endpoints for checks", "file", c.EndpointsFile, "names", names)
			failure = ""
		default:
			return
		}
		listed = names
		c.queue.Add(store.Everything)
	}, endpointsInterval, ctx.Done())
}
