package dashboard

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"
)

// outcomeLasts is how long a browser that has lost an answer can ask for it again.
const outcomeLasts = time.Hour

// submissions remembers what became of each form that was sent. Judged anew, one that has succeeded would seem to have done nothing.
type submissions struct {
	mu       sync.Mutex
	outcomes *cache.Expiring
}

// once calls act for the first request with a key, and gives its results to all that repeat the key. An empty key repeats none.
func (s *submissions) once(key string, act func() (int, error)) (int, error) {
	if key == "" {
		return act()
	}
	s.mu.Lock()
	outcome, isKnown := s.outcomes.Get(key)
	if !isKnown {
		outcome = sync.OnceValues(act)
		s.outcomes.Set(key, outcome, outcomeLasts)
	}
	s.mu.Unlock()
	return outcome.(func() (int, error))()
}
