package apply

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func TestOnlyAnOutageIsAskedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &Server{}
		for _, c := range []struct {
			err   error
			tries int
		}{
			{argocd.ErrRejected, 1},
			{argocd.ErrNotFound, 1},
			{argocd.ErrFailed, mostTries},
			{argocd.ErrFailed, mostTries},
			{argocd.ErrUnreachable, mostTries},
			{argocd.ErrUnreachable, 1},
			{nil, 1},
			{argocd.ErrUnreachable, mostTries},
		} {
			tries := 0
			if _, err := ask(t.Context(), s, func() (any, error) { tries++; return nil, c.err }); !errors.Is(err, c.err) || tries != c.tries {
				t.Errorf("%v gives %v after %d tries, want %d", c.err, err, tries, c.tries)
			}
		}
	})
}

func TestAnOutageUsesUpNoPatience(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		err := pollWithin(t.Context(), time.Minute, func() (bool, error) {
			if time.Since(began) < time.Hour {
				return false, argocd.ErrFailed
			}
			return false, nil
		})
		if waited := time.Since(began).Round(time.Minute); !timedOut(err) || waited != time.Hour+time.Minute {
			t.Errorf("it ends after %s with %v", waited, err)
		}
	})
}

func TestARepoServerThatIsDownFailsNoRollout(t *testing.T) {
	for message, want := range map[string]stage{
		"Failed to load target state: rpc error: code = Unavailable desc = connection refused":  underWay,
		"Failed to load target state: rpc error: code = Unknown desc = app path does not exist": troubled,
	} {
		applications := []document.Document{application(t, "web", status.UpToDate)}
		applications[0].Append(map[string]any{"type": "ComparisonError", "message": message}, "status", "conditions")
		byArgoCD := argoCDProgress(document.Document{}, applications, time.Time{})["web"]
		byAgent := agentProgress(governedSet(), applications, map[string]bool{}, nil)["web"]
		if byArgoCD.stage != want || byAgent.stage != want {
			t.Errorf("by Argo CD it %s, and by the agent it %s", byArgoCD.reason, byAgent.reason)
		}
	}
}
