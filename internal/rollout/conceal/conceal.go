// Package conceal keeps inline values, and the credentials in a repoURL, out of what argosync shows.
//
// A chart can encode a value in any way, so to search for the value proves nothing. Where a source has inline values, a
// Filter shows only the words that are known to be safe:
//
//   - those of the Application's name, destination, sources, revisions and inline images, which are shown anyway;
//   - common words, versions and small numbers, unless they spell an inline value or a part of one.
//
// An encoding of a value is neither. What is left to learn is that a field has changed, which way a template has
// branched, and a number of up to three digits that a template has worked out.
//
// It is pure, and may import change, rule, manifest and problem.
package conceal

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// Hidden stands for what is not shown.
const Hidden = "(hidden)"

// Legend goes with a difference that HasHidden.
const Legend = Hidden + " may come from an inline value. To see it, run argosync diff with --show-values."

// Filter hides the secrets of one Application or set. It reads the sources on its first use, and is safe for concurrent use.
// A nil Filter knows of no secret.
type Filter struct {
	names   []string
	sources [][]change.Source

	once    sync.Once
	secrets secrets
}

// New returns the filter of an Application. names are public, and the sources are all that it has or may still have deployed.
func New(names []string, sources ...[]change.Source) *Filter {
	return &Filter{names: names, sources: sources}
}

// OfSet returns the filter for errors about an ApplicationSet. No chart has run by then, so it hides only what is quoted.
func OfSet(set document.Document) *Filter {
	f := &Filter{}
	f.once.Do(func() { f.secrets = secretsOfSet(set) })
	return f
}

// With returns a filter that knows of further sources.
func (f *Filter) With(sources []change.Source) *Filter {
	if f == nil {
		return New(nil, sources)
	}
	return New(f.names, append(slices.Clip(f.sources), sources)...)
}

func (f *Filter) read() *secrets {
	if f == nil {
		return &secrets{}
	}
	f.once.Do(func() { f.secrets = secretsOf(f.names, slices.Concat(f.sources...)) })
	return &f.secrets
}

// Text hides words in a text that argosync has not written, such as an error of Helm's.
func (f *Filter) Text(text string) string {
	if text == "" {
		return ""
	}
	return f.read().hide(problem.WithoutCredentials(text))
}

// Error returns the message of an error. Of a problem.Quoting, it filters only the quoted part.
func (f *Filter) Error(err error) string {
	quoting, found := errors.AsType[problem.Quoting](err)
	if !found {
		return f.foreign(err.Error())
	}
	return strings.Replace(err.Error(), quoting.Quoted(), f.foreign(quoting.Quoted()), 1)
}

func (f *Filter) foreign(message string) string {
	return f.Text(problem.WithoutCommands(problem.WithoutRejectedValues(message)))
}

// Object hides words in the name and the namespace. The result is only for display: two objects can have the same.
func (f *Filter) Object(o manifest.Object) manifest.Object {
	o.Namespace, o.Name = f.Text(o.Namespace), f.Text(o.Name)
	return o
}

// Objects is Object for each.
func (f *Filter) Objects(objects []manifest.Object) []manifest.Object {
	shown := make([]manifest.Object, len(objects))
	for i, object := range objects {
		shown[i] = f.Object(object)
	}
	return shown
}

// MayStandFor reports whether some filter could show the object in that way.
func MayStandFor(shown, object manifest.Object) bool {
	fits := func(pattern, text string) bool {
		start, _, isPartial := strings.Cut(pattern, Hidden)
		if !isPartial {
			return pattern == text
		}
		return strings.HasPrefix(text, start) && strings.HasSuffix(text, pattern[strings.LastIndex(pattern, Hidden)+len(Hidden):])
	}
	return shown.Group == object.Group && shown.Kind == object.Kind && fits(shown.Namespace, object.Namespace) && fits(shown.Name, object.Name)
}

// HasHidden reports whether a filter has hidden anything of an object or of its fields.
func HasHidden(object manifest.Object, fields []manifest.Field) bool {
	return strings.Contains(fmt.Sprint(object, fields), Hidden)
}

// usualFields are those on the way to most changes. They are shown even if some value has such a word in it.
var usualFields = strings.Fields(`annotations args command containers data env image initContainers labels limits metadata name ports
	replicas requests resources rules selector spec template value volumeMounts volumes`)

// Pointer hides words in the keys of a JSON pointer.
func (f *Filter) Pointer(pointer string) string {
	keys := strings.Split(pointer, "/")
	for i, key := range keys {
		if isPosition := len(key) == 1 && isNumber(key); !isPosition {
			keys[i] = strings.ReplaceAll(f.key(strings.ReplaceAll(key, "~1", "/")), "/", "~1")
		}
	}
	return strings.Join(keys, "/")
}

func (f *Filter) key(key string) string {
	if slices.Contains(usualFields, key) {
		return key
	}
	return f.Text(key)
}

// Fields hides each value that is not known to be safe as a whole, and words in the pointers.
func (f *Filter) Fields(fields []manifest.Field) []manifest.Field {
	var shown []manifest.Field
	for _, field := range fields {
		key := field.Pointer[strings.LastIndex(field.Pointer, "/")+1:]
		shown = append(shown, manifest.Field{Pointer: f.Pointer(field.Pointer), From: f.value(key, field.From), To: f.value(key, field.To)})
	}
	return shown
}

// value filters what is under a key, or in a list under it.
func (f *Filter) value(key string, value any) any {
	switch value := value.(type) {
	case nil:
		return nil
	case []any:
		shown := make([]any, len(value))
		for i, item := range value {
			shown[i] = f.value(key, item)
		}
		return shown
	case map[string]any:
		shown := make(map[string]any, len(value))
		for _, inner := range slices.Sorted(maps.Keys(value)) {
			shown[f.key(inner)] = f.value(inner, value[inner])
		}
		return shown
	case string:
		return f.textValue(key, value)
	}
	if !f.read().allowsNumber(fmt.Sprint(value)) {
		return Hidden
	}
	return value
}

func (f *Filter) textValue(key, text string) string {
	switch s := f.read(); {
	case text == manifest.Masked:
	case key == "repoURL": // It is that of an Application which this one deploys.
		return f.Text(text)
	case key == "image" && !strings.ContainsAny(text, " \n"): // The tag is of use without the rest.
		return s.hide(text)
	case !s.allows(text):
		return Hidden
	}
	return text
}
