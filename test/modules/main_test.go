package modules

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/cli"
	"github.com/argosync/terraform-provider-argosync/internal/provider"
)

const checkout = "../.."

// TestMain doubles as the CLI and as the provider, so that neither has to be linked again.
func TestMain(m *testing.M) {
	switch {
	case filepath.Base(os.Args[0]) == "argosync":
		os.Exit(cli.Main("test"))
	case os.Getenv("TF_PLUGIN_MAGIC_COOKIE") != "":
		options := providerserver.ServeOpts{Address: "registry.terraform.io/argosync/argosync"}
		if err := providerserver.Serve(context.Background(), provider.New("test"), options); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	default:
		sandboxtest.Main(m)
	}
}

// linkSelf makes this binary available at a path.
func linkSelf(t *testing.T, path string) string {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	link(t, self, path)
	return path
}

func link(t *testing.T, target, path string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o750))
	must(t, os.Symlink(target, path))
}

func installCLI(t *testing.T) string {
	t.Helper()
	return linkSelf(t, filepath.Join(t.TempDir(), "argosync"))
}

// output returns all that a command prints, and fails the test if the command does.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	text, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(cmd.Args, " "), err, text)
	}
	return string(text)
}

// example returns the first code block in a language after a heading of a guide, so that the tests run what people read.
func example(t *testing.T, guide, heading, language string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(checkout, "templates", "guides", guide+".md.tmpl"))
	must(t, err)
	_, section, _ := strings.Cut(string(text), "# "+heading+"\n")
	_, block, _ := strings.Cut(section, "```"+language+"\n")
	code, _, found := strings.Cut(block, "```")
	if !found {
		t.Fatalf("the guide %s has no %s block under %q", guide, language, heading)
	}
	return code
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
