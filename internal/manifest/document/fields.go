package document

import (
	_ "embed"
	"encoding/json"
	"strings"
	"sync"
)

//go:generate env GOTOOLCHAIN=go1.27.3 go -C ../../../tools/argocd-3.6 run ./fields ../../internal/manifest/document/fields.json

// NewestKnownArgoCD is the release whose fields the embedded table lists.
const NewestKnownArgoCD = "3.6"

//go:embed fields.json
var fieldsJSON []byte

// fieldType is a type in Go's notation: "string", "*bool", "[]ApplicationSource", "any".
// The empty type stands for a field that the table does not list.
type fieldType string

var structs = sync.OnceValue(func() map[fieldType]map[string]fieldType {
	table := map[fieldType]map[string]fieldType{}
	_ = json.Unmarshal(fieldsJSON, &table) // Generated, and read by every test.
	table["ObjectMeta"] = map[string]fieldType{
		"name": "string", "namespace": "string", "finalizers": "[]string", "ownerReferences": "any",
		"labels": "map[string]string", "annotations": "map[string]string",
	}
	for _, kind := range []fieldType{KindApplicationSet, KindApplication} {
		table[kind] = map[string]fieldType{"apiVersion": "string", "kind": "string", "metadata": "ObjectMeta", "spec": kind + "Spec"}
	}
	table[KindApplication]["operation"] = "any"
	// These became pointers in 3.x, yet false still means the same as unset.
	for _, key := range []string{"prune", "selfHeal", "allowEmpty"} {
		table["SyncPolicyAutomated"][key] = "bool"
	}
	return table
})

func (t fieldType) isPointer() bool { return strings.HasPrefix(string(t), "*") }

func (t fieldType) base() fieldType { return fieldType(strings.TrimPrefix(string(t), "*")) }

// fields returns the keys of a struct, and nil for any other type.
func (t fieldType) fields() map[string]fieldType { return structs()[t.base()] }

func (t fieldType) listOf() (fieldType, bool) {
	element, ok := strings.CutPrefix(string(t.base()), "[]")
	return fieldType(element), ok
}

func (t fieldType) mapOf() (fieldType, bool) {
	element, ok := strings.CutPrefix(string(t.base()), "map[string]")
	return fieldType(element), ok
}
