package doctor

import (
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
)

func TestAnEndpointsReplyIsJudgedAndNeverQuoted(t *testing.T) {
	const scalar, secret = `{"status": "success", "data": {"resultType": "scalar", "result": [1, "1"]}}`, "Bearer s3cret"
	for name, c := range map[string]struct {
		isPrometheus bool
		status       int
		body, want   string
	}{
		"Prometheus":         {true, 200, scalar, "ok: answers a query"},
		"a refused query":    {true, 401, secret, "fault: tokenFile"},
		"not Prometheus":     {true, 200, secret, "fault: not a result from Prometheus"},
		"a wrong base":       {true, 404, secret, "fault: without /api/v1"},
		"no page at the url": {false, 404, secret, "ok: answers"},
		"a closed url":       {false, 403, secret, "warning: tokenFile"},
		"a gateway's error":  {false, 503, secret, "warning: status 503"},
	} {
		t.Run(name, func(t *testing.T) {
			result := judgeReply("metrics", use{isPrometheus: c.isPrometheus}, check.Reply{Status: c.status, Body: []byte(c.body)})
			if expect(t, []Result{result}, c.want); strings.Contains(result.Message, secret) {
				t.Errorf("it quotes the reply: %s", result.Message)
			}
		})
	}
}
