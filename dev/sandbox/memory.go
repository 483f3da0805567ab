package sandbox

import (
	"fmt"
	"os"
	"strings"
)

// PeakMemory returns the most bytes that the running agent has ever had resident. It needs Linux.
func (a *Agent) PeakMemory() (int, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", a.process.pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib int
	if _, err := fmt.Sscan(rest, &kib); err != nil {
		return 0, fmt.Errorf("read the agent's peak memory: %w", err)
	}
	return kib << 10, nil
}
