package window_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/argosync/terraform-provider-argosync/dev/seeded"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/window"
)

var noon = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

func windowsOf(t *testing.T, written ...string) window.Windows {
	t.Helper()
	project, problems := document.Parse("spec: {syncWindows: [{" + strings.Join(written, "}, {") + "}]}")
	if err := problems.Err(); err != nil {
		t.Fatal(err)
	}
	return window.Of(project)
}

func TestOpen(t *testing.T) {
	const (
		allow, deny = "kind: allow, ", "kind: deny, "
		now, later  = "schedule: 0 11 * * *, duration: 2h", "schedule: 0 20 * * *, duration: 2h"
		byHand      = ", manualSync: true"
	)
	for name, c := range map[string]struct {
		windows           []string
		automatic, manual bool
	}{
		"inside a deny":            {[]string{deny + now}, false, false},
		"outside a deny":           {[]string{deny + later}, true, true},
		"inside an allow":          {[]string{allow + now}, true, true},
		"outside an allow":         {[]string{allow + later}, false, false},
		"one allow is enough":      {[]string{allow + later, allow + now}, true, true},
		"deny beats allow":         {[]string{allow + now + byHand, deny + now}, false, false},
		"manual inside a deny":     {[]string{deny + now + byHand, allow + later}, false, true},
		"manual needs every deny":  {[]string{deny + now + byHand, deny + now}, false, false},
		"manual outside an allow":  {[]string{allow + later + byHand}, false, true},
		"manual needs every allow": {[]string{allow + later + byHand, allow + later}, false, false},
		"the start is outside":     {[]string{deny + "schedule: 0 12 * * *, duration: 1h"}, true, true},
		"the end is outside":       {[]string{deny + "schedule: 0 11 * * *, duration: 1h"}, true, true},
		"over a weekend":           {[]string{deny + "schedule: 0 18 * * 5, duration: 72h"}, false, false},
		"time zone":                {[]string{deny + later + ", timeZone: Asia/Tokyo"}, false, false},
		"unknown time zone is UTC": {[]string{deny + now + ", timeZone: Nowhere"}, false, false},
		"invalid schedule":         {[]string{allow + now, deny + "schedule: '@daily', duration: 1h" + byHand}, false, false},
		"a time zone alone":        {[]string{allow + "schedule: TZ=UTC, duration: 1h"}, false, false},
		"invalid duration":         {[]string{allow + "schedule: 0 11 * * *, duration: 1d"}, false, false},
	} {
		windows := windowsOf(t, c.windows...)
		if automatic, manual := windows.Open(noon, false), windows.Open(noon, true); automatic != c.automatic || manual != c.manual {
			t.Errorf("%s: open is %t, and %t for a person; want %t and %t", name, automatic, manual, c.automatic, c.manual)
		}
	}
}

func TestCovering(t *testing.T) {
	for selectors, want := range map[string]bool{
		"applications: []":                     false,
		"applications: [api, web-*]":           true,
		"applications: [web]":                  false,
		"applications: ['']":                   false,
		"namespaces: [shop]":                   true,
		"clusters: [east]":                     true,
		"clusters: ['https://*']":              true,
		"clusters: [west]":                     false,
		"clusters: [west], namespaces: [shop]": true,

		"andOperator: true": false,
		"andOperator: true, clusters: [west], namespaces: [shop]": false,
		"andOperator: true, clusters: [east], namespaces: [shop]": true,
	} {
		windows := windowsOf(t, "kind: deny, schedule: 0 11 * * *, duration: 2h, "+selectors)
		covering := windows.Covering("web-prod", change.Destination{Name: "east", Server: "https://east.example/k8s", Namespace: "shop"})
		if got := !covering.Open(noon, false); got != want {
			t.Errorf("%s: covered is %t, want %t", selectors, got, want)
		}
	}
}

func TestNothingChangesBeforeNextChange(t *testing.T) {
	seeded.Run(t, 200, func(r *rand.Rand) {
		var written []string
		for range 1 + r.IntN(3) {
			written = append(written, fmt.Sprintf("kind: %s, schedule: %d %d * * *, duration: %dm, timeZone: %s",
				seeded.Pick(r, "allow", "deny"), r.IntN(60), r.IntN(24), 1+r.IntN(2000), seeded.Pick(r, "UTC", "Asia/Kolkata")))
		}
		windows, now := windowsOf(t, written...), noon.Add(time.Duration(r.IntN(1440))*time.Minute+time.Second)
		next, open := windows.NextChange(now), windows.Open(now, false)
		if !next.After(now) {
			t.Errorf("%q: the next change after %s is at %s", written, now, next)
		}
		for at := now; at.Before(next) && !t.Failed(); at = at.Add(time.Minute) {
			if windows.Open(at, false) != open {
				t.Errorf("%q: a change at %s comes before %s", written, at, next)
			}
		}
	})
}
