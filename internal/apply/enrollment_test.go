package apply

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
)

// No real server can be made to lose a race each time.
func TestLabelsOutlastTheWriteOfAnotherApply(t *testing.T) {
	var mu sync.Mutex
	var writes []time.Time
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if r.Method == http.MethodPut {
			writes = append(writes, time.Now())
		}
		cluster := argocd.Registration{Name: "eu3", Server: "https://eu3"}
		if len(writes) > 1 || len(writes) == 1 && time.Since(writes[0]) < raceWindow {
			cluster.Labels = map[string]string{"addons": "on"}
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"items": []any{cluster}})
	}))
	defer server.Close()
	s := NewServer(argocd.New(argocd.Config{ServerAddr: server.Listener.Addr().String(), PlainText: true, AuthToken: "token"}), Log{})
	err := s.label(t.Context(), "eu3", map[string]string{"addons": "on"}, nil)
	mu.Lock()
	defer mu.Unlock()
	if err != nil || len(writes) != 2 {
		t.Errorf("it ends with %v after %d writes, want 2", err, len(writes))
	}
}
