package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"

	"github.com/argosync/terraform-provider-argosync/deploy"
)

const (
	// AgentNamespace holds the agent's records and Leases.
	AgentNamespace = "argosync"
	// agentAccount is a local Argo CD account that may only read Applications.
	agentAccount = "argosync"
)

// InstallAgentRoles creates the namespace and the roles from deploy/.
func (s *Sandbox) InstallAgentRoles(ctx context.Context) error { return s.Apply(ctx, deploy.Roles()) }

// AgentToken issues a token of the agent's Argo CD account. A lifetime of zero has no end.
func (s *Sandbox) AgentToken(ctx context.Context, lifetime time.Duration) (string, error) {
	s.issuing.Lock()
	defer s.issuing.Unlock()
	var issued struct {
		Token string `json:"token"`
	}
	request := map[string]any{"expiresIn": int64(lifetime.Seconds())}
	err := retry(ctx, func(ctx context.Context) error {
		return s.API(ctx, http.MethodPost, "/api/v1/account/"+agentAccount+"/token", request, &issued)
	})
	if err != nil {
		return "", fmt.Errorf("get a token for the agent: %w", err)
	}
	return issued.Token, nil
}

// Agent runs `argosync agent` with no rights but those of deploy/ and its Argo CD account.
// Its methods are not safe for concurrent use.
type Agent struct {
	// CredentialsDir holds the files token and ca.crt.
	CredentialsDir string
	// Log is the file that its output goes to, across restarts.
	Log string

	program   string
	args, env []string
	process   *process
}

// StartAgent runs program, which is the argosync CLI, with more flags. It does not wait for it to lead.
// The agent ends with this process, if Kill has not ended it before.
func (s *Sandbox) StartAgent(ctx context.Context, program string, flags ...string) (*Agent, error) {
	if err := s.InstallAgentRoles(ctx); err != nil {
		return nil, err
	}
	kubeconfig, err := s.ServiceAccountKubeconfig(ctx, AgentNamespace, "argosync-agent")
	if err != nil {
		return nil, err
	}
	token, err := s.AgentToken(ctx, 0)
	if err != nil {
		return nil, err
	}
	name := "agent-" + rand.Text()[:6]
	a := &Agent{CredentialsDir: s.path(name), Log: filepath.Join(s.LogDir(), name+".log"), program: program}
	a.args = append([]string{"agent", "--argocd-credentials", a.CredentialsDir}, flags...)
	a.env = append(s.childEnv(), "KUBECONFIG="+kubeconfig, "ARGOCD_SERVER="+s.Address(), "GORACE=halt_on_error=1")
	if err := os.Mkdir(a.CredentialsDir, 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(a.CredentialsDir, "ca.crt"), s.state.Certificate, 0o600); err != nil {
		return nil, err
	}
	if err := a.SetToken(token); err != nil {
		return nil, err
	}
	return a, a.Start()
}

// SetToken replaces the mounted token, as a change to its Secret would.
func (a *Agent) SetToken(token string) error {
	next := filepath.Join(a.CredentialsDir, "next")
	if err := os.WriteFile(next, []byte(token), 0o600); err != nil {
		return err
	}
	return os.Rename(next, filepath.Join(a.CredentialsDir, "token"))
}

// Setenv sets a variable for the next Start.
func (a *Agent) Setenv(name, value string) { a.env = append(a.env, name+"="+value) }

// Start runs the agent again after Kill.
func (a *Agent) Start() (err error) {
	cmd := exec.Command(a.program, a.args...)
	cmd.Env = a.env
	a.process, err = startProcess(cmd, a.Log)
	return err
}

// Kill ends the agent without warning, so it keeps its Lease until that runs out.
func (a *Agent) Kill() { a.process.kill() }

var listenAddress = regexp.MustCompile(`address=(127\.0\.0\.1:\d+)`)

// Get reads a probe or the metrics of an agent that was given --listen=127.0.0.1:0.
func (a *Agent) Get(ctx context.Context, path string) (string, error) {
	log, err := os.ReadFile(a.Log)
	if err != nil {
		return "", err
	}
	addresses := listenAddress.FindAllSubmatch(log, -1)
	if addresses == nil {
		return "", errors.New("the agent does not listen yet")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+string(addresses[len(addresses)-1][1])+path, nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s: %s", path, response.Status, body)
	}
	return string(body), err
}

// Err says how the agent has ended, or is nil while it runs.
func (a *Agent) Err() error {
	if !a.process.exited() {
		return nil
	}
	return fmt.Errorf("the agent has ended with %s:\n%s", a.process.status, a.process.lastLines())
}
