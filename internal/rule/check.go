package rule

import (
	"cmp"
	"time"
)

// The defaults of a check.
const (
	DefaultCheckInterval = 30 * time.Second
	DefaultCheckPasses   = 3
)

// Check is a reading from an endpoint of the agent's, which a wave can ask for. It has Prometheus or HTTP.
type Check struct {
	Meta
	// Endpoint is a name from the agent's file of endpoints, so that no rule can choose an address.
	Endpoint   string           `json:"endpoint"`
	Prometheus *PrometheusCheck `json:"prometheus,omitempty"`
	HTTP       *HTTPCheck       `json:"http,omitempty"`
	Interval   Duration         `json:"interval,omitempty"`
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

// Needed returns Passes or its default.
func (c *Check) Needed() int { return *cmp.Or(c.Passes, new(DefaultCheckPasses)) }
