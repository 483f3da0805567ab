package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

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
