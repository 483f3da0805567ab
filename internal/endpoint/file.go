// Package endpoint takes the readings of checks. Its addresses come only from the agent's file of
// endpoints, so that whoever edits a rule cannot make the agent call another.
//
// It may import rollout/check, rule, manifest and problem.
package endpoint

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"slices"
	"sync"
)

// File is the file of endpoints, which is read again at each use. One that does not exist has no endpoints.
// It is safe for concurrent use.
type File struct {
	path string

	mu sync.Mutex
	// text is what endpoints and err were parsed from.
	text       string
	endpoints  map[string]endpoint
	err        error
	transports map[string]transport
}

// transport is kept for its connections, until the endpoint's CA changes.
type transport struct {
	*http.Transport
	ca string
}

// NewFile reads nothing yet. The path may be empty.
func NewFile(path string) *File { return &File{path: path, transports: map[string]transport{}} }

// Names returns those of the endpoints, in order. The list is nil only with an error.
func (f *File) Names() ([]string, error) {
	endpoints, err := f.load()
	if err != nil {
		return nil, err
	}
	return append([]string{}, slices.Sorted(maps.Keys(endpoints))...), nil
}

func (f *File) load() (map[string]endpoint, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	data, err := os.ReadFile(f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the endpoints: %w", err)
	}
	if string(data) != f.text {
		f.text = string(data)
		f.endpoints, f.err = parse(f.path, data)
	}
	return f.endpoints, f.err
}
