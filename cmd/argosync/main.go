// Command argosync compiles rules, runs the agent, and steers its rollouts.
package main

import (
	"os"
	_ "time/tzdata" // Sync windows name time zones, and the image has no database of them.

	"github.com/argosync/terraform-provider-argosync/internal/cli"
)

// version is set by the linker.
var version = "dev"

func main() {
	os.Exit(cli.Main(version))
}
