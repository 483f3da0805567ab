package main

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// checkLoopbackOnly looks at every TCP and UDP socket that the processes hold, listening or connected.
func checkLoopbackOnly(t *testing.T, pids []int) {
	holders := map[string]int{}
	for _, pid := range pids {
		descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		for _, descriptor := range descriptors {
			target, _ := os.Readlink(descriptor)
			holders[target] = pid
		}
	}
	const listening = "0A"
	listeners := 0
	for _, table := range []string{"tcp", "tcp6", "udp", "udp6"} {
		for line := range strings.Lines(readProc(os.Getpid(), "net/"+table)) {
			fields := strings.Fields(line)
			pid, held := holders["socket:["+fields[9]+"]"]
			if !held {
				continue
			}
			local, remote := parseAddress(fields[1]), parseAddress(fields[2])
			if !local.IsLoopback() || !remote.IsLoopback() && !remote.IsUnspecified() {
				t.Errorf("%s has a %s socket from %s to %s", commandOf(pid), table, local, remote)
			}
			if fields[3] == listening {
				listeners++
			}
		}
	}
	if listeners < 12 {
		t.Errorf("saw %d listeners, want the sandbox's 12", listeners)
	}
}

// parseAddress reads ADDRESS:PORT, where the address is hexadecimal words in the machine's byte order.
func parseAddress(field string) netip.Addr {
	var raw []byte
	for digits, _, _ := strings.Cut(field, ":"); digits != ""; digits = digits[8:] {
		word, _ := strconv.ParseUint(digits[:8], 16, 32)
		raw = binary.NativeEndian.AppendUint32(raw, uint32(word))
	}
	address, _ := netip.AddrFromSlice(raw)
	return address.Unmap()
}

func childrenOf(parent int) []int {
	var children []int
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if got, alive := parentOf(pid); alive && got == parent {
				children = append(children, pid)
			}
		}
	}
	return children
}

// parentOf counts a zombie as dead, since a container may have no init to reap it.
func parentOf(pid int) (parent int, alive bool) {
	stat := readProc(pid, "stat")
	var state string
	_, err := fmt.Sscan(stat[strings.LastIndex(stat, ")")+1:], &state, &parent)
	return parent, err == nil && state != "Z"
}

func commandOf(pid int) string { return strings.ReplaceAll(readProc(pid, "cmdline"), "\x00", " ") }

func readProc(pid int, file string) string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	return string(data)
}
