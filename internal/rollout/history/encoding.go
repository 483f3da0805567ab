package history

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Version is the format that this release writes, and the newest that it reads.
const Version = 1

const maxExpandedBytes = 16 << 20

// Encode returns the stored form, which is gzipped JSON. It first drops from the history what does not fit MaxBytes.
func (h *History) Encode() ([]byte, error) {
	h.Version = Version
	for {
		text, err := json.Marshal(h)
		var stored bytes.Buffer
		compressor := gzip.NewWriter(&stored)
		_, writeErr := compressor.Write(text)
		if err = errors.Join(err, writeErr, compressor.Close()); err != nil {
			return nil, err
		}
		if stored.Len() <= MaxBytes && len(text) <= maxExpandedBytes {
			return stored.Bytes(), nil
		}
		if !h.shrink() {
			return nil, fmt.Errorf("the open rollouts alone take more than %d KiB: divide the set", MaxBytes>>10)
		}
	}
}

// Decode reads the stored form. The error is record.ErrNewer for one that must be left as it is.
func Decode(stored []byte) (*History, error) {
	expander, err := gzip.NewReader(bytes.NewReader(stored))
	if err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	text, err := io.ReadAll(io.LimitReader(expander, maxExpandedBytes))
	var h History
	if err = errors.Join(err, json.Unmarshal(text, &h)); err != nil {
		var header struct{ Version int }
		_ = json.Unmarshal(text, &header) // It stays 0 unless only a field is of another type.
		h.Version = header.Version
	}
	isBroken := func(r *Rollout) bool { return r == nil || len(r.Stages) > len(h.Applications) }
	switch {
	case h.Version > Version:
		return nil, fmt.Errorf("%w, with version %d", record.ErrNewer, h.Version)
	case err != nil:
		return nil, fmt.Errorf("it is damaged: %w", err)
	case h.Version < 1:
		return nil, errors.New("it has no version")
	case slices.ContainsFunc(h.Rollouts, isBroken):
		return nil, errors.New("it is damaged: a rollout has Applications that are not listed")
	}
	h.readKeyless()
	return &h, nil
}
