package problem

import (
	"net/url"
	"regexp"
	"strings"
)

var (
	address        = regexp.MustCompile("\\w*://[^\\s\"`]*[^\\s\"`'.,:;)\\]>\\\\]")
	escapedAddress = regexp.MustCompile("(?i)%3A%2F%2F[^\\s\"`']+")
	// invalidPort is what Go says of a URL whose password has a slash. It quotes the start of the password.
	invalidPort = regexp.MustCompile(`invalid port \\?":[^"]*"`)
)

// WithoutCredentials takes the user, the password and the query out of each URL in a text. It must come before
// anything that shortens the text.
func WithoutCredentials(text string) string {
	if !strings.Contains(text, "://") && !strings.Contains(text, "%") {
		return text
	}
	plain := func(address string) string {
		address, _ = SplitCredentials(address)
		return address
	}
	text = escapedAddress.ReplaceAllStringFunc(text, func(escaped string) string {
		unescaped, _ := url.PathUnescape(escaped) // If it cannot be read, all of it goes.
		return url.QueryEscape(plain(unescaped))
	})
	return invalidPort.ReplaceAllString(address.ReplaceAllStringFunc(text, plain), "invalid port")
}

// shortestToken tells a token that stands as the user, beside a password such as x-oauth-basic, from a user's name.
const shortestToken = 16

// SplitCredentials divides a repository's address into what may be shown and the secrets, each as written and unescaped.
// The address need not be a valid URL, since it is often a password's characters that make one invalid.
func SplitCredentials(address string) (plain string, credentials []string) {
	scheme, rest := "", address
	if at := strings.Index(address, "://"); at >= 0 {
		scheme, rest = address[:at+3], address[at+3:]
	}
	add := func(secret string) {
		if unescaped, err := url.PathUnescape(secret); err == nil && unescaped != secret {
			credentials = append(credentials, unescaped)
		}
		if secret != "" {
			credentials = append(credentials, secret)
		}
	}
	if at := endOfLogin(rest); at >= 0 {
		user, password, hasPassword := strings.Cut(rest[:at], ":")
		if !hasPassword && (scheme == "" || scheme == "ssh://") {
			scheme += user + "@" // It logs in with a key.
		} else if password == "" || len(user) >= shortestToken {
			add(user)
		}
		add(password)
		rest = rest[at+1:]
	}
	rest, query, _ := strings.Cut(rest, "?")
	for pair := range strings.SplitSeq(query, "&") {
		add(pair[strings.Index(pair, "=")+1:])
	}
	return scheme + rest, credentials
}

// hostAndQuery matches the start of an address whose first @ is in its query.
var hostAndQuery = regexp.MustCompile(`^[^:@/]+(:\d+)?/[^@]*\?`)

// endOfLogin returns the position of the @ before the host, or -1.
func endOfLogin(rest string) int {
	rest, _, _ = strings.Cut(rest, "@sha256:")
	first, _, _ := strings.Cut(rest, "/")
	if hostAndQuery.MatchString(rest) || !strings.ContainsAny(first, ":@") {
		return -1
	}
	if query := strings.Index(rest[len(first):], "?"); query >= 0 && strings.Contains(first, "@") {
		rest = rest[:len(first)+query]
	}
	return strings.LastIndex(rest, "@")
}
