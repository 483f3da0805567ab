package doctor

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// notice is how long before its end a certificate or a token gets a warning.
const notice = 30 * 24 * time.Hour

const newToken = "put the output of 'argocd account generate-token --account argosync' under the key token of the Secret argosync-argocd"

// grantLine takes an account, and a resource with an action.
const grantLine = "add this line to argocd-rbac-cm, under policy.argosync.csv: p, %s, %s, */*, allow"

func (e *examination) checkAPI(ctx context.Context) []Result {
	var results []Result
	switch {
	case e.ArgoCD.ServerAddr != "":
		results = e.fromHere(e.askAPI(ctx))
	case e.InPod:
		results = []Result{e.withoutAccount("ARGOCD_SERVER").fixedBy("set it in the agent's Deployment, as in argocd-server.argocd.svc:443")}
	}
	fix := "correct the agent's ARGOCD_SERVER, or its Secret argosync-argocd"
	if !e.InPod {
		fix += "; for the cause, " + e.runInPod()
	}
	results = append(results, e.evidence(results, showsAPIFailure, fix)...)
	if names, _ := e.reported(showsNoAccount); names != "" && !e.InPod {
		results = append(results, e.withoutAccount("account").fixedBy(newToken))
	}
	return e.unseen(results, "whether the agent can use Argo CD's API")
}

func showsAPIFailure(report status.Status) (bool, string) {
	return report.Faults.API != "", report.Faults.API
}

func showsNoAccount(report status.Status) (bool, string) { return report.Faults.NoAccount, "" }

func (e *examination) askAPI(ctx context.Context) []Result {
	if e.greetingErr != nil {
		return e.judgeUnreachable()
	}
	results := []Result{OK.saying("%s answers", e.greeting.Address), judgeCertificate(e.ArgoCD, e.greeting.CertificateEnds, e.now)}
	switch {
	case e.ArgoCD.HasAccount():
		return append(results, e.checkAccount(ctx)...)
	case e.InPod:
		return append(results, e.withoutAccount("token or login").fixedBy(newToken))
	}
	return append(results, NotChecked.saying("the account, since there is no token").fixedBy("set ARGOCD_AUTH_TOKEN, or pass --argocd-credentials"))
}

func (e *examination) judgeUnreachable() []Result {
	unreachable := faultOf(e.greetingErr, "put Argo CD's certificate, as PEM, in ca.crt under --argocd-credentials")
	if e.InPod && !e.ArgoCD.HasAccount() {
		// An agent without an account makes no call, so this matters no more than the account does.
		missing := e.withoutAccount("token or login").fixedBy(newToken)
		unreachable.Outcome = missing.Outcome
		return []Result{unreachable, missing}
	}
	return []Result{unreachable, NotChecked.saying("the account, since the API cannot be asked").fixedBy("fix the fault above, and run this again")}
}

func faultOf(err error, defaultFix string) Result {
	cause, fix := argocd.Explain(err)
	return Fault.saying("%s", cause).fixedBy(cmp.Or(fix, defaultFix))
}

// withoutAccount is a fault only where a rule needs the API: plain rollouts work without it.
func (e *examination) withoutAccount(missing string) Result {
	hasResourceTimeouts := func(r rule.TerminationRule) bool { return len(r.Resources) > 0 }
	findsImageBumps := func(c rule.RolloutClass) bool { return c.Inspects() && slices.Contains(c.Changes, rule.ChangeImage) }
	needing := list.Where(e.own, func(t *target) bool {
		return t.rules != nil && (t.rules.Drift != nil || len(t.rules.Guards) > 0 ||
			slices.ContainsFunc(t.rules.Terminations, hasResourceTimeouts) || slices.ContainsFunc(t.rules.Classes, findsImageBumps))
	})
	if len(needing) > 0 {
		return Fault.saying("the agent has no %s for Argo CD, which the drift policy, guards, resource timeouts or image commits of %s need", missing, namesOf(needing))
	}
	return Warning.saying("the agent has no %s for Argo CD: rollouts work, but drift control, guards and resource timeouts would not, and a soak cannot notice a dead cluster", missing)
}

func judgeCertificate(config argocd.Config, ends, now time.Time) Result {
	const trust = "put Argo CD's certificate in ca.crt under --argocd-credentials"
	switch {
	case config.PlainText:
		return Warning.saying("the connection has no TLS, so the token travels in the clear").
			fixedBy("unless a service mesh encrypts it, have argocd-server serve TLS and remove --argocd-plain-text")
	case config.Insecure:
		return Warning.saying("its certificate is not verified, since ARGOCD_INSECURE is true").fixedBy(trust + ", and set ARGOCD_INSECURE to false")
	case ends.Sub(now) < notice:
		return Warning.saying("its certificate ends on %s", ends.UTC().Format(time.DateOnly)).
			fixedBy("renew it; if it is self-signed, then " + trust + ", which the agent picks up without a restart")
	}
	return OK.saying("its certificate is verified, and lasts until %s", ends.UTC().Format(time.DateOnly))
}

func (e *examination) checkAccount(ctx context.Context) []Result {
	// The listing comes first, since only it says why credentials are refused.
	readable, err := e.api.ReadableApplications(ctx)
	var account string
	if err == nil {
		account, err = e.api.Account(ctx)
	}
	switch {
	case err != nil:
		return []Result{faultOf(err, "read the log of argocd-server")}
	case account == "":
		return []Result{Fault.saying("Argo CD does not accept the token, and takes its bearer for the anonymous user").fixedBy(newToken)}
	}
	results := []Result{OK.saying("it accepts the account %s", account)}
	if ends := endOfToken(e.ArgoCD.AuthToken); !ends.IsZero() && ends.Sub(e.now) < notice && e.InPod {
		results = append(results, Warning.saying("the token ends on %s", ends.UTC().Format(time.DateOnly)).fixedBy(newToken))
	}
	if e.fleetErr != nil {
		return append(results, withoutFleet("whether the account can read the governed Applications"))
	}

	var hidden []string
	governed := 0
	for _, t := range e.own {
		governed += len(t.applications)
		for _, a := range t.applications {
			if !readable[a.Name] {
				hidden = append(hidden, a.From(e.Cluster.ArgoCDNamespace))
			}
		}
	}
	grant := fmt.Sprintf(grantLine, account, "applications, get")
	switch {
	case len(hidden) > 0:
		results = append(results, Fault.saying("the account cannot read %s", problem.Enumerate(hidden)).
			fixedBy(grant+" (an Application outside Argo CD's namespace also needs its namespace in application.namespaces)"))
	case governed == 0:
		results = append(results, OK.saying("the account can read %s, and none is governed yet", problem.Count(len(readable), "Application")))
	default:
		results = append(results, OK.saying("the account can read every governed Application"))
	}
	return append(results, e.checkListing(ctx, account)...)
}

// checkListing is about the sets whose removals are the agent's. A refusal is no fault, since probes find those too.
func (e *examination) checkListing(ctx context.Context, account string) []Result {
	sets := list.Where(e.own, func(t *target) bool { return t.rules != nil && t.rules.AgentRemoves })
	type verdict struct {
		allowed bool
		err     error
	}
	verdicts := inParallel(sets, func(t *target) (v verdict) {
		v.allowed, v.err = e.api.MayGenerate(ctx, append([]string{t.project}, strings.Split(t.name, "/")...)...)
		return v
	})
	var denied []*target
	for i, v := range verdicts {
		if v.err != nil {
			return []Result{NotChecked.saying("whether the account may ask what a set generates: %v", v.err).fixedBy("run this again")}
		} else if !v.allowed {
			denied = append(denied, sets[i])
		}
	}
	switch {
	case len(sets) == 0:
		return nil
	case len(denied) > 0:
		return []Result{Warning.saying("the account may not list the Applications generated by %s, so the agent finds removals by writing an annotation to each in rounds", namesOf(denied)).
			fixedBy(fmt.Sprintf(grantLine, account, "applicationsets, create") + " (Argo CD demands that right for its generate call)")}
	}
	return []Result{OK.saying("the account may ask what each set generates")}
}

// endOfToken is zero for a token that has no end, or is not a JWT.
func endOfToken(token string) time.Time {
	_, rest, _ := strings.Cut(token, ".")
	payload, _, _ := strings.Cut(rest, ".")
	text, err := base64.RawURLEncoding.DecodeString(payload)
	var claims struct{ Exp int64 }
	if err != nil || json.Unmarshal(text, &claims) != nil || claims.Exp == 0 {
		return time.Time{}
	}
	return time.Unix(claims.Exp, 0)
}
