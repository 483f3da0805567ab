//go:build !linux

package endpoint

import "os"

func ownProgram() (string, error) { return os.Executable() }

// limitOwnProcess sets no limit. The agent's image is for Linux, and elsewhere only jqTimeout bounds the process.
func limitOwnProcess() error { return nil }
