// Package clock tells a server's time from the Date of its answers, for a machine whose own clock may be wrong.
//
// It is pure, and imports no other package of argosync.
package clock

import (
	"slices"
	"sync"
	"time"
)

// Server is the clock of one server. The zero value agrees with the local clock. It is safe for concurrent use.
type Server struct {
	mu sync.Mutex
	// ahead is how far the server's clock is ahead of the local one.
	ahead time.Duration
}

// Observe takes the Date header of an answer, and the local times at which its request was sent and it was received.
// A Date has only whole seconds, so the clock moves no further than it must: a local clock that is right stays in use.
func (s *Server) Observe(date string, sent, received time.Time) {
	answered, err := time.Parse(time.RFC1123, date)
	if err != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ahead = min(max(s.ahead, answered.Sub(received)), answered.Add(time.Second).Sub(sent))
}

// At returns the server's time at a local one, to within a second and the length of a request.
func (s *Server) At(local time.Time) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return local.Add(s.ahead)
}

// Latest returns the latest of some moments.
func Latest(moments ...time.Time) time.Time { return slices.MaxFunc(moments, time.Time.Compare) }
