package check

import (
	"context"
	"fmt"
)

// MaxReplyBytes is the size of the largest body that is judged.
const MaxReplyBytes = 1 << 20

// Reply is an endpoint's answer.
type Reply struct {
	Status int
	// Body may be cut off one byte after MaxReplyBytes.
	Body []byte
}

// Judge turns a reply into a reading. The end of ctx stops a jq program.
// The reading quotes no text of the reply, which may be secret: statuses are shown to everyone.
func (r Request) Judge(ctx context.Context, reply Reply) Reading {
	switch {
	case reply.Status/100 == 3:
		return Inconclusivef("the endpoint redirects with status %d, and checks follow no redirect; use the final address", reply.Status)
	case len(reply.Body) > MaxReplyBytes:
		return Inconclusivef("the reply is larger than %d MiB; ask for less", MaxReplyBytes>>20)
	case r.Check.Prometheus != nil:
		return judgePrometheus(r.Check.Prometheus, reply)
	}
	return judgeHTTP(ctx, r.Check.HTTP, reply)
}

// Inconclusivef returns a reading that shows nothing, and says why.
func Inconclusivef(format string, args ...any) Reading {
	return Reading{Inconclusive, fmt.Sprintf(format, args...)}
}
