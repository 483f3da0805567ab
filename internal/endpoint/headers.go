package endpoint

import (
	"maps"
	"net/textproto"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// reservedHeaders frame or encode a message, which is the business of net/http.
var reservedHeaders = []string{"Accept-Encoding", "Connection", "Content-Length", "Range", "Te", "Trailer", "Transfer-Encoding", "Upgrade"}

// parseHeaders reads the field headers or headerFiles, and returns its strings by the canonical name of each header.
func parseHeaders(problems *problem.List, at problem.Path, field any) map[string]string {
	entries, isObject := field.(map[string]any)
	if !isObject {
		problems.Errorf(at, "Wrong type", "This is %s. Write an object with a key for each header, such as X-Scope-OrgID.", problem.TypeOf(field))
	}
	headers := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		name := textproto.CanonicalMIMEHeaderKey(key)
		text, _ := entries[key].(string)
		switch {
		case !httpguts.ValidHeaderFieldName(key): // The key is left out, since it may be a whole header with its value.
			problems.Errorf(at, "Invalid header", "A key is not the name of a header. Write each as NAME: VALUE, with no space in the name.")
		case slices.Contains(reservedHeaders, name):
			problems.Errorf(at.Key(key), "Reserved header", "This header would change how the reply is sent. Remove it.")
		case headers[name] != "":
			problems.Errorf(at.Key(key), "Duplicate header", "Another key has this name, in other capitals. Remove one.")
		case !isOneLine(text):
			problems.Errorf(at.Key(key), "Invalid header", "This is empty, or not one line of text. Write a string, and put a number in quotes.")
		default:
			headers[name] = text
		}
	}
	return headers
}

// validateLogin checks that the fields which make headers agree with each other.
func (e endpoint) validateLogin(problems *problem.List, at problem.Path) {
	for _, name := range slices.Sorted(maps.Keys(e.headers)) {
		if name == "Authorization" || name == "Proxy-Authorization" || name == "Cookie" {
			problems.Errorf(at.Key("headers"), "Secret in headers", "The header %s holds a secret. Put its value in a file, and name that in headerFiles.", name)
		} else if e.headerFiles[name] != "" {
			problems.Errorf(at.Key("headers"), "Duplicate header", "The header %s is in headerFiles too. Remove one.", name)
		}
	}
	logins := slices.DeleteFunc([]string{e.tokenFile, e.passwordFile, e.headerFiles["Authorization"]}, func(file string) bool { return file == "" })
	switch {
	case len(logins) > 1:
		problems.Errorf(at, "Two logins", "A request has one Authorization header. Keep one of tokenFile, passwordFile and that header in headerFiles.")
	case e.username != "" && e.passwordFile == "":
		problems.Errorf(at.Key("passwordFile"), "Incomplete login", "A username needs a password. Put that in a file, and name it in passwordFile.")
	case e.username == "" && e.passwordFile != "":
		problems.Errorf(at.Key("username"), "Incomplete login", "A passwordFile needs a username. Add one.")
	case e.username != "" && (!isOneLine(e.username) || strings.Contains(e.username, ":")):
		problems.Errorf(at.Key("username"), "Invalid username", "A username is one line with no colon. Put the password in the passwordFile.")
	}
}

func isOneLine(text string) bool { return text != "" && !strings.ContainsFunc(text, unicode.IsControl) }
