package dashboard

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// troubledSet has Applications that differ in ways which their reasons do not tell.
func troubledSet() operate.TargetOverview {
	target := decide.Target{Ref: observed.Ref{Name: observed.Name{Namespace: "argocd", Name: "web"}, IsSet: true}, Policy: &policy.Policy{}}
	add := func(health rule.Health, s status.Status) {
		s.Version, s.State, s.Explanation = status.Version, s.Reason.State(), s.Rendered()
		application := &observed.Application{SpecCompared: true, Health: health}
		application.Name, application.StatusText = observed.Name{Namespace: "argocd", Name: fmt.Sprint("web-", len(target.Members))}, s.Encode()
		target.Members = append(target.Members, decide.Member{Application: application})
	}
	for _, cause := range []string{"no such image", "no such volume", "no such volume"} {
		add(rule.Healthy, status.Status{Reason: status.SyncFailed, Failure: cause, Explanation: status.Explanation{Detail: cause}})
	}
	add(rule.Degraded, status.Status{Reason: status.UpToDate})
	add(rule.Healthy, status.Status{Reason: status.Soaking})
	add(rule.Healthy, status.Status{Reason: status.Soaking, Drift: []status.DriftedObject{{Object: manifest.Object{Kind: "ConfigMap", Name: "edited"}}}})
	add(rule.Healthy, status.Status{Reason: status.UpToDate})
	return operate.ScopeOf(target, nil, time.Time{}).Overview()
}

func fleetAt(address string) fleetPage {
	plain := httptest.NewRequest(http.MethodGet, address, nil)
	r := &request{Request: plain, query: plain.URL.Query(), view: view{Targets: []operate.TargetOverview{troubledSet()}}}
	return new(Dashboard).fleet(r).Content.(fleetPage)
}

func TestOnlyRowsThatReadTheSameAreMerged(t *testing.T) {
	c := fleetAt("/").Attention.Cards[0]
	var got []string
	for _, r := range c.Rows {
		got = append(got, fmt.Sprintf("%s +%d %s%s", r.Label(), r.Alike, r.Note(), r.DriftNote()))
	}
	const want = "Sync failed +0 no such image|Sync failed +1 no such volume|Up to date, Degraded +0 |Soaking, Drifted +0 Drift in ConfigMap edited"
	if strings.Join(got, "|") != want || c.Others != 1 {
		t.Errorf("got %q and %d others", got, c.Others)
	}
}

func TestTilesCardsAndFiltersCountAlike(t *testing.T) {
	page := fleetAt("/")
	var counted []string
	for _, tile := range page.Tiles {
		if tile.Count == 0 {
			continue
		}
		counted = append(counted, fmt.Sprint(tile.Count, " ", strings.ToLower(tile.Badge.Label)))
		if behind := fleetAt(tile.URL).Attention.Cards[0].Count; behind != tile.Count {
			t.Errorf("the tile %s says %d, and leads to %d", tile.Badge.Label, tile.Count, behind)
		}
	}
	const want = "3 failed · 1 unhealthy · 3 stalled · 1 drifted · 2 waiting · 2 settled"
	if tiles, card := strings.Join(counted, " · "), page.Attention.Cards[0].Bar.Label; tiles != want || card != want {
		t.Errorf("the tiles say %s, and the card says %s", tiles, card)
	}
}
