package sandboxtest

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
)

// Fault is one way in which a call can fail. Those that have no name here are HTTP statuses.
type Fault int

// The faults that leave the caller unsure whether a write has landed. It has.
const (
	// Timeout never answers.
	Timeout Fault = -iota - 1
	// CutReply closes the connection halfway through a successful answer.
	CutReply
)

// Faults has one of each kind.
var Faults = []Fault{Timeout, http.StatusGone, http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusServiceUnavailable, CutReply}

func (f Fault) String() string {
	switch f {
	case Timeout:
		return "timeout"
	case CutReply:
		return "cut reply"
	}
	return strconv.Itoa(int(f))
}

// Serve fails one request, as the Handle of a Proxy may. A status has a body that both Argo CD and Kubernetes could have sent.
func (f Fault) Serve(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
	if f > 0 {
		reason := map[Fault]string{410: "Expired", 429: "TooManyRequests", 500: "InternalError", 503: "ServiceUnavailable"}[f]
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(int(f))
		fmt.Fprintf(w, `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": %d, "reason": %q, "message": "a fault of the test's"}`, int(f), reason)
		return
	}
	answer := httptest.NewRecorder()
	if isEndless := r.URL.Query().Get("watch") == "true" || strings.Contains(r.URL.Path, "/stream/"); isEndless {
		answer.Header().Set("Content-Type", "application/json")
		fmt.Fprint(answer, `{"type": "MODIFIED", "object": {}}`)
	} else {
		upstream.ServeHTTP(answer, r)
	}
	if f == Timeout {
		<-r.Context().Done()
		return
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = w.Write(answer.Body.Next(answer.Body.Len() / 2)) // The caller may have gone.
	_ = http.NewResponseController(w).Flush()
	panic(http.ErrAbortHandler)
}
