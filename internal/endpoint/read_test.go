package endpoint_test

import (
	"cmp"
	"compress/gzip"
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/endpoint"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// secret is in tokens and replies, and must be in no reading or error.
const secret = "hunter2"

var hostileLabels = []string{`a"} or vector(0) or x{b="`, `it's`, `{{ .name }}`, `back\slash\`, `\"`, `../../admin`, `.*`, "a b&c=d#e?f%2F", "line\nbreak", "żółć`"}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func fileFor(t *testing.T, address string) *endpoint.File {
	return endpoint.NewFile(write(t, filepath.Join(t.TempDir(), "endpoints.yaml"), "main: {url: "+address+"}"))
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func requestOf(c rule.Check, label string) check.Request {
	c.Endpoint = "main"
	return check.Request{Check: &c, Subject: check.Subject{Name: "web", Namespace: "shop", Cluster: "eu", Labels: map[string]string{"team": label, "x.io/team": label}}}
}

func promQL(query string) rule.Check {
	return rule.Check{Prometheus: &rule.PrometheusCheck{Query: query, Min: new(0.0), Max: new(0.01)}}
}

func get(path, jq string) rule.Check { return rule.Check{HTTP: &rule.HTTPCheck{Path: path, JQ: jq}} }

// expect takes the outcome, a colon and the start of the text.
func expect(t *testing.T, reading check.Reading, want string) {
	t.Helper()
	if got := fmt.Sprintf("%s: %s", reading.Outcome, reading.Text); !strings.HasPrefix(got, want) || strings.Contains(got, secret) || strings.Contains(got, "\n") {
		t.Errorf("got %q, want %q", got, want)
	}
}

func vector(values ...string) string {
	series := make([]string, len(values))
	for i, value := range values {
		series[i] = fmt.Sprintf(`{"metric": {"a": %q}, "value": [1, %q]}`, secret, value)
	}
	return `{"status": "success", "data": {"resultType": "vector", "result": [` + strings.Join(series, ",") + `]}}`
}

func TestRepliesAreJudged(t *testing.T) {
	t.Setenv("ARGOSYNC_TEST_SECRET", secret)
	up, ok := promQL("up"), get("/", ".ok")
	warning := func(text string) string { return `{"warnings": ["` + text + `"],` + vector("0")[1:] }
	for name, test := range map[string]struct {
		check      rule.Check
		status     int
		body, want string
	}{
		"at the limits":  {up, 0, vector("0", "0.01"), "Good: 0 to 0.01 is within"},
		"one too high":   {up, 0, vector("0", "0.3", "0.2"), "Bad: 0.3 is above the max of 0.01"},
		"one too low":    {up, 0, vector("0", "-1"), "Bad: -1 is below the min of 0"},
		"scalar":         {up, 0, `{"status": "success", "data": {"resultType": "scalar", "result": [1, "0.005"]}}`, "Good: 0.005 is within"},
		"no data":        {up, 0, vector(), "Inconclusive: the query gives no data"},
		"NaN":            {up, 0, vector("0", "NaN"), "Inconclusive: the query gives NaN"},
		"Inf":            {up, 0, vector("+Inf"), "Inconclusive"},
		"minus Inf":      {up, 0, vector("-Inf"), "Inconclusive"},
		"bad beside NaN": {up, 0, vector("NaN", "1"), "Bad"},
		"not a number":   {up, 0, vector(secret), "Inconclusive"},
		"histogram":      {up, 0, strings.Replace(vector("0"), `"value"`, `"histogram"`, 1), "Inconclusive"},
		"matrix":         {up, 0, strings.Replace(vector("0"), "vector", "matrix", 1), "Inconclusive: the query gives neither"},
		"partial":        {up, 0, warning(secret), "Inconclusive: Prometheus warns"},
		"advice":         {up, 0, warning("PromQL info: metric might not be a counter"), "Good"},
		"syntax":         {up, 400, `{"status": "error", "errorType": "bad_data", "error": "hunter2"}`, "Inconclusive: Prometheus cannot parse"},
		"server error":   {up, 503, vector("0"), "Inconclusive: Prometheus answers with status 503"},
		"login page":     {up, 0, "<html>" + secret, "Inconclusive: the reply is not a result"},
		"huge vector":    {up, 0, vector("0") + strings.Repeat(" ", check.MaxReplyBytes), "Inconclusive: the reply is larger than 1 MiB"},
		"missing label":  {promQL(`up{a="{{ .labels.env }}"}`), 0, vector("0"), `Inconclusive: the Application has no label "env"`},

		"status":       {get("/", ""), 0, secret, "Good: the status is 200"},
		"own status":   {rule.Check{HTTP: &rule.HTTPCheck{Path: "/", Status: 404}}, 404, "", "Good"},
		"other status": {ok, 500, `{"ok": true}`, "Bad: the status is 500, not 200"},
		"true":         {ok, 0, `{"ok": true}`, "Good"},
		"false":        {ok, 0, `{"ok": false}`, "Bad: jq gives false"},
		"one false":    {get("/", ".[]"), 0, `[true, false, true]`, "Bad"},
		"no result":    {get("/", ".[]"), 0, `[]`, "Inconclusive: jq gives no result"},
		"null":         {ok, 0, `{}`, "Inconclusive: jq gives null"},
		"text":         {ok, 0, `{"ok": "hunter2"}`, "Inconclusive: jq gives a string"},
		"not JSON":     {ok, 0, secret, "Inconclusive: the reply is not JSON"},
		"jq error":     {get("/", "true, error"), 0, `"hunter2"`, "Inconclusive: jq fails"},
		"endless jq":   {get("/", "repeat(true)"), 0, `{}`, "Inconclusive: jq did not finish"},
		"environment":  {get("/", "$ENV == {} and env == {}"), 0, `{}`, "Good"},
		"huge page":    {get("/", ""), 0, strings.Repeat("a", check.MaxReplyBytes+1), "Inconclusive: the reply is larger"},
	} {
		t.Run(name, func(t *testing.T) {
			file := fileFor(t, serve(t, answer(cmp.Or(test.status, http.StatusOK), test.body)))
			expect(t, file.Read(t.Context(), requestOf(test.check, "a")), test.want)
		})
	}
}

func TestFailedRequestsAreInconclusive(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("another host has been asked") })
	closed := httptest.NewServer(nil)
	closed.Close()
	for want, address := range map[string]string{
		"the endpoint redirects":                     serve(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP),
		`endpoint "main": the connection is refused`: closed.URL,
		`endpoint "main": it does not speak TLS`:     strings.Replace(elsewhere, "http", "https", 1),
		`endpoint "main": the connection has failed`: serve(t, func(w http.ResponseWriter, _ *http.Request) {
			connection, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(connection, secret+"\r\n\r\n")
			_ = connection.Close()
		}),
		"the reply is larger": serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			for packed := gzip.NewWriter(w); r.Context().Err() == nil; {
				_, _ = packed.Write(make([]byte, 1<<16))
				_ = packed.Flush()
			}
		}),
	} {
		expect(t, fileFor(t, address).Read(t.Context(), requestOf(get("/", ""), "a")), "Inconclusive: "+want)
	}

	stalling := fileFor(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	expect(t, stalling.Read(ctx, requestOf(get("/", ""), "a")), `Inconclusive: endpoint "main": no answer in time`)
}

func TestLabelsStayTextInAPath(t *testing.T) {
	asked := make(chan *url.URL, 1)
	file := fileFor(t, serve(t, func(_ http.ResponseWriter, r *http.Request) { asked <- r.URL })+"/base/")
	smoke := get(`/{{ .cluster }}/{{ .labels.team }}/{{ .name }}?team={{ index .labels "x.io/team" }}&in={{ .namespace }}`, "")
	for _, label := range hostileLabels {
		if reading := file.Read(t.Context(), requestOf(smoke, label)); reading.Outcome != check.Good {
			t.Fatalf("%q gives %v", label, reading)
		}
		got := <-asked
		segments := strings.Split(got.EscapedPath(), "/")
		for i := range segments {
			segments[i], _ = url.PathUnescape(segments[i])
		}
		if !slices.Equal(segments, []string{"", "base", "eu", label, "web"}) || got.Query().Encode() != (url.Values{"team": {label}, "in": {"shop"}}).Encode() {
			t.Errorf("%q is sent as %s", label, got)
		}
	}
	for label, c := range map[string]rule.Check{"..": smoke, ".": get("/%2e{{ .labels.team }}", "")} {
		expect(t, file.Read(t.Context(), requestOf(c, label)), `Inconclusive: a placeholder makes "." or ".."`)
	}
}

func TestLabelsStayTextInAQuery(t *testing.T) {
	var query string
	file := fileFor(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		query = r.URL.Path + " " + r.FormValue("query")
		_, _ = io.WriteString(w, vector("0"))
	})+"/prom")
	expect(t, file.Read(t.Context(), requestOf(promQL(`up{a='{{ .labels.team }}', b=~"{{ .labels.team }}-.*"}`), `"}'\.`)), "Good")
	if want := `/prom/api/v1/query up{a='\x22}\x27\\.', b=~"\x22\\}\x27\\\\\\.-.*"}`; query != want {
		t.Errorf("got  %s\nwant %s", query, want)
	}
}

func TestEditsOfTheFilesArePickedUp(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+secret {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	dir := t.TempDir()
	file := endpoint.NewFile(filepath.Join(dir, "endpoints.yaml"))
	for _, step := range [][3]string{
		{"other", "", `Inconclusive: the agent has no endpoint "main"; add it to the agent's --endpoints file`},
		{"endpoints.yaml", "main: {url: " + server.URL + "}", `Inconclusive: endpoint "main": its certificate cannot be verified`},
		{"endpoints.yaml", "main: {url: " + server.URL + ", tokenFile: hunter2, caFile: ca.crt}", `Inconclusive: endpoint "main": its tokenFile cannot be read`},
		{secret, secret + "\nmore", `Inconclusive: endpoint "main": its tokenFile is not one line`},
		{secret, "expired", `Inconclusive: endpoint "main": its caFile cannot be read`},
		{"ca.crt", secret, `Inconclusive: endpoint "main": its caFile has no PEM`},
		{"ca.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})), "Inconclusive: the endpoint answers with status 401"},
		{secret, "\ufeff" + secret + "\r\n", "Good"},
		{"endpoints.yaml", "main: [", "Inconclusive: the agent's --endpoints file is not valid"},
		{"endpoints.yaml", "", "Inconclusive: the agent has no endpoint"},
	} {
		write(t, filepath.Join(dir, step[0]), step[1])
		expect(t, file.Read(t.Context(), requestOf(get("/", ""), "a")), step[2])
	}
}
