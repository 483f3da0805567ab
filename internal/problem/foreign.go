package problem

import "regexp"

// Quoting is an error whose message has a server's words in it.
type Quoting interface {
	error
	// Quoted returns those words as they stand in the message, or "".
	Quoted() string
}

var (
	quotedCommand  = regexp.MustCompile("`([^` ]+ [^` ]+) [^`]*`")
	appendedLog    = regexp.MustCompile(`(?s)\n(time="|\{.*"level":).*`)
	quotedTemplate = regexp.MustCompile(`(?s)(failed to parse template|failed to execute go template|template to json|invalid templatePatch) .*`)
	// templateCause is what text/template says, on the last line.
	templateCause = regexp.MustCompile(`: template: \w*:\d+:[^\n]*$`)
	// quotedArgument is where that goes on to quote a generator's parameter, or what a function has made of one.
	quotedArgument = regexp.MustCompile(`(error calling \w+|can't iterate over)\b.*`)
)

// WithoutCommands shortens the command lines in an error. One is long, comes before the cause, and may have Helm values.
func WithoutCommands(message string) string {
	return quotedCommand.ReplaceAllString(message, "`$1 ...`")
}

// WithoutTemplate cuts from an error of Argo CD's generators the template that it quotes, which may be
// Helm values, the arguments of a function that has failed, and the log that it appends, which has every generator parameter.
func WithoutTemplate(message string) string {
	return quotedTemplate.ReplaceAllStringFunc(appendedLog.ReplaceAllString(message, ""), func(match string) string {
		return quotedTemplate.FindStringSubmatch(match)[1] + quotedArgument.ReplaceAllString(templateCause.FindString(match), "$1 (hidden)")
	})
}
