package sandbox

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/programs"
)

// Prometheus is a real server on loopback. It ends with this process, if Stop has not ended it before.
type Prometheus struct {
	URL string

	process *process
	// reservation keeps sandboxes off its port.
	reservation net.Listener
}

const prometheusConfig = `global: {scrape_interval: 500ms, scrape_timeout: 500ms, evaluation_interval: 2s}
rule_files: [%q]
scrape_configs:
  - {job_name: test, honor_labels: true, metrics_path: %q, static_configs: [{targets: [%q]}]}
`

// StartPrometheus runs one that scrapes an http:// URL twice a second. It returns after the first good scrape.
// A URL without a path stands for /metrics. The rules, each in YAML's flow style, are evaluated every two seconds.
func (s *Sandbox) StartPrometheus(ctx context.Context, scrapeURL string, rules ...string) (*Prometheus, error) {
	target, err := url.Parse(scrapeURL)
	if err != nil || target.Scheme != "http" || !net.ParseIP(target.Hostname()).IsLoopback() {
		return nil, fmt.Errorf("cannot scrape %q: pass a URL such as http://127.0.0.1:8080/metrics", scrapeURL)
	}
	if target.Path == "" {
		target.Path = "/metrics"
	}
	program, err := programs.Prometheus(ctx, os.Stderr)
	if err != nil {
		return nil, err
	}
	name := "prometheus-" + rand.Text()[:6]
	config, ruleFile := s.path(name+".yaml"), s.path(name+"-rules.yaml")
	if err := os.WriteFile(ruleFile, fmt.Appendf(nil, "groups: [{name: test, rules: [%s]}]", strings.Join(rules, ", ")), 0o600); err != nil {
		return nil, err
	}
	if err := os.WriteFile(config, fmt.Appendf(nil, prometheusConfig, ruleFile, target.Path, target.Host), 0o600); err != nil {
		return nil, err
	}
	block, reservation, err := reservePorts()
	if err != nil {
		return nil, err
	}
	p := &Prometheus{URL: "http://" + block.address(portServer), reservation: reservation}
	cmd := exec.Command(program, "--config.file="+config, "--storage.tsdb.path="+s.path(name), "--web.listen-address="+block.address(portServer))
	cmd.Env = s.childEnv()
	if p.process, err = startProcess(cmd, filepath.Join(s.LogDir(), name+".log")); err != nil {
		_ = reservation.Close()
		return nil, err
	}
	if err := retry(ctx, p.hasScraped); err != nil {
		p.Stop()
		return nil, fmt.Errorf("wait for Prometheus to scrape %s: %w\n%s", scrapeURL, err, p.process.lastLines())
	}
	return p, nil
}

func (p *Prometheus) hasScraped(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.URL+"/api/v1/query?query="+url.QueryEscape("up == 1"), nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var answer struct{ Data struct{ Result []any } }
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || len(answer.Data.Result) == 0 {
		return fmt.Errorf("no scrape has succeeded (%s)", response.Status)
	}
	return nil
}

// Stop ends the server. Its data goes with the sandbox's.
func (p *Prometheus) Stop() {
	p.process.kill()
	_ = p.reservation.Close()
}
