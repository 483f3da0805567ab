package sandboxtest

import "testing"

// StartPrometheus runs a real Prometheus until the test ends. It scrapes the URL twice a second, and has done so once on return.
func (s *Sandbox) StartPrometheus(t testing.TB, scrapeURL string, rules ...string) (baseURL string) {
	t.Helper()
	prometheus, err := s.Sandbox.StartPrometheus(t.Context(), scrapeURL, rules...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(prometheus.Stop)
	return prometheus.URL
}
