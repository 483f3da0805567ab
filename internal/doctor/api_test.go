package doctor

import (
	"encoding/base64"
	"errors"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func TestAnAgentWithoutAnAccountIsAtFaultOnlyIfARuleNeedsOne(t *testing.T) {
	plain, drift := &policy.Policy{AgentStarts: true}, &policy.Policy{Drift: &rule.DriftPolicy{}}
	images := &policy.Policy{Classes: []rule.RolloutClass{{InspectCommits: true, Changes: []rule.Change{rule.ChangeImage}}}}
	address, unverified := argocd.Config{ServerAddr: "argocd"}, errors.New("unknown authority")
	for name, c := range map[string]struct {
		rules  *policy.Policy
		config argocd.Config
		err    error
		want   []string
	}{
		"no address":               {plain, argocd.Config{}, nil, []string{"warning: no ARGOCD_SERVER"}},
		"no address for drift":     {drift, argocd.Config{}, nil, []string{"fault: of web need"}},
		"no address for images":    {images, argocd.Config{}, nil, []string{"fault: of web need"}},
		"no token":                 {plain, address, nil, []string{"ok: answers", "ok: verified", "warning: generate-token"}},
		"no token for drift":       {drift, address, nil, []string{"ok: answers", "ok: verified", "fault: generate-token"}},
		"no Secret":                {plain, address, unverified, []string{"warning: ca.crt", "warning: generate-token"}},
		"no Secret for drift":      {drift, address, unverified, []string{"fault: ca.crt", "fault: generate-token"}},
		"a token that cannot work": {plain, argocd.Config{ServerAddr: "argocd", AuthToken: "a-token"}, unverified, []string{"fault: ca.crt", "notChecked: the account"}},
	} {
		t.Run(name, func(t *testing.T) {
			e := &examination{Options: Options{InPod: true, ArgoCD: c.config}, now: now, own: []*target{targetWith("web", c.rules)}}
			e.greeting.CertificateEnds, e.greetingErr = now.AddDate(1, 0, 0), c.err
			expect(t, e.checkAPI(t.Context()), c.want...)
		})
	}
}

func TestWhatStatusesSayOfTheAPIFromOutside(t *testing.T) {
	const unseen = "notChecked: only its Pod"
	for faults, want := range map[status.Faults][]string{
		{NoAccount: true}:          {"warning: rollouts work", unseen},
		{API: "permission denied"}: {"fault: permission denied", unseen},
		{}:                         {unseen},
	} {
		web := targetWith("web", &policy.Policy{AgentStarts: true})
		web.applications = []application{{Name: web.Name, report: status.Status{Faults: faults, Explanation: status.Explanation{Message: "it would delete the Argo CD API at argocd"}}}}
		e := &examination{own: []*target{web}, leases: leases{agents: []kube.Agent{shard("", "", true)}}}
		expect(t, e.checkAPI(t.Context()), want...)
	}
}

func TestArgoCDsCertificate(t *testing.T) {
	for want, config := range map[string]argocd.Config{
		"warning: ends on 2030-01-30": {},
		"warning: is not verified":    {Insecure: true},
		"warning: has no TLS":         {PlainText: true},
	} {
		expect(t, []Result{judgeCertificate(config, now.AddDate(0, 0, 29), now)}, want)
	}
	expect(t, []Result{judgeCertificate(argocd.Config{}, now.AddDate(0, 0, 31), now)}, "ok: until 2030-02-01")
}

func TestEndOfToken(t *testing.T) {
	jwt := func(claims string) string {
		return "header." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".signature"
	}
	for token, want := range map[string]time.Time{
		jwt(`{"exp": 1900000000}`): time.Unix(1900000000, 0),
		jwt(`{"sub": "argosync"}`): {},
		jwt("not JSON"):            {},
		"opaque":                   {},
	} {
		if got := endOfToken(token); !got.Equal(want) {
			t.Errorf("%s: got %s", token, got)
		}
	}
}
