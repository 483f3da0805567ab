package observed

import (
	"github.com/argosync/terraform-provider-argosync/internal/budget"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

const (
	// maxObjectBytes bounds a decoded Application or set. Only values that are mostly small maps come near it within etcd's limit.
	maxObjectBytes = 32 << 20
	// shallowDepth reaches the annotations of a set's template, which have its policy.
	shallowDepth = 5
	// MaxSources bounds the time that it takes to pair an Application's sources with its baseline's.
	MaxSources = 100
	// MaxRequirements bounds those of one Application, from its annotation and from its rules together.
	MaxRequirements = 100

	// tooLargeMark is a key that no stored object has.
	tooLargeMark = "argosync.io/too-large"
)

// Decode passes the JSON of an object to read, which should keep little of it. It decodes one large object at a time.
// Of one that is too large it leaves out the depths, and ApplicationOf and SetOf then report Meta.TooLarge.
func Decode(text []byte, read func(document.Document)) error {
	cost := budget.MeasureJSON(text).Bytes
	defer budget.InTurn(cost)()
	if cost > maxObjectBytes {
		text = budget.ShallowJSON(text, shallowDepth)
	}
	object, err := document.FromJSON(text)
	if err != nil {
		return err
	}
	if len(object.List("spec", "sources")) > MaxSources {
		object.Delete("spec", "sources")
		delete(object, "status")
		object[tooLargeMark] = true
	} else if cost > maxObjectBytes {
		object[tooLargeMark] = true
	}
	read(object)
	return nil
}
