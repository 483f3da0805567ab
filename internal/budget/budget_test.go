package budget_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/measure"
	"github.com/argosync/terraform-provider-argosync/internal/budget"
)

const mib = 1 << 20

func run(ctx context.Context, pool *budget.Pool, owner string, do func(*budget.Share)) error {
	_, err := pool.Run(ctx, budget.Work{Owner: owner, Timeout: time.Hour, Do: func(ctx context.Context) { do(budget.From(ctx)) }})
	return err
}

func TestARefusalLastsAndNamesTheCauseAndTheFix(t *testing.T) {
	err := run(t.Context(), budget.NewPool(8*mib), "web", func(share *budget.Share) {
		giveBack := share.Mark()
		for range 3 {
			if err := errors.Join(share.Borrow("a.yaml", 4*mib), share.Take("b.yaml", 4*mib)); err != nil {
				t.Errorf("what was borrowed or given back still counts: %v", err)
			}
			giveBack()
		}
		_ = share.Take("values.yaml", 5*mib)
		giveBack()
		if share.Take("c.yaml", 1) == nil {
			t.Error("the work goes on after a refusal")
		}
	})
	const want = "values.yaml is too large to read within 8 MiB; make it smaller, or raise the agent's memory limit"
	if !errors.Is(err, budget.ErrTooLarge) || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestAllWorkEndsWithinThePool(t *testing.T) {
	const share, workers = 16 * mib, 12
	pool := budget.NewPool(share)
	var inUse atomic.Int64
	var all sync.WaitGroup
	for worker := range workers {
		all.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(worker)))
			for range 200 {
				need, taken := random.IntN(share/mib+1), 0
				err := run(t.Context(), pool, fmt.Sprint(worker%3), func(s *budget.Share) {
					for taken = 0; taken < need && s.Take("it", mib) == nil; taken++ {
						if total := inUse.Add(mib); total > share+share/8+workers*mib {
							t.Errorf("%d MiB are in use", total/mib)
						}
						runtime.Gosched()
					}
					inUse.Add(-int64(taken) * mib)
				})
				if err != nil || taken != need {
					t.Errorf("work has ended with %d of %d MiB: %v", taken, need, err)
				}
			}
		})
	}
	all.Wait()
}

func TestOneOwnerLeavesRoomForOthers(t *testing.T) {
	pool := budget.NewPool(64 * mib)
	_ = run(t.Context(), pool, "greedy", func(share *budget.Share) {
		_ = share.Take("it", 64*mib)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if err := run(ctx, pool, "greedy", func(s *budget.Share) { _ = s.Take("it", 8*mib); cancel() }); !errors.Is(err, context.Canceled) {
			t.Errorf("the same owner has not had to wait: %v", err)
		}
		if err := run(t.Context(), pool, "other", func(s *budget.Share) { _ = s.Take("it", 8*mib) }); err != nil {
			t.Error(err)
		}
	})
}

func TestTheEstimateOfJSONCoversWhatDecodingKeeps(t *testing.T) {
	for _, item := range []string{`{"a":0}`, `{"a":{"b":{"c":{}}}}`, `[[1]]`, `0.5`, `"text"`, `{"a":1,"b":2,"c":3,"d":4,"e":5,"f":6,"g":7,"h":8,"i":9}`} {
		text := "[" + strings.Repeat(item+",", 20000) + "0]"
		var before, after runtime.MemStats
		var decoded any
		runtime.GC()
		runtime.ReadMemStats(&before)
		if err := json.Unmarshal([]byte(text), &decoded); err != nil {
			t.Fatal(err)
		}
		runtime.GC()
		runtime.ReadMemStats(&after)
		runtime.KeepAlive(decoded)
		if kept, estimate := int(after.HeapAlloc)-int(before.HeapAlloc), budget.MeasureJSON(text).Bytes; kept > estimate {
			t.Errorf("a list of %s keeps %d bytes, and the estimate is %d", item, kept, estimate)
		}
	}
	if shape := budget.MeasureJSON(`{"a":"{[,\"{","b":[1,2]}`); shape.Values != 4 || shape.Depth != 2 {
		t.Errorf("the signs in a string count: %+v", shape)
	}
}

func TestYAMLIsMeasuredWithItsAliasesWrittenOut(t *testing.T) {
	laughs, merges := "a0: &a0 [x]\n", "a0: &a0 {k: v}\n"
	for i := range 40 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		merges += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	longText := "a: &a " + strings.Repeat("x", 40000) + "\nb: [" + strings.Repeat("*a,", 10000) + "]\n"
	for name, c := range map[string]struct{ text, refusal string }{
		"ordinary values":           {"base: &base {a: 1}\n" + strings.Repeat("---\nkey: {<<: *base, b: [1, 2]} # why\n", 2000), ""},
		"a long block of text":      {"dashboard: |\n" + strings.Repeat("  {\"a\": [1, 2], \"b\": \"a few more words\"},\n", 10000), ""},
		"aliases of aliases":        {laughs, "within 128 MiB"},
		"merges of merges":          {merges, "within 128 MiB"},
		"aliases of a long text":    {longText, "within 128 MiB"},
		"those in a later document": {"a: 1\n---\n" + longText, "within 128 MiB"},
		"those before an error":     {longText + "--- @", "not valid YAML"},
		"an alias of itself":        {"a: &a [*a]", "200 levels"},
		"deep nesting":              {strings.Repeat("[", 5000) + strings.Repeat("]", 5000), "200 levels"},
		"many values":               {"{" + strings.Repeat("a,", 2*mib) + "}", "within 128 MiB"},
		"many documents":            {strings.Repeat("---\n", mib), "within 128 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			measure.AllocatesAtMost(t, 32*mib, func() {
				err := budget.NewShare(t.Context(), budget.DefaultShare).BorrowYAML("values.yaml", []byte(c.text))
				if (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
					t.Errorf("got %v, want %q", err, c.refusal)
				}
			})
		})
	}
}

func TestReadAllReturnsAllOrAnError(t *testing.T) {
	text := strings.Repeat("0123456789", 300000)
	var unbounded *budget.Share
	if got, err := unbounded.ReadAll("it", iotest.HalfReader(strings.NewReader(text))); string(got) != text || err != nil {
		t.Errorf("read %d bytes: %v", len(got), err)
	}
	if got, err := unbounded.ReadAll("it", io.MultiReader(strings.NewReader(text), iotest.ErrReader(io.ErrUnexpectedEOF))); got != nil || err == nil {
		t.Errorf("a cut reply gives %d bytes and %v", len(got), err)
	}
	if got, err := budget.NewShare(t.Context(), 4*mib).ReadAll("it", strings.NewReader(text)); got != nil || !errors.Is(err, budget.ErrTooLarge) {
		t.Errorf("a long reply gives %d bytes and %v", len(got), err)
	}
}
