package endpoint_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/endpoint"
)

func TestFilesGiveTheirNamesOrTheLineOfAProblem(t *testing.T) {
	for text, want := range map[string]string{
		"# None yet.\n": "[]",
		"\ufeff---\r\nb:\r\n  url: https://b/prom/\r\n  caFile: ca.crt\r\n---\r\na: {url: 'http://a:9090'}\r\n": "[a b]",
		`{"a": {"url": "http://a", "tokenFile": "/token"}}`:                                                     "[a]",

		"- a":                                   "e.yaml:1: Error: Wrong type",
		"a: http://a":                           "e.yaml:1: Error: a: Wrong type",
		"a b: {url: 'http://a'}":                "Invalid name",
		"a: {}":                                 "e.yaml:1: Error: a.url: Invalid url",
		"a:\n  url: a:9090":                     "e.yaml:2: Error: a.url: Invalid url",
		"a:\n  url: file:///a":                  "e.yaml:2: Error: a.url: Invalid url",
		"a:\n  url: http://me:hunter2@a":        "has a user or a password",
		"a:\n  url: http://a?key=hunter2":       "cannot have a query",
		"a:\n  url: http://a\n  caFile: ca":     "e.yaml:3: Error: a.caFile: Unused caFile",
		"a:\n  url: http://a\n  token: hunter2": "e.yaml:3: Error: a.token: Unknown field",
		"a:\n  url: http://a\n  tokenFile:":     "e.yaml:3: Error: a.tokenFile: Wrong type",
		"a: {url: 'http://a'}\na: {}":           "e.yaml:2: Error: Duplicate key",
		"a: {url: 'http://a'}\n---\na: {}":      "e.yaml:3: Error: a: Duplicate endpoint",

		"a: {url: 'http://a', headers: {X-Scope-OrgID: a|b}, headerFiles: {Authorization: key}}": "[a]",
		"a: {url: 'http://a', username: me, passwordFile: password}":                             "[a]",
		"a: {url: 'http://a', username: me}":                                                     "a.passwordFile: Incomplete login",
		"a: {url: 'http://a', passwordFile: password}":                                           "a.username: Incomplete login",
		"a: {url: 'http://a', username: 'me:hunter2', passwordFile: password}":                   "a.username: Invalid username",
		"a: {url: 'http://a', username: 1234, passwordFile: password}":                           "in quotes",
		"a: {url: 'http://a', username: me, password: hunter2}":                                  "a.password: Unknown field",
		"a: {url: 'http://a', username: me, passwordFile: p, tokenFile: t}":                      "Two logins",
		"a: {url: 'http://a', headerFiles: {authorization: p}, tokenFile: t}":                    "Two logins",
		"a: {url: 'http://a', headers: {authorization: hunter2}}":                                "Secret in headers",
		"a: {url: 'http://a', headers: ['Key: hunter2']}":                                        "a.headers: Wrong type",
		"a: {url: 'http://a', headers: {Key hunter2: a}}":                                        "a.headers: Invalid header",
		"a: {url: 'http://a', headers: {Key: \"hunter2\\nB: c\"}}":                               "a.headers.Key: Invalid header",
		"a: {url: 'http://a', headers: {Key: 1}}":                                                "in quotes",
		"a: {url: 'http://a', headers: {Accept-Encoding: br}}":                                   "Reserved header",
		"a: {url: 'http://a', headers: {Key: a}, headerFiles: {KEY: b}}":                         "Duplicate header",

		"a:\n\turl: http://a": "Indent with spaces",
	} {
		names, err := endpoint.NewFile(write(t, filepath.Join(t.TempDir(), "e.yaml"), text)).Names()
		got := fmt.Sprint(names)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || strings.Contains(got, secret) || (names == nil) != (err != nil) {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestAnAbsentFileHasNoEndpoints(t *testing.T) {
	for _, path := range []string{"", filepath.Join(t.TempDir(), "absent", "e.yaml")} {
		if names, err := endpoint.NewFile(path).Names(); err != nil || names == nil || len(names) > 0 {
			t.Errorf("%q gives %#v, %v", path, names, err)
		}
	}
}
