package check

import (
	"fmt"
	"strings"
)

// MaxReplyBytes is the size of the largest body that is judged.
const MaxReplyBytes = 1 << 20

// Reply is an endpoint's answer.
type Reply struct {
	Status int
	// Header has its keys in canonical form, as net/http gives them.
	Header map[string][]string
	// Body may be cut off one byte after MaxReplyBytes.
	Body []byte
}

func (r Reply) header(name string) string { return strings.Join(r.Header[name], ", ") }

// RunsJQ reports whether judging the reply may run the check's jq program.
func (r Request) RunsJQ(reply Reply) bool {
	return r.Check.HTTP != nil && r.Check.HTTP.JQ != "" && reply.Status == r.Check.HTTP.Expected()
}

// Judge turns a reply into a reading. Where RunsJQ is true, the caller must bound its time and its memory.
// The reading quotes no text of the reply, which may be secret: statuses are shown to everyone.
func (r Request) Judge(reply Reply) Reading {
	switch {
	case reply.Status/100 == 3:
		return EndpointFailsf("the endpoint redirects with status %d, and checks follow no redirect; use the final address", reply.Status)
	case len(reply.Body) > MaxReplyBytes:
		return Inconclusivef("the reply is larger than %d MiB; ask for less", MaxReplyBytes>>20)
	case r.Check.Prometheus != nil:
		return judgePrometheus(r.Check.Prometheus, reply)
	}
	return judgeHTTP(r.Check.HTTP, reply)
}

// Inconclusivef returns a reading that shows nothing, and says why.
func Inconclusivef(format string, args ...any) Reading {
	return Reading{Outcome: Inconclusive, Text: fmt.Sprintf(format, args...)}
}

// EndpointFailsf is Inconclusivef where the endpoint gives no proper reply.
func EndpointFailsf(format string, args ...any) Reading {
	return Reading{Outcome: Inconclusive, Text: fmt.Sprintf(format, args...), OfEndpoint: true}
}
