package frozen

import "github.com/argosync/terraform-provider-argosync/internal/rollout/status"

// comparisonGate is closed until Argo CD has compared the cluster with the present spec.
type comparisonGate struct{}

func (comparisonGate) stage() stage { return forApplication }

func (comparisonGate) check(_ *survey, on subject) *explanation {
	switch a := on.app; {
	case a.syncedFromDisk():
		return because(status.UnknownBaseline, "someone has synced local manifests, and Argo CD now compares with those; sync the Application in Argo CD")
	case !a.Compared && a.adopting == nil:
		return because(status.Refreshing, "waiting for Argo CD to compare the present spec")
	}
	return nil
}

// syncedFromDisk reports whether the last sync was someone's `argocd app sync --local`.
func (a *app) syncedFromDisk() bool {
	return a.ComparedLocally && a.Operation != nil && a.Operation.Local && a.Operation.Purpose == ""
}
