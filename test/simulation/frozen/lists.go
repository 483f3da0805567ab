package frozen

import (
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

func where[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// nameObjects lists some of the Application's objects for a message.
func (a *app) nameObjects(objects []manifest.Object) string {
	return enumerate(a.Filter().Objects(objects))
}

// enumerate is for objects that have passed their Application's filter.
func enumerate(objects []manifest.Object) string {
	names := make([]string, len(objects))
	for i, object := range objects {
		names[i] = object.String()
	}
	return problem.Enumerate(names)
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func without(items, others []string) []string {
	return where(items, func(item string) bool { return !slices.Contains(others, item) })
}

// withLatest adds an item that is missing, and keeps no more than the last few.
func withLatest(items []string, item string, most int) []string {
	if slices.Contains(items, item) {
		return items
	}
	return append(slices.Clone(items[max(0, len(items)+1-most):]), item)
}
