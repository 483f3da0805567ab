package main

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
)

// maxGrowth is the goal for ten times the input.
const maxGrowth = 12

var benchmarkLine = regexp.MustCompile(`(?m)^Benchmark\w+/(\d+)\S*\s+\d+\s+([\d.]+) ns/op\s+(\d+) B/op`)

// measurePure runs the Go benchmarks of the pure packages.
func measurePure(ctx context.Context) error {
	for _, b := range []struct{ name, pkg, work, small, large string }{
		{"Compile", "internal/compile", "`compile`, 10,000 objects and edges", "1000", "10000"},
		{"Order", "internal/order", "`order`, 10,000 objects and edges", "1000", "10000"},
		{"Decide", "test/simulation", "One `decide` pass, 5,000 Applications", "500", "5000"},
	} {
		output, err := exec.CommandContext(ctx, "go", "test", "-run=^$", "-bench=^Benchmark"+b.name+"$", "-benchtime=2s",
			fmt.Sprint("-count=", repeats), "./"+b.pkg).CombinedOutput()
		if err != nil {
			return fmt.Errorf("%w\n%s", err, output)
		}
		times, bytes := map[string][]float64{}, map[string][]float64{}
		for _, match := range benchmarkLine.FindAllStringSubmatch(string(output), -1) {
			nanoseconds, _ := strconv.ParseFloat(match[2], 64) // The pattern admits only numbers.
			allocated, _ := strconv.ParseFloat(match[3], 64)
			times[match[1]], bytes[match[1]] = append(times[match[1]], nanoseconds), append(bytes[match[1]], allocated)
		}
		if len(times[b.small]) == 0 || len(times[b.large]) == 0 {
			return fmt.Errorf("the benchmark of %s has not run both sizes:\n%s", b.name, output)
		}
		inTime, inMemory := median(times[b.large])/median(times[b.small]), median(bytes[b.large])/median(bytes[b.small])
		row{
			work:     b.work,
			measured: fmt.Sprintf("%.1fx in time (%.0f ms), %.1fx in bytes allocated", inTime, median(times[b.large])/1e6, inMemory),
			baseline: fmt.Sprintf("a tenth of them (%.0f ms)", median(times[b.small])/1e6),
			goal:     fmt.Sprintf("%dx", maxGrowth), met: max(inTime, inMemory) <= maxGrowth,
		}.print()
	}
	return nil
}
