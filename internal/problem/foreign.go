package problem

import "regexp"

var (
	appendedLog    = regexp.MustCompile(`(?s)\n(time="|\{.*"level":).*`)
	quotedTemplate = regexp.MustCompile(`(?s)(failed to parse template|failed to execute go template|converting template to json) .*`)
	// templateCause is what text/template says, on the last line.
	templateCause = regexp.MustCompile(`: template: \w*:\d+:[^\n]*$`)
)

// WithoutTemplate cuts from an error of Argo CD's generators the template that it quotes, which may be
// Helm values, and the log that it appends, which has every generator parameter.
func WithoutTemplate(message string) string {
	return quotedTemplate.ReplaceAllStringFunc(appendedLog.ReplaceAllString(message, ""), func(match string) string {
		return quotedTemplate.FindStringSubmatch(match)[1] + templateCause.FindString(match)
	})
}
