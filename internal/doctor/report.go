package doctor

import (
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// ReportVersion is the format of a Report as JSON.
const ReportVersion = 1

// Outcome is what a check has found.
type Outcome string

// The outcomes.
const (
	OK Outcome = "ok"
	// Warning works for now, or matters to no rule yet.
	Warning Outcome = "warning"
	// Fault keeps some rule from being obeyed.
	Fault Outcome = "fault"
	// NotChecked could not be seen from here.
	NotChecked Outcome = "notChecked"
)

// Result is one finding.
type Result struct {
	Check   string  `json:"check"`
	Outcome Outcome `json:"outcome"`
	Message string  `json:"message"`
	// Fix is empty only for OK. For NotChecked, it says how to have it checked.
	Fix string `json:"fix,omitempty"`
}

// Report has the results in the order of the checks.
type Report struct {
	Version int `json:"version"`
	// InPod is true if the checks had the agent's own settings, rights and network.
	InPod   bool     `json:"inPod"`
	Counts  Counts   `json:"counts"`
	Results []Result `json:"results"`
}

// Counts are of the results.
type Counts struct {
	OK         int `json:"ok"`
	Warnings   int `json:"warnings"`
	Faults     int `json:"faults"`
	NotChecked int `json:"notChecked"`
}

func (c Counts) String() string {
	return fmt.Sprintf("%s, %s, %d not checked, %d ok", problem.Count(c.Faults, "fault"), problem.Count(c.Warnings, "warning"), c.NotChecked, c.OK)
}

func reportOf(inPod bool, results []Result) Report {
	outcomes := map[Outcome]int{}
	for _, result := range results {
		outcomes[result.Outcome]++
	}
	counts := Counts{OK: outcomes[OK], Warnings: outcomes[Warning], Faults: outcomes[Fault], NotChecked: outcomes[NotChecked]}
	return Report{Version: ReportVersion, InPod: inPod, Counts: counts, Results: results}
}

func (o Outcome) saying(format string, args ...any) Result {
	return Result{Outcome: o, Message: fmt.Sprintf(format, args...)}
}

func (r Result) fixedBy(fix string) Result {
	r.Fix = fix
	return r
}

// faultIf is for what is only a warning while no rule depends on it.
func faultIf(matters bool) Outcome {
	if matters {
		return Fault
	}
	return Warning
}
