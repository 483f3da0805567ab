package cache

import (
	"errors"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func TestAnApplicationThatHasLostItsSetIsNoStandaloneOne(t *testing.T) {
	const ofItsOwn = `{"version":1,"agentStarts":true,"prune":true}`
	judged := status.Status{Version: status.Version, Policy: policy.Digest(governed)}.Encode()
	for name, c := range map[string]struct {
		policy, status string
		record         *store.Entry
		want           error
	}{
		"orphaned, or restored before its set": {governed, judged, recordOf("dev", "web"), errDisowned},
		"given rules of its own":               {ofItsOwn, judged, recordOf("dev", "web"), nil},
		"new, under a name that a set had":     {governed, "", recordOf("dev", "web"), nil},
		"standalone all along":                 {governed, judged, recordOf("dev", ""), nil},
		"standalone, with no record":           {governed, judged, nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := fleetOf(&observed.Application{Meta: observed.Meta{Name: nameOf("dev"), Policy: c.policy, StatusText: c.status}})
			if c.record != nil {
				f.putEntry(c.record, false)
			}
			view, _ := f.View(observed.Ref{Name: nameOf("dev")})
			if !errors.Is(view.PolicyError, c.want) || (view.Policy == nil) != (c.want != nil) {
				t.Errorf("the policy is %+v with the error %v, want the error %v", view.Policy, view.PolicyError, c.want)
			}
		})
	}
}
