package apply

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// singleReads is how many sets of a namespace a command asks for by name before it lists them all.
// A few sets then cost no listing of a large server, and a fleet costs one.
const singleReads = 3

// listing is the sets of one namespace as a command first saw them. Refresh and plan may use it; a write never does.
type listing struct {
	reads  atomic.Int32
	once   sync.Once
	byName map[string]document.Document // nil if the list failed
}

// listed returns the sets of a namespace by name, or nil if the caller should ask for its own.
// The empty namespace stands for all of them.
func (s *Server) listed(ctx context.Context, namespace string) map[string]document.Document {
	entry, _ := s.listings.LoadOrStore(namespace, &listing{})
	l, _ := entry.(*listing)
	if l.reads.Add(1) <= singleReads {
		return nil
	}
	l.once.Do(func() {
		sets, err := s.listSets(ctx, namespace)
		if err != nil {
			return // An account may read sets that it may not list, and any other error comes again.
		}
		l.byName = make(map[string]document.Document, len(sets))
		for _, set := range sets {
			l.byName[set.Name()] = set
		}
	})
	return l.byName
}

// refresh is fetch for an object in the state. It asks for a set that the listing lacks,
// since a listing also leaves out what the account may not see, and that must not pass for deleted.
func (s *Server) refresh(ctx context.Context, ref observed.Ref) (document.Document, error) {
	if ref.IsSet {
		if set := s.listed(ctx, ref.Name.Namespace)[ref.Name.Name]; set != nil {
			return set, nil
		}
	}
	return s.fetch(ctx, ref)
}

// isUnlisted reports whether plan may take it that a set does not exist.
func (s *Server) isUnlisted(ctx context.Context, set document.Document) bool {
	sets := s.listed(ctx, set.Namespace())
	return sets != nil && sets[set.Name()] == nil
}
