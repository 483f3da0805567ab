package commit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// undoDefaults returns the values that put a chart's own values.yaml back as it was. That file is always read, so they can only override it.
func (r *reading) undoDefaults(folder string, m mover, file valueFile, fromFiles map[string]any) (map[string]any, error) {
	before, _ := parseYAML(m.tree.at(file.path)) // valuesOf has checked it.
	after, isYAML := parseYAML(file.Entry)
	if !isYAML {
		return nil, errors.New("it is not one YAML document")
	}
	u := undoing{shared: []string{"global"}}
	dependencies, _ := dependenciesOf(r.tree, folder)
	for _, dependency := range dependencies {
		if dependency["import-values"] != nil {
			return nil, errors.New("a dependency has import-values")
		}
		u.shared = append(u.shared, cmp.Or(dependency.Text("alias"), dependency.Text("name")))
	}
	// A chart that is merely present in charts/ goes by a name that only its own Chart.yaml has.
	vendored, _ := r.tree.locate(path.Join(folder, "charts"))
	u.sharesAll = slices.ContainsFunc(vendored.children(), func(e Entry) bool {
		return !slices.ContainsFunc(dependencies, func(d document.Document) bool { return strings.HasPrefix(e.Name, d.Text("name")) })
	})
	spec := m.Before
	spec.Overlay = ""
	// The inline settings may be pinned too, or may change later. So they can rule a split out, and never stand in for an override.
	for _, source := range []document.Document{r.source, spec.Document()} {
		u.parameters = slices.Concat(source.Objects("helm", "parameters"), source.Objects("helm", "fileParameters"))
		if _, err := u.between(nil, before, after, change.MergeValues(fromFiles, change.InlineValues(source))); err != nil {
			return nil, err
		}
	}
	return u.between(nil, before, after, fromFiles)
}

// undoing finds the overrides that turn one set of a chart's default values into another.
type undoing struct {
	// shared are the top-level keys beneath which a dependency has defaults of its own.
	shared     []string
	sharesAll  bool
	parameters []document.Document
}

// between refuses the cases in which Helm treats an override otherwise than a default. given is what overrides both anyway.
func (u undoing) between(at []string, before, after, given map[string]any) (map[string]any, error) {
	overrides := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(change.MergeValues(before, after))) {
		was, wasSet := before[key]
		is, isSet := after[key]
		if wasSet == isSet && document.Equal(was, is) {
			continue
		}
		keys := append(slices.Clip(at), key)
		name := strings.Join(keys, ".")
		own, isGiven := given[key]
		wasMap, wasAMap := was.(map[string]any)
		isMap, isAMap := is.(map[string]any)
		ownMap, ownIsAMap := own.(map[string]any)
		switch {
		case isGiven && own != nil && !ownIsAMap && !wasAMap && !isAMap:
		case hasNull(was) && wasSet && !isAMap || isSet && is == nil || isGiven && own == nil || wasSet && was == nil:
			return nil, fmt.Errorf("%s is null", name)
		case wasSet && isSet && wasAMap != isAMap, isGiven && ownIsAMap != (wasAMap || isAMap):
			return nil, fmt.Errorf("%s is a map in one place and not in another", name)
		case wasAMap && isAMap:
			inner, err := u.between(keys, wasMap, isMap, ownMap)
			if err != nil {
				return nil, err
			}
			overrides[key] = inner
		case u.isSetInPart(name), !wasSet && isGiven, isGiven && hasNull(own):
			return nil, fmt.Errorf("a part of %s is also set elsewhere", name)
		case wasSet:
			overrides[key] = was
		case u.sharesAll || slices.Contains(u.shared, keys[0]):
			return nil, fmt.Errorf("it adds %s, and to remove that would remove the dependency's own default too", name)
		default:
			overrides[key] = nil
		}
	}
	return overrides, nil
}

// isSetInPart is true if a parameter reaches into the value, or may. It would edit an override, where it replaces a default.
func (u undoing) isSetInPart(name string) bool {
	return slices.ContainsFunc(u.parameters, func(parameter document.Document) bool {
		set := strings.ReplaceAll(parameter.Text("name"), `\`, "")
		removes := set == name && parameter.Text("value") == "null"
		return removes || strings.HasPrefix(set, name+"[") || strings.HasPrefix(set, name+".")
	})
}

func hasNull(value any) bool {
	object, _ := value.(map[string]any)
	return value == nil || slices.ContainsFunc(slices.Collect(maps.Values(object)), hasNull)
}
