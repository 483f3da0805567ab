package sandboxtest

import (
	"cmp"
	"crypto/rand"
	"regexp"
	"strings"
	"testing"
	"time"
)

// Patience is how long Eventually waits. It allows for a machine that is busy compiling.
const Patience = 3 * time.Minute

const pollInterval = 200 * time.Millisecond

// Eventually calls check until it returns nil. If Patience runs out, the test
// fails with the last error, which should say what was seen instead.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("still after %s: %v", Patience, err)
		}
		time.Sleep(pollInterval)
	}
}

// Consistently fails the test if check returns an error at any time within the
// duration. It is for showing that something does not happen.
func Consistently(t testing.TB, duration time.Duration, check func() error) {
	t.Helper()
	for began := time.Now(); ; time.Sleep(pollInterval) {
		if err := check(); err != nil {
			t.Fatalf("after %s: %v", time.Since(began).Round(time.Millisecond), err)
		}
		if time.Since(began) >= duration {
			return
		}
	}
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// Name returns a new name on each call, which starts like the test's. It suits
// any Kubernetes object, repository or chart, and at 24 characters or fewer
// leaves room for suffixes within Helm's limit on release names.
func Name(t testing.TB) string {
	stem := notInName.ReplaceAllString(strings.ToLower(strings.TrimPrefix(t.Name(), "Test")), "-")
	stem = strings.TrimLeft(stem, "-0123456789")
	stem = strings.TrimRight(stem[:min(len(stem), 17)], "-")
	return cmp.Or(stem, "test") + "-" + strings.ToLower(rand.Text()[:6])
}
