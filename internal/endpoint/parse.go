package endpoint

import (
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/yamlfile"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

type endpoint struct {
	name string
	// url is escaped, and has no slash at its end.
	url                    string
	tokenFile, caFile      string
	username, passwordFile string
	// headers has values and headerFiles has paths, each by the canonical name of a header.
	headers, headerFiles map[string]string
}

var fieldNames = []string{"url", "tokenFile", "username", "passwordFile", "headers", "headerFiles", "caFile"}

// parse reports every problem with its line. It quotes no value, since someone may have pasted a token.
func parse(path string, data []byte) (map[string]endpoint, error) {
	file, located := yamlfile.Read(yamlfile.Input{Name: path, Data: data})
	if file == nil {
		return nil, located.Err()
	}
	endpoints := map[string]endpoint{}
	for _, root := range file.Documents() {
		plain, syntax := root.Plain()
		located = append(located, syntax...)
		var problems problem.List
		entries, isObject := plain.(map[string]any)
		if !isObject {
			problems.Errorf(nil, "Wrong type", "The file has %s. Write each endpoint as NAME: {url: https://example.com}.", problem.TypeOf(plain))
		}
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			if _, isRepeated := endpoints[name]; isRepeated {
				problems.Errorf(problem.At(name), "Duplicate endpoint", "An earlier document has this name too. Remove one.")
			}
			endpoints[name] = parseEndpoint(&problems, name, entries[name], filepath.Dir(path))
		}
		for _, p := range problems {
			located = append(located, root.Locate(p))
		}
	}
	if err := located.Sorted().Err(); err != nil {
		return nil, err
	}
	return endpoints, nil
}

func parseEndpoint(problems *problem.List, name string, entry any, dir string) endpoint {
	at := problem.At(name)
	if !rule.IsEndpointName(name) {
		problems.Errorf(at, "Invalid name", "Use up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end.")
	}
	fields, isObject := entry.(map[string]any)
	if !isObject {
		problems.Errorf(at, "Wrong type", "This is %s. Write an object, such as {url: https://example.com}.", problem.TypeOf(entry))
		return endpoint{}
	}
	texts, headers := map[string]string{}, map[string]map[string]string{}
	for key, value := range fields {
		switch texts[key], _ = value.(string); {
		case !slices.Contains(fieldNames, key):
			problems.Errorf(at.Key(key), "Unknown field", "An endpoint has no field %q. %s", key, problem.Suggest(key, fieldNames))
		case key == "headers" || key == "headerFiles":
			headers[key] = parseHeaders(problems, at.Key(key), value)
		case texts[key] == "":
			problems.Errorf(at.Key(key), "Wrong type", "This is empty, or not a string. Write a string, with a number in quotes, or remove the field.")
		}
	}
	beside := func(file string) string {
		if file == "" || filepath.IsAbs(file) {
			return file
		}
		return filepath.Join(dir, file)
	}
	e := endpoint{
		name: name, tokenFile: beside(texts["tokenFile"]), caFile: beside(texts["caFile"]),
		username: texts["username"], passwordFile: beside(texts["passwordFile"]),
		headers: headers["headers"], headerFiles: headers["headerFiles"],
	}
	for header, file := range e.headerFiles {
		e.headerFiles[header] = beside(file)
	}
	e.validateLogin(problems, at)
	switch base, err := url.Parse(texts["url"]); {
	case err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "":
		problems.Errorf(at.Key("url"), "Invalid url", "An endpoint needs a url that starts with https:// or http:// and a host. Write one such as http://prometheus.monitoring.svc:9090.")
	case base.User != nil:
		problems.Errorf(at.Key("url"), "Invalid url", "The url has a user or a password. Remove that, and set username and passwordFile.")
	case strings.ContainsAny(texts["url"], "?#"):
		problems.Errorf(at.Key("url"), "Invalid url", "A check's path is added to the url, so it cannot have a query or a fragment. Remove that.")
	case e.caFile != "" && base.Scheme == "http":
		problems.Errorf(at.Key("caFile"), "Unused caFile", "No certificate is verified over http://. Use https://, or remove caFile.")
	default:
		e.url = strings.TrimRight(base.String(), "/")
	}
	return e
}
