// Package seeded runs property tests that give the same result at every run.
package seeded

import (
	"math/rand/v2"
	"testing"
)

// Run checks a property under the seeds below n, and stops at the first that fails.
func Run(t *testing.T, n uint64, property func(*rand.Rand)) {
	t.Helper()
	var seed uint64
	defer func() {
		if t.Failed() {
			t.Logf("The property fails under seed %d.", seed)
		}
	}()
	for ; seed < n; seed++ {
		if property(rand.New(rand.NewPCG(seed, 0))); t.Failed() {
			return
		}
	}
}

// Pick returns one of the choices.
func Pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// Shuffled returns a copy in a random order.
func Shuffled[T any](r *rand.Rand, items []T) []T {
	shuffled := make([]T, len(items))
	for to, from := range r.Perm(len(items)) {
		shuffled[to] = items[from]
	}
	return shuffled
}
