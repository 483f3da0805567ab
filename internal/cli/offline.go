package cli

import "github.com/spf13/cobra"

// offlineCommands work on files, and need no cluster.
func offlineCommands() []*cobra.Command {
	return nil
}
