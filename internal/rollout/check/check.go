// Package check turns a check into a request for one Application, and the reply into a reading.
//
// It is pure, and may import rule, manifest and problem.
package check

import "github.com/argosync/terraform-provider-argosync/internal/rule"

// Request is one check of one Application.
type Request struct {
	Check   *rule.Check
	Subject Subject
}

// Subject has what a check's templates can name. Namespace and Cluster are those of the destination.
type Subject struct {
	Name, Namespace, Cluster string
	Labels                   map[string]string
}

// Outcome says what a reading shows.
type Outcome string

// The outcomes.
const (
	Good Outcome = "Good"
	Bad  Outcome = "Bad"
	// Inconclusive shows nothing, as with no data or an error. It neither passes nor fails.
	Inconclusive Outcome = "Inconclusive"
)

// Reading is the result of one request.
type Reading struct {
	Outcome Outcome `json:"outcome"`
	// Text is one short line for a status, such as "0.3 is above the max of 0.01".
	Text string `json:"text"`
	// OfEndpoint is true if it is inconclusive for the endpoint's fault, and not for the check's.
	OfEndpoint bool `json:"ofEndpoint,omitempty"`
}
