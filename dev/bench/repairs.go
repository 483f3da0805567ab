package main

import (
	"fmt"
	"slices"
	"time"
)

// What the parts fleet and drift share in timing repairs.

const (
	editsPerRow   = 5
	repairPoll    = 50 * time.Millisecond
	maxRepairTime = 10 * time.Second
)

// spread picks the Applications to edit, at even steps. Another offset gives others.
func spread(names []string, offset int) []string {
	picked := make([]string, editsPerRow)
	for i := range picked {
		picked[i] = names[i*len(names)/editsPerRow+offset]
	}
	return picked
}

func printRepairs(work string, times []time.Duration) {
	worst := slices.Max(times)
	row{
		work: work, measured: fmt.Sprintf("%s at worst, %s median, of %d", seconds(worst), seconds(median(times)), len(times)),
		goal: fmt.Sprintf("%.0f s", maxRepairTime.Seconds()), met: worst <= maxRepairTime,
	}.print()
}
