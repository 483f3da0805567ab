// Package problem describes what is wrong with a user's input: where, why, and how to fix it.
// A problem carries an attribute path; the caller turns that into an HCL attribute or a YAML line.
//
// It is pure, and imports no package of argosync's.
package problem

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Severity says whether a problem stops the work.
type Severity int

// The severities, worst first.
const (
	Error Severity = iota
	Warning
)

func (s Severity) String() string {
	if s == Warning {
		return "Warning"
	}
	return "Error"
}

// Problem is one finding. Summary is short and constant; Detail gives the cause and the fix.
type Problem struct {
	Severity Severity
	Path     Path
	Summary  string
	Detail   string
}

func (p Problem) String() string {
	if len(p.Path) == 0 {
		return fmt.Sprintf("%s: %s. %s", p.Severity, p.Summary, p.Detail)
	}
	return fmt.Sprintf("%s: %s: %s. %s", p.Severity, p.Path, p.Summary, p.Detail)
}

// List collects problems, so that the user sees all of them at once.
type List []Problem

// Errorf adds an error.
func (l *List) Errorf(at Path, summary, format string, args ...any) {
	*l = append(*l, Problem{Error, at, summary, printable(fmt.Sprintf(format, args...))})
}

// Warnf adds a warning.
func (l *List) Warnf(at Path, summary, format string, args ...any) {
	*l = append(*l, Problem{Warning, at, summary, printable(fmt.Sprintf(format, args...))})
}

// Nest adds problems whose paths are relative to parent.
func (l *List) Nest(parent Path, nested List) {
	for _, p := range nested {
		p.Path = slices.Concat(parent, p.Path)
		*l = append(*l, p)
	}
}

// HasError reports whether any problem stops the work.
func (l List) HasError() bool {
	return slices.ContainsFunc(l, func(p Problem) bool { return p.Severity == Error })
}

// Err joins the errors, and is nil if there are none.
func (l List) Err() error {
	var errs []error
	for _, p := range l {
		if p.Severity == Error {
			errs = append(errs, errors.New(p.String()))
		}
	}
	return errors.Join(errs...)
}

// Sorted returns the problems by severity, then by place, without repeats.
func (l List) Sorted() List {
	order := func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), a.Path.Compare(b.Path),
			cmp.Compare(a.Summary, b.Summary), cmp.Compare(a.Detail, b.Detail))
	}
	sorted := slices.SortedFunc(slices.Values(l), order)
	return slices.CompactFunc(sorted, func(a, b Problem) bool { return order(a, b) == 0 })
}

// Failure returns a list of one error.
func Failure(at Path, summary, format string, args ...any) List {
	var problems List
	problems.Errorf(at, summary, format, args...)
	return problems
}

// Errors leaves out the warnings.
func (l List) Errors() List {
	return slices.DeleteFunc(slices.Clone(l), func(p Problem) bool { return p.Severity != Error })
}
