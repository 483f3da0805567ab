package cli

import (
	"errors"
	"fmt"
	"testing"
	"time"
)

func TestAFailureOfGitIsNoAnswer(t *testing.T) {
	for retryAfter, want := range map[time.Duration]string{0: "false down, true <nil>, true <nil>, 2 requests", time.Hour: "false down, false down, false down, 1 requests"} {
		requests, got := 0, ""
		ask := remembering(func(_, _, _ string) (bool, error) {
			if requests++; requests == 1 {
				return false, errors.New("down")
			}
			return true, nil
		}, retryAfter)
		for range 3 {
			answer, err := ask("url", "a", "b")
			got += fmt.Sprintf("%t %v, ", answer, err)
		}
		if got += fmt.Sprint(requests, " requests"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
