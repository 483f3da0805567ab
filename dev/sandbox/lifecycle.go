package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"
)

const (
	// readyTimeout is generous because the machine may be compiling at the same
	// time. A component that exits is noticed at once.
	readyTimeout = 5 * time.Minute
	probeTimeout = 30 * time.Second
	// startRetries stands in for a kubelet. On rare starts, an informer of Argo CD 3.6's API server panics.
	startRetries = 1
)

var errAttached = errors.New("only the process that started a sandbox can stop and start its components: use a private sandbox")

// StopComponent kills one component, as a crash would. Its data and ports are kept.
func (s *Sandbox) StopComponent(c Component) error {
	if s.attached() {
		return errAttached
	}
	if _, err := s.lockedRecipe(c); err != nil {
		return err
	}
	s.kill(c)
	return nil
}

// StartComponent starts a stopped component and waits until it is ready.
// After an outage of several, start etcd and kube-apiserver before those that read from them.
func (s *Sandbox) StartComponent(ctx context.Context, c Component) error {
	if s.attached() {
		return errAttached
	}
	return s.startAll(ctx, c)
}

// RestartComponent stops a component, starts it and waits until it is ready.
func (s *Sandbox) RestartComponent(ctx context.Context, c Component) error {
	if err := s.StopComponent(c); err != nil {
		return err
	}
	return s.StartComponent(ctx, c)
}

// SetProgressiveSyncs restarts the set controller with progressive syncs on or off.
func (s *Sandbox) SetProgressiveSyncs(ctx context.Context, enabled bool) error {
	if s.attached() {
		return errAttached
	}
	s.mu.Lock()
	s.options.DisableProgressiveSyncs = !enabled
	s.mu.Unlock()
	return s.RestartComponent(ctx, SetController)
}

func (s *Sandbox) lockedRecipe(c Component) (recipe, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.recipe(c)
}

// startAll starts the components side by side, then waits for each.
func (s *Sandbox) startAll(ctx context.Context, components ...Component) error {
	if !s.withoutArgoCD && slices.ContainsFunc(components, readsCluster) {
		if err := retry(ctx, s.clusterCurrent); err != nil {
			return fmt.Errorf("wait for kube-apiserver to serve Argo CD's settings: %w", err)
		}
	}
	var waits []func() error
	for _, c := range components {
		wait, err := s.startOne(ctx, c, startRetries)
		if err != nil {
			return err
		}
		waits = append(waits, wait)
	}
	for _, wait := range waits {
		if err := wait(); err != nil {
			return err
		}
	}
	return nil
}

// startOne returns a wait until the component is ready, which starts it again if it ends before that.
func (s *Sandbox) startOne(ctx context.Context, c Component, retries int) (wait func() error, _ error) {
	r, err := s.lockedRecipe(c)
	if err != nil {
		return nil, err
	}
	p, err := s.launch(c, r)
	if err != nil {
		return nil, err
	}
	return func() error {
		if err := awaitReady(ctx, c, p, r.ready); !p.exited() || retries == 0 {
			return err
		}
		again, err := s.startOne(ctx, c, retries-1)
		if err != nil {
			return err
		}
		return again()
	}, nil
}

func (s *Sandbox) launch(c Component, r recipe) (*process, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return nil, fmt.Errorf("start %s: the sandbox has been stopped", c)
	}
	if p := s.processes[c]; p != nil && !p.exited() {
		return nil, fmt.Errorf("start %s: it is already running", c)
	}
	cmd := exec.Command(s.path("bin", r.program), slices.Concat(r.args, s.options.Flags[c])...)
	cmd.Dir = s.dir
	// The tests are short of CPU, and these servers spend a sixth of theirs on collecting garbage.
	cmd.Env = slices.Concat(s.childEnv(), []string{"GOGC=300", "GOMEMLIMIT=1500MiB"}, r.env)
	p, err := startProcess(cmd, s.logFile(c))
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", c, err)
	}
	s.processes[c] = p
	return p, nil
}

func (s *Sandbox) kill(c Component) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.processes[c]; p != nil {
		p.kill()
		delete(s.processes, c)
	}
}

func (s *Sandbox) logFile(c Component) string { return s.path("logs", string(c)+".log") }

// logged is a readiness check for a component that has no endpoint to ask. It
// ignores what earlier runs wrote to the log.
func (s *Sandbox) logged(c Component, message string) func(context.Context) error {
	var earlier int64
	if info, err := os.Stat(s.logFile(c)); err == nil {
		earlier = info.Size()
	}
	return func(context.Context) error {
		data, err := os.ReadFile(s.logFile(c))
		if err != nil {
			return err
		}
		if !bytes.Contains(data[min(earlier, int64(len(data))):], []byte(message)) {
			return fmt.Errorf("it has not logged %q", message)
		}
		return nil
	}
}

func awaitReady(ctx context.Context, c Component, p *process, ready func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-p.done:
			cancel()
		case <-ctx.Done():
		}
	}()
	err := retry(ctx, ready)
	switch {
	case p.exited():
		return fmt.Errorf("%s ended (%s). Its last words:\n%s", c, p.status, p.lastLines())
	case err != nil:
		return fmt.Errorf("%s is not ready: %w", c, err)
	}
	return nil
}

// retry calls attempt until it succeeds or readyTimeout passes.
func retry(ctx context.Context, attempt func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	for {
		attemptCtx, cancel := context.WithTimeout(ctx, probeTimeout)
		err := attempt(attemptCtx)
		cancel()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", ctx.Err(), err)
		case <-time.After(100 * time.Millisecond):
		}
	}
}
