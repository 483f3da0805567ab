package record

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
)

// The formats that this release writes, and the newest that it reads.
const (
	Version         = 3
	CommandsVersion = 1
)

// ErrNewer marks a text that a later release wrote. It must be left as it is.
var ErrNewer = errors.New("a newer release of argosync wrote it")

// Encode returns the stored form. A record that has not been migrated keeps its version.
func (r Record) Encode() string {
	r.Version = cmp.Or(r.Version, Version)
	return encode(r)
}

// Encode returns the stored form.
func (c Commands) Encode() string {
	c.Version = CommandsVersion
	return encode(c)
}

func encode(value any) string {
	text, _ := json.Marshal(value) // These types always encode.
	return string(text)
}

// Decode reads a Record or Commands. A Record keeps its Version, for package migrate.
func Decode[T Record | Commands](text string) (T, error) {
	var value, none T
	newest := CommandsVersion
	if _, isRecord := any(value).(Record); isRecord {
		newest = Version
	}
	if err := decode([]byte(text), newest, &value); err != nil {
		return none, err
	}
	return value, nil
}

func decode(text []byte, newest int, value any) error {
	var header struct{ Version int }
	switch err := json.Unmarshal(text, &header); {
	case err != nil:
		return fmt.Errorf("it is not valid JSON: %w", err)
	case header.Version > newest:
		return fmt.Errorf("%w, with version %d", ErrNewer, header.Version)
	case header.Version < 1:
		return errors.New("it has no version")
	}
	if err := json.Unmarshal(text, value); err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	return nil
}
