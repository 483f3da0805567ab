// Package measure counts the memory that a piece of a test allocates.
package measure

import (
	"runtime"
	"testing"
)

// AllocatesAtMost fails the test if work allocates more bytes in all, which bounds its peak too.
// The count is the whole process's, so the test must not be parallel.
func AllocatesAtMost(t *testing.T, bytes uint64, work func()) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > bytes {
		t.Errorf("it has allocated %d MiB, want at most %d", allocated>>20, bytes>>20)
	}
}
