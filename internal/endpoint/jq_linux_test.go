package endpoint_test

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// hugePrograms each need more memory than a jq process has.
var hugePrograms = []string{
	`"a" * 2000000000 != ""`,
	`"a" * 100000000 != ""`,
	`reduce range(40) as $i ("a"; . + .) != ""`,
	`[range(1e9)] != []`,
	`[limit(1e9; repeat(1))] != []`,
	`def f: [f]; f != []`,
	`def f: 1 + f; f > 0`,
	`"a" * 20000000 | explode | implode != ""`,
	`reduce range(40) as $i (1; [., .]) | tojson != ""`,
	`reduce range(40) as $i ([1]; [., .]) | flatten != []`,
	`"[" + "{}," * 5000000 + "{}]" | fromjson != []`,
	`"a" * 5000000 | [match(""; "g")] != []`,
	`"a" | test("(a{1000})" * 3000) | not`,
	`"a" * 1000000 | . as $a | split("") | join($a) != ""`,
	`null | setpath([500000000]; 1) != []`,
	`null | .[100000000] = 1 | true`,
}

// The peaks are those of a new process, since a peak cannot be reset and other tests start whole servers.
func TestHugeValuesStayWithinTheMemoryLimit(t *testing.T) {
	const measuring = "ARGOSYNC_TEST_MEASURING"
	if os.Getenv(measuring) == "" {
		self := exec.CommandContext(t.Context(), os.Args[0], "-test.short", "-test.v", "-test.run=^"+t.Name()+"$")
		self.Env = append(os.Environ(), measuring+"=1")
		output, err := self.CombinedOutput()
		if t.Logf("%s", output); err != nil || !strings.Contains(string(output), "--- PASS") {
			t.Fatal(err)
		}
		return
	}

	file := fileFor(t, serve(t, answer(200, "{}")))
	var all sync.WaitGroup
	for _, program := range hugePrograms {
		all.Go(func() {
			reading := file.Read(t.Context(), requestOf(get("/", program), "a"))
			t.Logf("%s: %s", program, reading.Text)
			if !strings.HasSuffix(reading.Text, "simplify the expression") {
				t.Errorf("%s is not stopped by a limit", program)
			}
			expect(t, reading, "Inconclusive")
		})
	}
	all.Wait()
	for name, who := range map[string]int{"the reader": syscall.RUSAGE_SELF, "any jq process": syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		err := syscall.Getrusage(who, &usage)
		t.Logf("the peak of %s is %d MiB", name, usage.Maxrss>>10)
		if err != nil || usage.Maxrss>>10 > 100 {
			t.Errorf("that is over 100 MiB: %v", err)
		}
	}
}

func TestLargestReplyFitsTheMemoryLimit(t *testing.T) {
	const item = `{"name": "web-0", "ready": true, "restarts": 0, "labels": {"app": "web"}}`
	file := fileFor(t, serve(t, answer(200, "["+strings.Repeat(item+",", 14000)+item+"]")))
	for range 5 { // The heap begins at another place each time.
		expect(t, file.Read(t.Context(), requestOf(get("/", "length > 14000 and last.ready"), "a")), "Good")
	}
}
