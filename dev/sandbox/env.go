package sandbox

import (
	"fmt"
	"os"
	"strings"
)

// Env returns the NAME=value pairs that point a client at the sandbox. Append
// them to the environment of a command. They include a token.
func (s *Sandbox) Env() []string {
	return append(s.clientEnv(), "PATH="+s.searchPath())
}

// EnvFile is the path of a shell script that exports Env.
func (s *Sandbox) EnvFile() string { return s.path("env") }

// BinDir is the folder that holds argocd, helm, kustomize and kubectl.
func (s *Sandbox) BinDir() string { return s.path("bin") }

func (s *Sandbox) clientEnv() []string {
	return []string{
		DirVariable + "=" + s.dir,
		"KUBECONFIG=" + s.Kubeconfig(),
		"ARGOCD_SERVER=" + s.Address(),
		"ARGOCD_AUTH_TOKEN=" + s.Token(),
		"ARGOCD_INSECURE=true",
		"ARGOCD_OPTS=--insecure", // the argocd CLI does not read ARGOCD_INSECURE
		"ARGOSYNC_GIT_URL=" + s.GitURL(),
		"ARGOSYNC_CHART_URL=" + s.ChartURL(),
	}
}

func (s *Sandbox) envScript() string {
	var script strings.Builder
	for _, pair := range s.clientEnv() {
		name, value, _ := strings.Cut(pair, "=")
		fmt.Fprintf(&script, "export %s=%s\n", name, shellQuote(value))
	}
	fmt.Fprintf(&script, "export PATH=%s:\"$PATH\"\n", shellQuote(s.BinDir()))
	return script.String()
}

func shellQuote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// childEnv is built from nothing, so that no proxy, credential or setting of
// the user's reaches a child. Only PATH is passed on, to find git and a shell.
func (s *Sandbox) childEnv() []string {
	return []string{
		"PATH=" + s.searchPath(),
		"HOME=" + s.path("home"),
		"TMPDIR=" + s.path("tmp"),
		"GIT_CONFIG_NOSYSTEM=1",
	}
}

func (s *Sandbox) searchPath() string {
	return s.BinDir() + string(os.PathListSeparator) + os.Getenv("PATH")
}
