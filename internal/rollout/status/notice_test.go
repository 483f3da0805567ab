package status_test

import (
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func TestNoticesTakeTurnsAndRunOut(t *testing.T) {
	start := time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC)
	queued := map[status.Event][]status.Notice{status.EventHeld: {{ID: 1, At: start}, {ID: 2, At: start}}}
	var shown status.Notices
	for _, c := range []struct {
		at, again time.Duration
		queued    map[status.Event][]status.Notice
		want      int64
	}{
		{0, 5 * time.Second, queued, 1},
		{4 * time.Second, 5 * time.Second, queued, 1},
		{6 * time.Second, time.Hour, nil, 1}, // After a restart, the queue is empty at first.
		{7 * time.Second, time.Hour + 7*time.Second, queued, 2},
		{time.Minute, time.Hour + 7*time.Second, queued, 2},
		{time.Hour + 7*time.Second, 0, queued, 0},
		{2 * time.Hour, 0, queued, 0},
	} {
		var again time.Time
		shown, again = shown.Next(c.queued, start.Add(c.at))
		if got := shown[status.EventHeld].ID; got != c.want || again.IsZero() != (c.again == 0) || c.again != 0 && again.Sub(start) != c.again {
			t.Errorf("after %s it shows %d until %s, want %d until %s", c.at, got, again.Sub(start), c.want, c.again)
		}
	}
}
