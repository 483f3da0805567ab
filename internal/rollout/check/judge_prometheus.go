package check

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// prometheusReply is the envelope of Prometheus's HTTP API, with what other servers add to it.
type prometheusReply struct {
	Status    string
	ErrorType string
	Warnings  []string
	// IsPartial is set by VictoriaMetrics.
	IsPartial bool
	Data      struct {
		ResultType string
		Result     json.RawMessage
		// Warnings here are those of Thanos.
		Warnings []any
	}
}

// mayBePartial reports whether the server says in any way that the result may lack some of the data.
func (p prometheusReply) mayBePartial(reply Reply) bool {
	// An info is advice on the query's style. Any other warning may mean that a store did not answer.
	warns := slices.ContainsFunc(p.Warnings, func(warning string) bool { return !strings.HasPrefix(warning, "PromQL info") })
	return warns || p.IsPartial || len(p.Data.Warnings) > 0 || p.ErrorType != "" || reply.header("M3-Results-Limited") != ""
}

// sample is a time and a number in a string.
type sample [2]any

func judgePrometheus(check *rule.PrometheusCheck, reply Reply) Reading {
	var answer prometheusReply
	err := json.Unmarshal(reply.Body, &answer)
	switch {
	case answer.ErrorType == "bad_data":
		return Inconclusivef("Prometheus cannot parse the query; correct it")
	case reply.Status != 200:
		return EndpointFailsf("Prometheus answers with status %d", reply.Status)
	case err != nil || answer.Status != "success":
		return EndpointFailsf("the reply is not a result from Prometheus; check the endpoint's url")
	case answer.mayBePartial(reply):
		return Inconclusivef("Prometheus warns about the result, which may be partial")
	}
	samples, ok := answer.samples()
	if !ok {
		return Inconclusivef("the query gives neither an instant vector nor a scalar")
	}
	return judgeSamples(check, samples)
}

func (p prometheusReply) samples() (samples []sample, ok bool) {
	if p.Data.ResultType == "scalar" {
		var scalar sample
		err := json.Unmarshal(p.Data.Result, &scalar)
		return []sample{scalar}, err == nil
	}
	var vector []struct{ Value sample }
	err := json.Unmarshal(p.Data.Result, &vector)
	for _, series := range vector {
		samples = append(samples, series.Value)
	}
	return samples, err == nil && p.Data.ResultType == "vector"
}

// judgeSamples lets a bad value count beside a NaN, since no other series could make the reading good.
func judgeSamples(check *rule.PrometheusCheck, samples []sample) Reading {
	if len(samples) == 0 {
		return Inconclusivef("the query gives no data")
	}
	lowest, highest, allFinite := math.Inf(1), math.Inf(-1), true
	for _, s := range samples {
		text, _ := s[1].(string)
		if value, err := strconv.ParseFloat(text, 64); err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			allFinite = false
		} else {
			lowest, highest = min(lowest, value), max(highest, value)
		}
	}
	switch {
	case check.Max != nil && highest > *check.Max:
		return Reading{Outcome: Bad, Text: fmt.Sprintf("%g is above the max of %g", highest, *check.Max)}
	case check.Min != nil && lowest < *check.Min:
		return Reading{Outcome: Bad, Text: fmt.Sprintf("%g is below the min of %g", lowest, *check.Min)}
	case !allFinite:
		return Inconclusivef("the query gives NaN, Inf or another value that is not a number")
	case lowest == highest:
		return Reading{Outcome: Good, Text: fmt.Sprintf("%g is within the limits", lowest)}
	}
	return Reading{Outcome: Good, Text: fmt.Sprintf("%g to %g is within the limits", lowest, highest)}
}
