package observed

import (
	"regexp"
	"strings"
)

// quotedCommand matches a command line in an error. It is long, comes before the cause, and may have Helm values.
var quotedCommand = regexp.MustCompile("`([^` ]+ [^` ]+) [^`]*`")

// Brief keeps the start of one of Argo CD's messages, which can run to pages.
func Brief(message string) string {
	const limit = 300
	message, _, _ = strings.Cut(quotedCommand.ReplaceAllString(message, "`$1 ...`"), "\n")
	if len(message) > limit {
		return strings.ToValidUTF8(message[:limit], "") + "..."
	}
	return message
}
