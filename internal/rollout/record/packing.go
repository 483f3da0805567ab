package record

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
)

const maxExpandedBytes = 16 << 20

// ErrTooLarge marks a value that Pack cannot fit.
var ErrTooLarge = errors.New("it is too large")

// A compressor takes over a megabyte, and a ledger is written in most passes of a rollout.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// Pack returns a value as gzipped JSON of at most so many bytes.
func Pack(value any, limit int) ([]byte, error) {
	text, err := json.Marshal(value)
	var stored bytes.Buffer
	compressor := compressors.Get().(*gzip.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(&stored)
	_, writeErr := compressor.Write(text)
	if err = errors.Join(err, writeErr, compressor.Close()); err != nil {
		return nil, err
	}
	if stored.Len() > limit || len(text) > maxExpandedBytes {
		return nil, fmt.Errorf("%w for %d KiB: divide the set", ErrTooLarge, limit>>10)
	}
	return stored.Bytes(), nil
}

// Unpack reads what Pack has stored of a value with a version, up to the newest. The error is ErrNewer for a later one.
func Unpack(stored []byte, newest int, value any) error {
	expander, err := gzip.NewReader(bytes.NewReader(stored))
	if err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	text, err := io.ReadAll(io.LimitReader(expander, maxExpandedBytes))
	if err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	return decode(text, newest, value)
}
