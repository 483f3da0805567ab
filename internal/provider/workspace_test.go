package provider_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/argosync/terraform-provider-argosync/internal/provider"
)

const providerAddress = "registry.terraform.io/argosync/argosync"

// serveIfPlugin makes the test binary the provider when a workspace's Terraform starts it.
func serveIfPlugin() {
	if os.Getenv("TF_PLUGIN_MAGIC_COOKIE") == "" {
		return
	}
	if err := providerserver.Serve(context.Background(), provider.New("test"), providerserver.ServeOpts{Address: providerAddress}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// workspace runs Terraform as a person does, with the provider in a process of its own. It is
// for what terraform-plugin-testing cannot do: signals, two commands at once, and a given state.
type workspace struct {
	t   *testing.T
	dir string
}

func newWorkspace(t *testing.T, config string) *workspace {
	t.Helper()
	w := &workspace{t: t, dir: t.TempDir()}
	self, err := os.Executable()
	must(t, err)
	must(t, os.Symlink(self, filepath.Join(w.dir, "terraform-provider-argosync")))
	w.write("cli.tfrc", fmt.Sprintf("provider_installation {\ndev_overrides {\n%q = %q\n}\n}\n", providerAddress, w.dir))
	w.write("versions.tf", fmt.Sprintf("terraform {\nrequired_providers {\nargosync = { source = %q }\n}\n}\n", providerAddress))
	w.write("main.tf", config)
	return w
}

func (w *workspace) write(name, text string) {
	w.t.Helper()
	must(w.t, os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o600))
}

// command has a process group of its own, which its providers join.
func (w *workspace) command(arguments ...string) *exec.Cmd {
	command := exec.CommandContext(w.t.Context(), os.Getenv("TF_ACC_TERRAFORM_PATH"), arguments...)
	command.Dir, command.SysProcAttr = w.dir, &syscall.SysProcAttr{Setpgid: true}
	command.Env = append(os.Environ(), "TF_CLI_CONFIG_FILE="+filepath.Join(w.dir, "cli.tfrc"), "TF_CLI_ARGS=-no-color", "TF_INPUT=0")
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	return command
}

// run returns the standard output of a command that must succeed.
func (w *workspace) run(arguments ...string) string {
	w.t.Helper()
	var problems strings.Builder
	command := w.command(arguments...)
	command.Stderr = &problems
	output, err := command.Output()
	if err != nil {
		w.t.Fatalf("%s: %v\n%s%s", strings.Join(arguments, " "), err, output, &problems)
	}
	return string(output)
}

func (w *workspace) apply() { w.t.Helper(); w.run("apply", "-auto-approve") }

func (w *workspace) mustPlanNothing() { w.t.Helper(); w.run("plan", "-detailed-exitcode") }

// isTerraform reports whether the CLI is Terraform of that release or later. It is false for OpenTofu.
func (w *workspace) isTerraform(release string) bool {
	w.t.Helper()
	var answer struct {
		Version string `json:"terraform_version"`
	}
	must(w.t, json.Unmarshal([]byte(w.run("version", "-json")), &answer))
	return !isOpenTofu(os.Getenv("TF_ACC_TERRAFORM_PATH")) && version.MustParseGeneric(answer.Version).AtLeast(version.MustParseGeneric(release))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
