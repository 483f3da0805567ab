package document

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	k8sjson "k8s.io/apimachinery/pkg/util/json"
)

// Plain returns a deep copy of value, made only of the types that a Document holds.
// The value must be one that encoding/json can encode.
func Plain(value any) any {
	switch typed := value.(type) {
	case nil, bool, string, int64, float64:
		return value
	case Document:
		return Plain(map[string]any(typed))
	case map[string]any:
		if typed == nil {
			return nil
		}
		object := make(map[string]any, len(typed))
		for key, item := range typed {
			object[key] = Plain(item)
		}
		return object
	case []any:
		list := make([]any, len(typed))
		for i, item := range typed {
			list[i] = Plain(item)
		}
		return list
	}
	var plain any
	text, _ := json.Marshal(value)
	_ = k8sjson.Unmarshal(text, &plain)
	return plain
}

// Equal reports whether two values are the same JSON, whichever Go types hold their numbers.
func Equal(a, b any) bool {
	left, _ := json.Marshal(a)
	right, _ := json.Marshal(b)
	return bytes.Equal(left, right)
}

// Digest returns a short fingerprint of the values' JSON.
func Digest(values ...any) string {
	text, _ := json.Marshal(values)
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:10])
}
