package cli

import (
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

const clearScreen = "\x1b[H\x1b[2J"

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// palette has an ANSI colour for each state. It is empty where colour is unwanted.
type palette map[status.State]string

func paletteFor(terminal bool) palette {
	if !terminal || os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" {
		return nil
	}
	return palette{status.Settled: "32", status.Waiting: "34", status.Rolling: "36", status.Held: "33", status.Failed: "31"}
}

func (p palette) paint(state status.State, text string) string {
	if p[state] == "" {
		return text
	}
	return "\x1b[" + p[state] + "m" + text + "\x1b[0m"
}

// printable keeps text from the cluster from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

func printLines(w io.Writer, lines []string) error {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(printable(line) + "\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}
