package endpoint

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
)

// gojq has no limit on memory, one call of a builtin can take gigabytes, and Go cannot recover from running out.
// So a reply that needs jq is judged by a second process of this program, which the kernel limits.
// It reads a jqJob from its standard input, writes a check.Reading, and ends.

const (
	// jqProcessName is the first argument of that process, by which it knows what it is for.
	jqProcessName = "argosync-jq"
	// jqTimeout is when the agent kills the process, however little of a CPU it has had.
	jqTimeout = 5 * time.Second
	// The kernel keeps these, also if the agent has died.
	jqCPUSeconds = 1
	jqMemoryMiB  = 64
)

// The exit codes of a jq process that gives no reading.
const (
	exitKilled    = -1
	exitCannotRun = 1
	// exitOutOfMemory is that of a fatal error in Go's runtime.
	exitOutOfMemory = 2
)

type jqJob struct {
	Request check.Request
	Reply   check.Reply
}

// jqTurn lets one process run at a time, since its memory counts against the limit of the agent's container.
var jqTurn = make(chan struct{}, 1)

// The process is taken over here and not in main, so that this works in every program that reads endpoints.
// That also spares it the initialization of most other packages.
func init() {
	if len(os.Args) == 1 && os.Args[0] == jqProcessName {
		os.Exit(runJQProcess())
	}
}

func runJQProcess() int {
	var job jqJob
	if json.NewDecoder(os.Stdin).Decode(&job) != nil || limitOwnProcess() != nil {
		return exitCannotRun
	}
	if json.NewEncoder(os.Stdout).Encode(job.Request.Judge(job.Reply)) != nil {
		return exitCannotRun
	}
	return 0
}

// judgeInJQProcess returns what request.Judge does, or an inconclusive reading if that takes too much time or memory.
func judgeInJQProcess(ctx context.Context, request check.Request, reply check.Reply) check.Reading {
	select {
	case jqTurn <- struct{}{}:
		defer func() { <-jqTurn }()
	case <-ctx.Done():
		return check.Inconclusivef("jq did not get its turn in time")
	}
	ctx, cancel := context.WithTimeout(ctx, jqTimeout)
	defer cancel()
	reading, err := askJQProcess(ctx, jqJob{request, reply})
	exit, hasExited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return reading
	case ctx.Err() != nil, hasExited && exit.ExitCode() == exitKilled:
		return check.Inconclusivef("jq did not finish in time; simplify the expression")
	case hasExited && exit.ExitCode() == exitOutOfMemory:
		return check.Inconclusivef("jq needs more than %d MiB; simplify the expression", jqMemoryMiB)
	}
	return check.Inconclusivef("the agent cannot run jq in a process of its own: %s", err)
}

func askJQProcess(ctx context.Context, job jqJob) (reading check.Reading, _ error) {
	program, err := ownProgram()
	if err != nil {
		return reading, err
	}
	input, err := json.Marshal(job)
	if err != nil {
		return reading, err
	}
	process := exec.CommandContext(ctx, program)
	process.Args, process.Stdin = []string{jqProcessName}, bytes.NewReader(input)
	// It gets none of the agent's secrets. In a build with cgo, each thread and each arena of malloc takes address space.
	process.Env = []string{"GOMAXPROCS=1", "GOTRACEBACK=none", "MALLOC_ARENA_MAX=1"}
	output, err := process.Output()
	if err != nil {
		return reading, err
	}
	err = json.Unmarshal(output, &reading)
	return reading, err
}
