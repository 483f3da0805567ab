package argocd_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
)

func TestTheTimeIsTheServers(t *testing.T) {
	for _, ahead := range []time.Duration{-time.Hour, time.Hour} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Date", time.Now().Add(ahead).UTC().Format(http.TimeFormat))
			_, _ = io.WriteString(w, `{"Version": "v3.6.7"}`)
		}))
		t.Cleanup(server.Close)
		client := open(t, argocd.Config{ServerAddr: server.Listener.Addr().String(), PlainText: true, AuthToken: "token"})
		_, err := client.Version(t.Context())
		must(t, err)
		if got := time.Until(client.ServerTime(time.Now())).Round(time.Hour); got != ahead {
			t.Errorf("a server that is %s ahead is taken to be %s ahead", ahead, got)
		}
	}
}
