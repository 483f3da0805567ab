package simulation_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const ratioCheck = "prometheus: {query: ratio, max: 0.01}"

func checkWith(fields string) string {
	return fmt.Sprintf("checks: [{name: errors, endpoint: metrics, %s}]", fields)
}

func TestDefaultCheckOutwaitsTheSamplesOfTheVersionBefore(t *testing.T) {
	w := deployedWorld(t, chartsWith("", checked, "", "", checkWith(ratioCheck)), "dev", "prod")
	// Prometheus scrapes each minute and evaluates each minute, and a rate needs two samples of the new Pods.
	shows := w.now.Add(3 * time.Minute)
	w.reads = func(a *application) check.Outcome {
		if a.live.chart == 2 && w.now.After(shows) {
			return check.Bad
		}
		return check.Good
	}
	w.bump("dev")
	for range 10 {
		w.settle()
	}
	w.expect("dev", status.CheckFailed, "")
	w.expectCharts(2, 1)
}

// readingTimes returns when the readings of a new chart are taken in dev, counted from Healthy.
func readingTimes(w *world, until time.Duration) (times []time.Duration) {
	w.reads = func(*application) check.Outcome {
		times = append(times, w.now.Sub(w.records["dev"].HealthySince))
		return check.Good
	}
	w.bump("dev")
	for end := w.now.Add(until); w.now.Before(end); {
		w.round(true)
	}
	return times
}

func TestFirstReadingIsTakenAfterTheDelay(t *testing.T) {
	for _, c := range []struct {
		wave, fields string
		first, last  time.Duration
	}{
		{"", ratioCheck, 5 * time.Minute, 6 * time.Minute},
		{"", ratioCheck + ", interval: 7m, passes: 1", 7 * time.Minute, 7 * time.Minute},
		{"", ratioCheck + ", delay: 10s", 10 * time.Second, 70 * time.Second},
		{"", ratioCheck + ", delay: 0s", 0, time.Minute},
		{"", "http: {path: /}", 30 * time.Second, 90 * time.Second},
		{"", "http: {path: /}, delay: 2m", 2 * time.Minute, 3 * time.Minute},
		{", soak: 2m", ratioCheck, 5 * time.Minute, 6 * time.Minute},
		{", soak: 8m", ratioCheck, 5 * time.Minute, 8 * time.Minute},
	} {
		t.Run(c.fields+c.wave, func(t *testing.T) {
			w := deployedWorld(t, chartsWith("", checked+c.wave, "", "", checkWith(c.fields)), "dev", "prod")
			times := readingTimes(w, 10*time.Minute)
			isAt := func(got, want time.Duration) bool { return got >= want && got < want+5*time.Second }
			if len(times) == 0 || !isAt(times[0], c.first) || !isAt(times[len(times)-1], c.last) {
				t.Errorf("the readings are at %s, want the first at %s and the last at %s", times, c.first, c.last)
			}
			w.expectCharts(2, 2)
		})
	}
}

func TestDelayOutlastsARestartAndBeginsAgainAfterIllHealth(t *testing.T) {
	w := deployedWorld(t, chartsWith("", checked, "", "", checkWith(ratioCheck+", passes: 1")), "dev", "prod")
	w.bump("dev")
	w.settle()
	due := w.records["dev"].HealthySince.Add(5 * time.Minute)
	w.restart()
	w.wait(2 * time.Minute)
	w.expect("prod", status.Checking, `check "errors" of dev takes its first reading at `+record.FormatTime(due))

	w.app("dev").health = rule.Progressing
	w.poll("dev")
	w.turn("dev", rule.Healthy)
	w.wait(3 * time.Minute)
	w.expectCharts(2, 1)
	w.wait(time.Minute)
	w.expectCharts(2, 2)
}
