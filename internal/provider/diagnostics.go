package provider

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// diagnose attaches each problem to the argument that its path starts with.
// Terraform cannot point inside a manifest or a dynamic value, so the detail gives the whole path.
func diagnose(problems problem.List) diag.Diagnostics {
	var diags diag.Diagnostics
	for _, p := range problems.Sorted() {
		var d diag.Diagnostic
		detail := p.Detail
		if len(p.Path) > 1 {
			detail = "At " + p.Path.String() + ": " + detail
		}
		if p.Severity == problem.Error {
			d = diag.NewErrorDiagnostic(p.Summary, detail)
		} else {
			d = diag.NewWarningDiagnostic(p.Summary, detail)
		}
		if len(p.Path) > 0 {
			d = diag.WithPath(path.Root(p.Path[0].Key), d)
		}
		diags.Append(d)
	}
	return diags
}

// The arguments that give a resource its target.
var inManifest, inTarget = problem.At("manifest"), problem.At("target")

// serverProblem reports a failed call, at target if that is to blame. The client's errors already say what to try.
func serverProblem(target problem.Path, err error) problem.List {
	var problems problem.List
	var at problem.Path
	summary := "Cannot use Argo CD"
	switch {
	case errors.Is(err, context.Canceled):
		summary = "Interrupted"
	case errors.Is(err, argocd.ErrUnreachable):
		summary = "Cannot reach Argo CD"
	case errors.Is(err, argocd.ErrUnauthenticated):
		summary = "Credentials not accepted"
	case errors.Is(err, argocd.ErrDenied):
		summary = "Permission denied"
	case errors.Is(err, argocd.ErrRejected):
		summary, at = "Argo CD rejected the request", target
	case errors.Is(err, errNoProject):
		summary, at = "Project does not exist", target
	case errors.Is(err, errAttached):
		summary, at = "Target has another owner", target
	}
	problems.Errorf(at, summary, "%s", sentence(err))
	return problems
}

// failure returns a list of one error.
func failure(at problem.Path, summary, format string, args ...any) problem.List {
	var problems problem.List
	problems.Errorf(at, summary, format, args...)
	return problems
}

func errorsOf(problems problem.List) problem.List {
	return slices.DeleteFunc(problems, func(p problem.Problem) bool { return p.Severity != problem.Error })
}

// sentence gives an error the capital and full stop of a diagnostic's detail.
func sentence(err error) string {
	text := strings.TrimSuffix(err.Error(), ".") + "."
	if word, _, _ := strings.Cut(text, " "); strings.ContainsAny(word, "_./") {
		return text // it starts with an argument or an address
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}
