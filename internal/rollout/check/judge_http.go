package check

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func judgeHTTP(check *rule.HTTPCheck, reply Reply) Reading {
	if reply.Status != check.Expected() {
		if cause := whyUnanswered(reply); cause != "" {
			return EndpointFailsf("the endpoint answers with status %d: %s", reply.Status, cause)
		}
		return Reading{Outcome: Bad, Text: fmt.Sprintf("the status is %d, not %d", reply.Status, check.Expected())}
	}
	if check.JQ == "" {
		return Reading{Outcome: Good, Text: fmt.Sprintf("the status is %d", reply.Status)}
	}
	return judgeJQ(check, reply.Body)
}

// proxyError matches a Proxy-Status header in which a gateway says that it has made the reply itself (RFC 9209).
var proxyError = regexp.MustCompile(`;\s*error=`)

// whyUnanswered says why a reply shows nothing of the Application: the request was turned away, or did not reach it.
// It is empty for any other reply, such as the 404, 500 or 503 by which a bad version shows.
func whyUnanswered(reply Reply) string {
	const noAnswer = "a gateway has had no answer from the server behind it"
	switch status := reply.Status; {
	case status == 401, status == 403, status == 407, status == 511:
		return "it refuses the agent; check the endpoint's credentials"
	case status == 429, status == 503 && reply.header("Retry-After") != "":
		return "it asks the agent to come back later"
	case status == 408, status == 421, status == 425, status == 499:
		return "the request has not got through"
	case status == 502, status == 504, status >= 520 && status <= 530, proxyError.MatchString(reply.header("Proxy-Status")):
		return noAnswer
	case status == 503 && isFromEnvoy(reply.Body):
		return noAnswer
	}
	return ""
}

// isFromEnvoy knows the bodies with which Envoy, and so Istio, sends a 503 where other gateways send a 502.
func isFromEnvoy(body []byte) bool {
	return bytes.HasPrefix(body, []byte("no healthy upstream")) || bytes.HasPrefix(body, []byte("upstream connect error"))
}

func judgeJQ(check *rule.HTTPCheck, text []byte) Reading {
	var body any
	if json.Unmarshal(text, &body) != nil {
		return Inconclusivef("the reply is not JSON, which jq needs")
	}
	program, err := check.CompileJQ()
	if err != nil {
		return Inconclusivef("the jq expression cannot be compiled")
	}
	reading := Inconclusivef("jq gives no result")
	for results := program.Run(body); ; {
		result, found := results.Next()
		if !found {
			return reading
		}
		switch result := result.(type) {
		case bool:
			if !result {
				reading = Reading{Outcome: Bad, Text: "jq gives false"}
			} else if reading.Outcome != Bad {
				reading = Reading{Outcome: Good, Text: "jq gives true"}
			}
		case error:
			return Inconclusivef("jq fails on the reply; try the expression on it by hand")
		default:
			return Inconclusivef("jq gives %s, not true or false", problem.TypeOf(result))
		}
	}
}
