package endpoint

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"syscall"
)

// ownProgram is right even if the program's file has been replaced, or its folder is closed to this user.
func ownProgram() (string, error) { return "/proc/self/exe", nil }

// limitOwnProcess has the kernel end this process if it takes too much of a CPU or of memory.
func limitOwnProcess() error {
	return errors.Join(lowerLimit(syscall.RLIMIT_CPU, jqCPUSeconds), limitMemory())
}

func lowerLimit(resource int, to uint64) error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(resource, &limit); err != nil {
		return err
	}
	to = min(to, limit.Cur)
	return syscall.Setrlimit(resource, &syscall.Rlimit{Cur: to, Max: to})
}

const (
	// arenaBytes is how much address space Go reserves for its heap at a time.
	arenaBytes = jqMemoryMiB << 20
	// spareBytes is for the runtime's own tables and threads. It is too little for another arena.
	spareBytes = arenaBytes * 3 / 4
	blockBytes = 2 << 20
)

// padding is heap that is never touched, and so takes no memory.
var padding [][]byte

// limitMemory leaves this process one arena of heap, and makes it end with a fatal error if it needs more.
//
// Only a limit on address space holds against one huge allocation: Linux does not apply RLIMIT_DATA to a range that is
// already reserved. The heap begins at a random place in its first arena, so the rest of that is filled first.
// Otherwise the limit would differ from one run to the next.
func limitMemory() error {
	debug.SetGCPercent(-1)
	size, err := addressSpace()
	for before := size; err == nil && size < before+arenaBytes && len(padding) <= arenaBytes/blockBytes; {
		padding = append(padding, make([]byte, blockBytes))
		size, err = addressSpace()
	}
	if err != nil {
		return err
	}
	// The collector runs only as the arena fills up, which most programs never make it do.
	debug.SetMemoryLimit(int64(len(padding))*blockBytes + arenaBytes*3/4)
	return lowerLimit(syscall.RLIMIT_AS, size+spareBytes)
}

// addressSpace returns the number of bytes that this process has mapped or reserved.
func addressSpace() (uint64, error) {
	text, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0, err
	}
	var pages uint64
	_, err = fmt.Sscan(string(text), &pages)
	return pages * uint64(os.Getpagesize()), err
}
