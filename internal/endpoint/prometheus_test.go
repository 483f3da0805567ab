package endpoint_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { sandboxtest.Main(m) }

func TestReadingsFromARealPrometheus(t *testing.T) {
	s := sandboxtest.Shared(t)
	// Each label has a value of its own, so a query that matches another series gives another text.
	page := "errors{team=\"failing\"} 0.3\nerrors{team=\"idle\"} NaN\n"
	valueOf := func(i int) float64 { return float64(i+1) / 10000 }
	for i, label := range hostileLabels {
		page += fmt.Sprintf("errors{team=\"%s\"} %g\n", strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(label), valueOf(i))
	}
	file := fileFor(t, s.StartPrometheus(t, serve(t, answer(http.StatusOK, page))))

	for _, matcher := range []string{`="{{ .labels.team }}"`, `='{{ .labels.team }}'`, `=~"{{ .labels.team }}"`, `=~'(none|{{ .labels.team }})'`} {
		for i, label := range hostileLabels {
			expect(t, file.Read(t.Context(), requestOf(promQL("errors{team"+matcher+"}"), label)), fmt.Sprintf("Good: %g is within", valueOf(i)))
		}
	}
	for query, want := range map[string]string{
		`errors`:                     "Bad: 0.3 is above",
		`errors{team="idle"}`:        "Inconclusive: the query gives NaN",
		`errors{team="failing"} / 0`: "Inconclusive: the query gives NaN, Inf",
		`errors{team="nobody"}`:      "Inconclusive: the query gives no data",
		`errors[1m]`:                 "Inconclusive: the query gives neither",
		`errors{`:                    "Inconclusive: Prometheus cannot parse",
		`1 / 1000`:                   "Good: 0.001",
	} {
		expect(t, file.Read(t.Context(), requestOf(promQL(query), "a")), want)
	}
}
