package endpoint_test

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/endpoint"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func withHeader(name, value string, handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(name, value)
		handler(w, r)
	}
}

func TestPartialResultsAreInconclusive(t *testing.T) {
	for _, value := range []string{"0", "1"} { // A part of the data proves a ratio neither good nor bad.
		beside := func(field string) http.HandlerFunc { return answer(200, "{"+field+","+vector(value)[1:]) }
		for name, handler := range map[string]http.HandlerFunc{
			"VictoriaMetrics":      beside(`"isPartial": true`),
			"Mimir and Thanos":     beside(`"warnings": ["PromQL info: a", "no store answers"]`),
			"Thanos, in the data":  answer(200, strings.Replace(vector(value), `"resultType"`, `"warnings": [{}], "resultType"`, 1)),
			"M3":                   withHeader("M3-Results-Limited", "max_fetch_series_limit_applied", answer(200, vector(value))),
			"an error beside data": beside(`"errorType": "timeout", "error": "hunter2"`),
			"partial content":      answer(http.StatusPartialContent, vector(value)),
			"cut":                  answer(200, strings.TrimSuffix(vector(value), "}")),
		} {
			t.Run(name, func(t *testing.T) {
				expect(t, fileFor(t, serve(t, handler)).Read(t.Context(), requestOf(promQL("up"), "a")), "Inconclusive")
			})
		}
	}
	whole := answer(200, `{"isPartial": false, "infos": ["advice"],`+vector("0")[1:])
	expect(t, fileFor(t, serve(t, whole)).Read(t.Context(), requestOf(promQL("up"), "a")), "Good")
}

func TestOnlyTheApplicationsOwnStatusIsABadReading(t *testing.T) {
	read := func(handler http.HandlerFunc, expected int, want string) {
		t.Helper()
		smoke := rule.Check{HTTP: &rule.HTTPCheck{Path: "/", Status: expected}}
		expect(t, fileFor(t, serve(t, handler)).Read(t.Context(), requestOf(smoke, "a")), want)
	}
	for _, status := range []int{401, 403, 407, 408, 421, 425, 429, 499, 502, 504, 511, 520, 522, 530} {
		read(answer(status, secret), 200, fmt.Sprintf("Inconclusive: the endpoint answers with status %d", status))
		read(answer(status, secret), status, "Good")
	}
	for _, status := range []int{204, 400, 404, 410, 500, 501, 503} {
		read(answer(status, secret), 200, fmt.Sprintf("Bad: the status is %d", status))
	}
	read(answer(200, ""), 401, "Bad: the status is 200, not 401")
	read(answer(429, ""), 401, "Inconclusive")

	for _, gateway := range []http.HandlerFunc{
		answer(503, "no healthy upstream"),
		answer(503, "upstream connect error or disconnect/reset before headers. reset reason: overflow"),
		withHeader("Retry-After", "30", answer(503, "")),
		withHeader("Proxy-Status", "edge; error=dns_timeout", answer(500, "")),
	} {
		read(gateway, 200, "Inconclusive: the endpoint answers with status 50")
	}
	read(answer(503, `{"database": "no healthy upstream"}`), 200, "Bad")
	read(withHeader("Proxy-Status", "edge; received-status=500", answer(500, "")), 200, "Bad")
	for _, status := range []int{200, 500} {
		read(withHeader("Content-Length", "100", answer(status, "cut")), 200, `Inconclusive: endpoint "main": the connection has failed`)
	}
}

func TestHeadersAndALoginAreSent(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		got := strings.Join([]string{r.Host, r.Header.Get("X-Scope-OrgID"), r.Header.Get("X-Api-Key"), user, password}, ",")
		if got != "mimir.internal,shop,"+secret+",1234, "+secret {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.WriteString(w, vector("0"))
	})
	dir := t.TempDir()
	file := endpoint.NewFile(write(t, filepath.Join(dir, "endpoints.yaml"), "main: {url: "+address+
		`, headers: {X-Scope-OrgID: shop, host: mimir.internal}, headerFiles: {X-API-Key: hunter2}, username: "1234", passwordFile: password}`))
	for _, step := range [][3]string{
		{"other", "", `Inconclusive: endpoint "main": its file for the header X-Api-Key cannot be read`},
		{secret, secret + "\nX-Other: a", `Inconclusive: endpoint "main": its file for the header X-Api-Key is not one line`},
		{secret, secret + "\n", `Inconclusive: endpoint "main": its passwordFile cannot be read`},
		{"password", "old", "Inconclusive: Prometheus answers with status 401"},
		{"password", " " + secret + "\r\n", "Good"},
	} {
		write(t, filepath.Join(dir, step[0]), step[1])
		expect(t, file.Read(t.Context(), requestOf(promQL("up"), "a")), step[2])
	}
}

func TestProgramThatBuildsAHugeValueIsInconclusive(t *testing.T) {
	file := fileFor(t, serve(t, answer(200, `{"ok": true}`)))
	expect(t, file.Read(t.Context(), requestOf(get("/", `"a" * 100000000 != ""`), "a")), "Inconclusive: jq needs more than 64 MiB")
	expect(t, file.Read(t.Context(), requestOf(get("/", ".ok"), "a")), "Good")
}
