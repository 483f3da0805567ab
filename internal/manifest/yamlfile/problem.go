package yamlfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Problem is a finding with its place. One about no file in particular has none.
type Problem struct {
	problem.Problem
	File string
	Line int
}

// String has the form that editors and CI systems turn into a link.
func (p Problem) String() string {
	if p.File == "" {
		return p.Problem.String()
	}
	return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Problem)
}

// Problems collects the findings of several files.
type Problems []Problem

// HasError reports whether any problem stops the work.
func (l Problems) HasError() bool {
	return slices.ContainsFunc(l, func(p Problem) bool { return p.Severity == problem.Error })
}

// Err joins the errors, and is nil if there are none.
func (l Problems) Err() error {
	var errs []error
	for _, p := range l {
		if p.Severity == problem.Error {
			errs = append(errs, errors.New(p.String()))
		}
	}
	return errors.Join(errs...)
}

// Sorted returns the problems by severity, then by place, without repeats.
func (l Problems) Sorted() Problems {
	order := func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line),
			a.Path.Compare(b.Path), cmp.Compare(a.Summary, b.Summary), cmp.Compare(a.Detail, b.Detail))
	}
	sorted := slices.SortedFunc(slices.Values(l), order)
	return slices.CompactFunc(sorted, func(a, b Problem) bool { return order(a, b) == 0 })
}

func (d *document) errorf(line int, summary, format string, args ...any) Problem {
	return d.place(line, problem.Problem{Summary: summary, Detail: fmt.Sprintf(format, args...)})
}

func (d *document) place(line int, p problem.Problem) Problem {
	return Problem{p, d.file.name, d.linesBefore + max(line, 1)}
}
