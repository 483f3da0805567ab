package check

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func judgeHTTP(ctx context.Context, check *rule.HTTPCheck, reply Reply) Reading {
	if reply.Status != check.Expected() {
		return Reading{Bad, fmt.Sprintf("the status is %d, not %d", reply.Status, check.Expected())}
	}
	if check.JQ == "" {
		return Reading{Good, fmt.Sprintf("the status is %d", reply.Status)}
	}
	var body any
	if json.Unmarshal(reply.Body, &body) != nil {
		return Inconclusivef("the reply is not JSON, which jq needs")
	}
	program, err := check.CompileJQ()
	if err != nil {
		return Inconclusivef("the jq expression cannot be compiled")
	}
	reading := Inconclusivef("jq gives no result")
	for results := program.RunWithContext(ctx, body); ; {
		result, found := results.Next()
		if !found {
			return reading
		}
		switch result := result.(type) {
		case bool:
			if !result {
				reading = Reading{Bad, "jq gives false"}
			} else if reading.Outcome != Bad {
				reading = Reading{Good, "jq gives true"}
			}
		case error:
			if ctx.Err() != nil {
				return Inconclusivef("jq did not finish in time")
			}
			return Inconclusivef("jq fails on the reply; try the expression on it by hand")
		default:
			return Inconclusivef("jq gives %s, not true or false", problem.TypeOf(result))
		}
	}
}
