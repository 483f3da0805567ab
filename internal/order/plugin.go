package order

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/yamlfile"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// PluginName is the name by which a source selects the config management plugin.
const PluginName = "argosync-order"

// RulesParameter is the plugin parameter in which the compiler hands over the rules.
const RulesParameter = "dependencies"

// Parameter is an entry of a source's plugin.parameters.
type Parameter struct {
	Name   string            `json:"name"`
	String *string           `json:"string,omitempty"`
	Array  []string          `json:"array,omitempty"`
	Map    map[string]string `json:"map,omitempty"`
}

// PluginSettings are what the parameters mean.
type PluginSettings struct {
	ReleaseName, Values string
	ValueFiles          []string
	SkipCRDs, Recurse   bool
	Rules               []yamlfile.Input
}

const requiresWord = " requires "

// EncodeRules writes rules in a form that reads well in Argo CD's list of parameters.
func EncodeRules(rules []rule.ResourceDependency) Parameter {
	p := Parameter{Name: RulesParameter, Map: make(map[string]string, len(rules))}
	for _, r := range rules {
		// The shortest form of a reference has no space, and so cannot hold the word that follows it.
		references := append([]string{r.Resource}, r.Requires...)
		for i, text := range references {
			reference, _ := rule.ParseReference(text) // Rules are valid.
			references[i] = reference.String()
		}
		p.Map[r.Name] = references[0] + requiresWord + strings.Join(references[1:], ", ")
	}
	return p
}

var parameterForms = map[string]string{
	"releaseName": "string", "values": "string", "valueFiles": "array", "skipCrds": "string", "recurse": "string", RulesParameter: "map",
}

// ParseParameters reads plugin.parameters from their JSON. Problem paths are relative to that list.
func ParseParameters(text []byte) (PluginSettings, problem.List) {
	var settings PluginSettings
	var problems problem.List
	var parameters []Parameter
	if err := json.Unmarshal(text, &parameters); err != nil {
		problems.Errorf(nil, "Invalid plugin parameters", "They cannot be read: %v. Write a list of name with string, array or map.", err)
	}
	for i, p := range parameters {
		at := problem.Path{}.Index(i)
		switch form, known := parameterForms[p.Name]; {
		case !known:
			problems.Errorf(at, "Unknown plugin parameter", "%s has no parameter %q. %s",
				PluginName, p.Name, problem.Suggest(p.Name, slices.Sorted(maps.Keys(parameterForms))))
		case p.String != nil && form != "string" || p.Array != nil && form != "array" || p.Map != nil && form != "map":
			problems.Errorf(at, "Wrong type", "Give the value of %s under the key %s.", p.Name, form)
		default:
			if err := settings.set(p); err != nil {
				problems.Errorf(at, "Invalid plugin parameter", "%s: %v.", p.Name, err)
			}
		}
	}
	return settings, problems
}

func (s *PluginSettings) set(p Parameter) (err error) {
	text := ""
	if p.String != nil {
		text = *p.String
	}
	switch p.Name {
	case "releaseName":
		s.ReleaseName = text
	case "values":
		s.Values = text
	case "skipCrds":
		s.SkipCRDs, err = parseSwitch(text)
	case "recurse":
		s.Recurse, err = parseSwitch(text)
	case "valueFiles":
		s.ValueFiles = p.Array
		for _, file := range p.Array {
			if strings.HasPrefix(file, "$") || strings.Contains(file, "://") {
				return fmt.Errorf("a plugin sees only its own source, so it cannot read %q. Move the file into this repository, or its content into the values parameter", file)
			}
		}
	case RulesParameter:
		for _, name := range slices.Sorted(maps.Keys(p.Map)) {
			resource, requires, found := strings.Cut(p.Map[name], requiresWord)
			if !found {
				return fmt.Errorf("%q is not a dependency. Write one such as \"Deployment/api requires Job/migrate\"", p.Map[name])
			}
			r := rule.ResourceDependency{Meta: rule.Meta{Name: name}, Resource: resource, Requires: strings.Split(requires, ",")}
			s.Rules = append(s.Rules, yamlfile.Input{Name: "rule " + name, Data: []byte(rule.Marshal(&r))})
		}
	}
	return err
}

// parseSwitch lets a template expression pass, which the compiler sees and the plugin never does.
func parseSwitch(text string) (bool, error) {
	on, err := strconv.ParseBool(text)
	if err != nil && text != "" && !strings.Contains(text, "{{") {
		return false, fmt.Errorf("%q is neither \"true\" nor \"false\"", text)
	}
	return on, nil
}
