package clock_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/clock"
)

func TestAServersClockIsFollowedAndARightOneIsLeftAlone(t *testing.T) {
	const trip = 100 * time.Millisecond
	local := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	var server clock.Server
	for _, ahead := range []time.Duration{0, 30 * time.Second, -30 * time.Second, time.Hour, -time.Hour} {
		for range 5 {
			local = local.Add(730 * time.Millisecond)
			server.Observe(local.Add(ahead+trip/2).Format(http.TimeFormat), local, local.Add(trip))
			server.Observe("", local, local.Add(trip))
			if off := server.At(local).Sub(local.Add(ahead)).Abs(); off > time.Second+trip || ahead == 0 && off != 0 {
				t.Errorf("a server that is %s ahead is missed by %s", ahead, off)
			}
		}
	}
}
