package document

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v2"
)

// YAML encodes the document with sorted keys.
func (d Document) YAML() string {
	e := encoding{whole: d}
	text, _ := yaml.Marshal(e.ordered(d)) // Decoded JSON always encodes.
	if e.standIn == "" {
		return string(text)
	}
	return strings.ReplaceAll(string(text), e.standIn, `"<<"`)
}

type encoding struct {
	whole Document
	// standIn takes the place of the key <<, which the encoder would leave unquoted and so turn into a merge.
	standIn string
}

// ordered sorts keys by their bytes. The encoder's own "natural" order is not a total one, so
// its output could vary from run to run.
func (e *encoding) ordered(value any) any {
	switch typed := value.(type) {
	case Document:
		return e.ordered(map[string]any(typed))
	case map[string]any:
		object := make(yaml.MapSlice, 0, len(typed))
		for _, key := range slices.Sorted(maps.Keys(typed)) {
			object = append(object, yaml.MapItem{Key: e.key(key), Value: e.ordered(typed[key])})
		}
		return object
	case []any:
		list := make([]any, len(typed))
		for i, item := range typed {
			list[i] = e.ordered(item)
		}
		return list
	}
	return value
}

func (e *encoding) key(key string) string {
	if key != "<<" {
		return key
	}
	if e.standIn == "" {
		e.standIn = "key" + Digest(e.whole) // No document holds its own digest.
	}
	return e.standIn
}
