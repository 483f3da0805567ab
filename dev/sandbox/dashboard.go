package sandbox

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"regexp"
)

// Dashboard is a running 'argosync dashboard'.
type Dashboard struct {
	// Origin is its address, and URL the one with the token that it has printed.
	Origin, URL string
	process     *process
}

var dashboardURL = regexp.MustCompile(`(?m)^(http://[^/\s]+)/\?token=\w+$`)

// StartDashboard runs one on a free port, as the cluster's admin unless the flags name a kubeconfig.
func (s *Sandbox) StartDashboard(ctx context.Context, program string, flags ...string) (*Dashboard, error) {
	log, err := os.CreateTemp(s.LogDir(), "dashboard-*.log")
	if err != nil {
		return nil, err
	}
	_ = log.Close() // It has only the name to give.
	cmd := exec.Command(program, append([]string{"dashboard", "--listen=127.0.0.1:0"}, flags...)...)
	cmd.Env = s.Env()
	d := &Dashboard{}
	if d.process, err = startProcess(cmd, log.Name()); err != nil {
		return nil, err
	}
	err = awaitReady(ctx, "dashboard", d.process, func(context.Context) error {
		printed, err := os.ReadFile(log.Name())
		found := dashboardURL.FindSubmatch(printed)
		if found == nil {
			return errors.Join(errors.New("it has printed no URL"), err)
		}
		d.URL, d.Origin = string(found[0]), string(found[1])
		return nil
	})
	if err != nil {
		d.Kill()
	}
	return d, err
}

// Kill ends it.
func (d *Dashboard) Kill() { d.process.kill() }
