package dashboard

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestOnlyTheUsersOwnRequestsGetThrough(t *testing.T) {
	guarded := guard("127.0.0.1:8470", "TOKEN", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }))
	const own, bearer = "http://127.0.0.1:8470/", "Authorization: Bearer TOKEN"
	for _, c := range []struct {
		url, headers string
		passes       bool
	}{
		{own + "?token=TOKEN", "Sec-Fetch-Site: none", true},
		{own, bearer + "|Sec-Fetch-Site: same-origin|Origin: http://127.0.0.1:8470", true},
		{"http://localhost:8470/", bearer, true},
		{own, "", false},
		{own + "static/a/b/pause", "", false},
		{own + "static%2Fdashboard.js", "", false},
		{own + "?token=", "Authorization: Bearer ", false},
		{own + "?token=TOKE", "", false},
		{own, "Cookie: argosync-8470=TOKEN", false},
		{"http://rebound.example:8470/?token=TOKEN", "", false},
		{"http://127.0.0.1:8471/?token=TOKEN", "", false},
		{own + "?token=TOKEN", "Sec-Fetch-Site: cross-site", false},
		{own, bearer + "|Sec-Fetch-Site: same-site", false},
		{own, bearer + "|Origin: http://127.0.0.1:3000", false},
		{own, bearer + "|Origin: null", false},
	} {
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			request, answer := httptest.NewRequest(method, c.url, nil), httptest.NewRecorder()
			for header := range strings.SplitSeq(c.headers, "|") {
				name, value, _ := strings.Cut(header, ": ")
				request.Header.Set(name, value)
			}
			guarded.ServeHTTP(answer, request)
			if passes := answer.Code == http.StatusNoContent; passes != c.passes || strings.Contains(answer.Body.String(), "TOKEN") || answer.Header().Get("Set-Cookie") != "" {
				t.Errorf("%s %s with %q gives %d", method, c.url, c.headers, answer.Code)
			}
		}
	}
}

func TestItListensOnlyOnLoopback(t *testing.T) {
	for _, address := range []string{"0.0.0.0:0", "[::]:0", "192.0.2.1:0", "example.com:0", "8470", ""} {
		if _, err := Listen(t.Context(), address); err == nil || !strings.Contains(err.Error(), "not an address on loopback") {
			t.Errorf("%q gives %v", address, err)
		}
	}
	for _, address := range []string{":0", "localhost:0", "127.0.0.1:0"} {
		listener, err := Listen(t.Context(), address)
		if err != nil || !strings.HasPrefix(listener.Addr().String(), "127.0.0.1:") {
			t.Fatalf("%q gives %v and %v", address, listener, err)
		}
		_ = listener.Close()
	}
}
