// Command argosync compiles rules, runs the agent, and steers its rollouts.
package main

import (
	"os"

	"github.com/argosync/terraform-provider-argosync/internal/cli"
)

// version is set by the linker.
var version = "dev"

func main() {
	os.Exit(cli.Main(version))
}
