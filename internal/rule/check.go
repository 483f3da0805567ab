package rule

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/itchyny/gojq"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// The defaults of a check.
const (
	DefaultCheckInterval = 30 * time.Second
	DefaultCheckPasses   = 3
	DefaultCheckStatus   = 200
	// DefaultPrometheusDelay lets the samples of a new version be scraped and recorded, and fill most of a range of [5m].
	DefaultPrometheusDelay = 5 * time.Minute
)

// minCheckInterval spares the endpoint, which is asked once for each Application.
const minCheckInterval = time.Second

// Check is a reading from an endpoint of the agent's, which a wave can ask for. It has Prometheus or HTTP.
type Check struct {
	Meta
	// Endpoint is a name from the agent's file of endpoints, so that no rule can choose an address.
	Endpoint   string           `json:"endpoint"`
	Prometheus *PrometheusCheck `json:"prometheus,omitempty"`
	HTTP       *HTTPCheck       `json:"http,omitempty"`
	// Delay is how long after Healthy the first reading is taken, and Interval how long after each the next.
	Delay    Duration `json:"delay,omitempty"`
	Interval Duration `json:"interval,omitempty"`
	// Passes is how many good readings are needed, and MaxFailures how many bad ones are tolerated.
	Passes      *int `json:"passes,omitempty"`
	MaxFailures int  `json:"maxFailures,omitempty"`
}

// PrometheusCheck is good if every value of an instant query is within its limits.
type PrometheusCheck struct {
	Query string   `json:"query"`
	Min   *float64 `json:"min,omitempty"`
	Max   *float64 `json:"max,omitempty"`
}

// HTTPCheck is good if a GET has the status, and JQ is true of its body.
type HTTPCheck struct {
	Path   string `json:"path"`
	Status int    `json:"status,omitempty"`
	JQ     string `json:"jq,omitempty"`
}

// Every returns Interval or its default.
func (c *Check) Every() time.Duration { return cmp.Or(c.Interval.Value(), DefaultCheckInterval) }

// FirstAfter returns Delay or its default. By default, no reading is taken before one interval has passed.
func (c *Check) FirstAfter() time.Duration {
	switch {
	case c.Delay != "":
		return c.Delay.Value()
	case c.Prometheus != nil:
		return max(DefaultPrometheusDelay, c.Every())
	}
	return c.Every()
}

// Needed returns Passes or its default.
func (c *Check) Needed() int { return *cmp.Or(c.Passes, new(DefaultCheckPasses)) }

// Kind implements Rule.
func (*Check) Kind() Kind { return KindCheck }

// Template parses the query or the path.
func (c *Check) Template() (Template, error) {
	switch {
	case c.Prometheus != nil:
		return ParseQuery(c.Prometheus.Query)
	case c.HTTP != nil:
		return ParsePath(c.HTTP.Path)
	}
	return nil, errors.New("the check has neither prometheus nor http")
}

// Labels returns the keys of the labels that a valid check names.
func (c *Check) Labels() []string {
	template, _ := c.Template()
	return template.Labels()
}

// Expected returns Status or its default.
func (h *HTTPCheck) Expected() int { return cmp.Or(h.Status, DefaultCheckStatus) }

// CompileJQ returns the program of JQ.
func (h *HTTPCheck) CompileJQ() (*gojq.Code, error) { return compileProgram(h.JQ) }

// maxProgramBytes bounds the time and the memory of compiling, which plan and the agent do in their own process.
const maxProgramBytes = 4 << 10

// compileProgram runs none of a jq program. It gives it no loader, so it can read no environment variable, file or other input.
func compileProgram(text string) (*gojq.Code, error) {
	if len(text) > maxProgramBytes {
		return nil, fmt.Errorf("it is longer than %d KiB", maxProgramBytes>>10)
	}
	query, err := gojq.Parse(text)
	if err != nil {
		return nil, err
	}
	return gojq.Compile(query)
}

// IsEndpointName reports whether an endpoint can have the name.
func IsEndpointName(name string) bool {
	return name != "" && len(validation.IsValidLabelValue(name)) == 0
}

func (c *Check) validate(problems *problem.List) {
	if !IsEndpointName(c.Endpoint) { // It is not quoted, since a URL may have a password.
		problems.Errorf(problem.At("endpoint"), "Invalid endpoint",
			"A check names an endpoint, and never has a URL. Write a name from the agent's --endpoints file, such as \"metrics\".")
	}
	switch {
	case c.Prometheus != nil && c.HTTP != nil:
		problems.Errorf(problem.At("http"), "Two kinds of check", "A check has prometheus or http, and this one has both. Make it two checks.")
	case c.Prometheus != nil:
		c.Prometheus.validateAt(problems, problem.At("prometheus"))
	case c.HTTP != nil:
		c.HTTP.validateAt(problems, problem.At("http"))
	default:
		problems.Errorf(problem.At("prometheus"), "Nothing to check", "This check would read nothing. Set prometheus or http.")
	}
	if delay, err := time.ParseDuration(string(c.Delay)); c.Delay != "" && (err != nil || delay < 0) {
		problems.Errorf(problem.At("delay"), "Invalid delay", "%q is not a duration of zero or more. Write one such as \"0s\", \"90s\" or \"10m\".", c.Delay)
	}
	c.Interval.validateAt(problems, problem.At("interval"))
	if interval := c.Interval.Value(); interval > 0 && interval < minCheckInterval {
		problems.Errorf(problem.At("interval"), "Interval is too short", "%q would flood the endpoint. Write \"1s\" or more.", c.Interval)
	}
	if c.Needed() < 1 {
		problems.Errorf(problem.At("passes"), "Invalid passes", "With %d, a wave would pass without a reading. Write 1 or more.", c.Needed())
	}
	if c.MaxFailures < 0 {
		problems.Errorf(problem.At("max_failures"), "Negative max_failures", "%d is not a number of readings. Write 0 to fail at the first bad one.", c.MaxFailures)
	}
}

func (p *PrometheusCheck) validateAt(problems *problem.List, at problem.Path) {
	if strings.TrimSpace(p.Query) == "" {
		problems.Errorf(at.Key("query"), "Missing query", "Write a PromQL query that gives a number, or one for each series.")
	} else if _, err := ParseQuery(p.Query); err != nil {
		problems.Errorf(at.Key("query"), "Invalid query", "The query cannot be used: %s.", err)
	}
	if p.Min == nil && p.Max == nil {
		problems.Errorf(at.Key("max"), "Missing limit", "Any value would pass. Set min, max or both.")
	} else if p.Min != nil && p.Max != nil && *p.Min > *p.Max {
		problems.Errorf(at.Key("min"), "Limits are crossed", "No value is at least %g and at most %g. Correct min or max.", *p.Min, *p.Max)
	}
}

func (h *HTTPCheck) validateAt(problems *problem.List, at problem.Path) {
	if _, err := ParsePath(h.Path); err != nil {
		problems.Errorf(at.Key("path"), "Invalid path", "The path cannot be used: %s.", err)
	}
	if family := h.Expected() / 100; family != 2 && family != 4 && family != 5 {
		problems.Errorf(at.Key("status"), "Invalid status", "%d is not the status of a final answer, and a redirect never passes. Write one such as 200 or 204.", h.Status)
	}
	if h.JQ == "" {
		return
	}
	if strings.Contains(h.JQ, "{{") {
		problems.Errorf(at.Key("jq"), "Placeholder in jq", "Placeholders are not filled in here. Move it to the path.")
	} else if _, err := h.CompileJQ(); err != nil {
		problems.Errorf(at.Key("jq"), "Invalid jq", "The expression cannot be compiled: %s. Write one that gives true or false, such as \".ok\".", err)
	}
}
