package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
)

// reasonFlag is --reason.
type reasonFlag string

func (r *reasonFlag) addTo(command *cobra.Command) {
	command.Flags().Var(r, "reason", "why, for the history to show")
}

func (r *reasonFlag) String() string { return string(*r) }
func (r *reasonFlag) Type() string   { return "string" }

func (r *reasonFlag) Set(value string) error {
	if len(value) > operate.MaxReasonBytes {
		return fmt.Errorf("it has %d bytes, and is stored for every Application: use %d or fewer", len(value), operate.MaxReasonBytes)
	}
	*r = reasonFlag(value)
	return nil
}
